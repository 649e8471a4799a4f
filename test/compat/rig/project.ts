import { cpSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';

const STUDIO = fileURLToPath(new URL('../studio', import.meta.url));

/** Stands in for `npm install`. The tools are the release's, since a studio that upgrades Shardless keeps its own. */
export function linkPackages(project: string, packageRoot: string, releaseRoot: string): void {
  const modules = join(project, 'node_modules');
  mkdirSync(modules);
  symlinkSync(packageRoot, join(modules, 'shardless'));
  for (const name of ['.bin', '@types']) symlinkSync(join(releaseRoot, 'node_modules', name), join(modules, name));
}

/** A studio's project: the programs of studio/ and the release's demo, with some build of Shardless installed. */
export function makeProject(project: string, packageRoot: string, releaseRoot: string): void {
  cpSync(STUDIO, project, { recursive: true });
  cpSync(join(releaseRoot, 'examples', 'demo'), join(project, 'demo'), { recursive: true });
  writeFileSync(join(project, 'package.json'), JSON.stringify({ private: true, type: 'module' }));
  linkPackages(project, packageRoot, releaseRoot);
  buildSync({
    absWorkingDir: project,
    entryPoints: [...readdirSync(STUDIO).filter((name) => name.endsWith('.ts')), 'demo/schema.ts'],
    outdir: 'out',
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
  });
}
