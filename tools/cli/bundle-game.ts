import { dirname, join, resolve } from 'node:path';
import { build, type BuildOptions, type Plugin } from 'esbuild';
import { compileError } from '../site/compile-error.ts';
import { externalPackages, fileLocations, runningPackage, VIRTUAL } from './bundle-plugins.ts';

export interface GameBundle {
  /** One ES module, with an inline source map whose paths are relative to the entry's folder. */
  code: string;
  /** The user's source files, by absolute path. */
  files: string[];
  commonJs: boolean;
}

/** Compiles a game and the user's files that it imports, in memory. `entry` is a real, absolute path. */
export async function bundleGame(entry: string): Promise<GameBundle> {
  const folder = dirname(entry);
  const { outputFiles, metafile } = await build(settings(entry, [fileLocations()])).catch(async (failure: unknown) => {
    // What fileLocations appends would garble an error at the end of a file, so ask again without it.
    const plainFailure = await build(settings(entry, [])).then(
      () => failure,
      (error: unknown) => error,
    );
    throw compileError(plainFailure, folder);
  });

  const inputs = Object.entries(metafile.inputs).filter(([name]) => !name.startsWith(VIRTUAL) || !name.includes(':'));
  return {
    code: outputFiles[0].text,
    files: inputs.map(([name]) => resolve(folder, name)),
    commonJs: inputs.some(([name, { format }]) => format === 'cjs' && resolve(folder, name) === entry),
  };
}

function settings(entry: string, plugins: Plugin[]): BuildOptions & { write: false; metafile: true } {
  return {
    entryPoints: [entry],
    absWorkingDir: dirname(entry),
    // Never written: it anchors the source map's paths.
    outfile: join(dirname(entry), 'shardless-bundle.mjs'),
    write: false,
    metafile: true,
    bundle: true,
    format: 'esm',
    platform: 'node',
    target: `node${process.versions.node}`,
    // Resolve packages as Node does, without the "module" field and condition that only bundlers know.
    mainFields: ['main'],
    conditions: [],
    sourcemap: 'inline',
    sourcesContent: false,
    logLevel: 'silent',
    banner: {
      js: `import { createRequire as __shardlessRequire } from 'node:module';
        const require = __shardlessRequire(${JSON.stringify(entry)});`,
    },
    plugins: [...plugins, runningPackage(), externalPackages()],
  };
}
