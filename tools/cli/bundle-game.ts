import { dirname, join, resolve } from 'node:path';
import { build, type BuildOptions, type BuildResult, type Metafile, type Plugin } from 'esbuild';
import { compileError } from '../../services/host/site/compile-error.ts';
import { sourceFiles } from '../../services/host/site/source-text.ts';
import { externalPackages, localAddons, runningPackage, VIRTUAL } from './bundle-plugins.ts';
import { fileLocations } from './file-locations.ts';

type Settings = BuildOptions & { write: false; metafile: true };

/** For `require('./maps/' + name)`, esbuild bundles the folder, and then knows each file only by its whole name. */
const FOLDER_LOOKUP = /(?<=^var __glob = .*\n {2}var fn = )map\[path\]/m;
const LOOKUP_AS_REQUIRE = `['', '.ts', '.js', '.json', '.node', '/index.ts', '/index.js'].map((end) => map[path + end]).find(Boolean)`;

export interface GameBundle {
  /** One ES module, with an inline source map whose paths are relative to the entry's folder. */
  code: string;
  /** The user's source files, by absolute path. */
  files: string[];
  commonJs: boolean;
}

/** Compiles a game and the user's files that it imports, in memory. `entry` is a real, absolute path. */
export async function bundleGame(entry: string): Promise<GameBundle> {
  let computed = false;
  let result = await compile(
    entry,
    fileLocations({}, () => (computed = true)),
  );
  const inputs = userInputs(entry, result.metafile);
  const { [entry]: main, ...others } = inputs;
  // Only now is it known which files a computed name could find in the bundle.
  if (computed) result = await compile(entry, fileLocations(others));
  return {
    code: result.outputFiles[0].text.replace(FOLDER_LOOKUP, LOOKUP_AS_REQUIRE),
    files: Object.keys(inputs),
    commonJs: main?.format === 'cjs',
  };
}

async function compile(entry: string, locations: Plugin): Promise<BuildResult<Settings>> {
  return build(settings(entry, locations)).catch(async (failure: unknown) => {
    // What fileLocations adds would garble an error on the first or last line, so ask again without it.
    const plainFailure = await build(settings(entry, sourceFiles())).then(
      () => failure,
      (error: unknown) => error,
    );
    throw compileError(plainFailure, dirname(entry));
  });
}

/** By absolute path. */
function userInputs(entry: string, { inputs }: Metafile): Metafile['inputs'] {
  const own = Object.entries(inputs).filter(([name]) => !name.startsWith(VIRTUAL) || !name.includes(':'));
  // esbuild puts an import's attributes after the name.
  return Object.fromEntries(
    own.map(([name, input]) => [resolve(dirname(entry), name.replace(/ with \{.*\}$/, '')), input]),
  );
}

function settings(entry: string, sources: Plugin): Settings {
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
    resolveExtensions: ['.tsx', '.ts', '.jsx', '.js', '.css', '.json', '.node'],
    sourcemap: 'inline',
    sourcesContent: false,
    logLevel: 'silent',
    banner: {
      js: `import { createRequire as __shardlessRequire } from 'node:module';
        const require = __shardlessRequire(${JSON.stringify(entry)});`,
    },
    plugins: [sources, localAddons(), runningPackage(), externalPackages()],
  };
}
