import { cp, readFile, readdir, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { SetupError, messageOf } from '../../lib/runtime/errors.ts';
import { PACKAGE_ROOT, packageJson } from '../../lib/runtime/package-root.ts';

const TSCONFIG = {
  compilerOptions: {
    target: 'es2023',
    module: 'nodenext',
    lib: ['es2023', 'dom'],
    types: ['node'],
    strict: true,
    noEmit: true,
    allowImportingTsExtensions: true,
    skipLibCheck: true,
  },
};

export async function initCommand(given: string): Promise<void> {
  const folder = resolve(given);
  const present = await readdir(folder).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT') return [];
    throw new SetupError(`Can't make a project in ${folder}: ${messageOf(error)}. Name a new or empty folder.`);
  });
  if (present.some((name) => name !== '.git'))
    throw new SetupError(`${folder} is not empty. Name a new or empty folder.`);

  const { tsx, typescript, '@types/node': nodeTypes } = packageJson().devDependencies;
  const manifest = {
    name:
      basename(folder)
        .toLowerCase()
        .replace(/[^a-z0-9]+/g, '-')
        .replace(/^-|-$/g, '') || 'my-game',
    private: true,
    type: 'module',
    scripts: { dev: 'shardless dev game.ts', test: 'tsx --test game.test.ts', check: 'tsc' },
    dependencies: { shardless: await ownSource(folder) },
    devDependencies: { '@types/node': nodeTypes, tsx, typescript },
  };
  await cp(join(PACKAGE_ROOT, 'examples', 'starter'), folder, { recursive: true });
  await writeFile(join(folder, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`);
  await writeFile(join(folder, 'tsconfig.json'), `${JSON.stringify(TSCONFIG, null, 2)}\n`);
  // The tutorial runs Redis in this folder.
  await writeFile(join(folder, '.gitignore'), 'node_modules/\nappendonlydir/\ndump.rdb\n');
  console.log(
    `Made a game in ${folder}. Next:\n\n  cd ${/\s/.test(given) ? `"${given}"` : given}\n  npm install\n  npm run dev\n`,
  );
}

/** The new project gets Shardless from wherever this copy came: a registry, a git URL, a tarball or a checkout. */
async function ownSource(folder: string): Promise<string> {
  const asFile = (path: string): string => `file:${relative(folder, path).replaceAll('\\', '/')}`;
  if (basename(dirname(PACKAGE_ROOT)) !== 'node_modules') return asFile(PACKAGE_ROOT);
  const project = dirname(dirname(PACKAGE_ROOT));
  const manifest = await readFile(join(project, 'package.json'), 'utf8').catch(() => '{}');
  const { dependencies, devDependencies } = JSON.parse(manifest) as Record<string, Record<string, string> | undefined>;
  const source = dependencies?.shardless ?? devDependencies?.shardless;
  if (source === undefined) return asFile(PACKAGE_ROOT);
  const path = source.replace(/^file:/, '');
  if (!source.startsWith('file:') && !isAbsolute(path)) return source;
  return asFile(await vendored(resolve(project, path), folder));
}

/** Copies a tarball into the project, because the build of an image sees nothing outside it. A folder stays put. */
async function vendored(path: string, folder: string): Promise<string> {
  const stats = await stat(path).catch(() => {
    throw new SetupError(`Shardless was installed from ${path}, which is gone. Put it back, or install it again.`);
  });
  if (stats.isDirectory()) return path;
  const copy = join(folder, 'vendor', basename(path));
  await cp(path, copy);
  return copy;
}
