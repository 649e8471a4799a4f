import { randomUUID } from 'node:crypto';
import { realpath, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { messageOf, SetupError } from '../../lib/runtime/errors.ts';
import { bundleGame } from './bundle-game.ts';
import { importSource } from './import-source.ts';
import { BUNDLE_SUFFIX, headline, userFrames } from './user-stack.ts';

export { userStack } from './user-stack.ts';

export interface GameModule {
  /** The default export. */
  exported: unknown;
  /** The user's source files, by absolute path. */
  files: string[];
}

/** What a module is for, in the words of the messages about it. */
export interface Role {
  noun: string;
  example: string;
  /** What happens if none is named. */
  without: string;
  exported: string;
}

const GAME: Role = {
  noun: 'game file',
  example: 'game.ts',
  without: 'run the demo',
  exported: 'defineGame(schema, rules)',
};

/** Runs a game's module afresh, and writes nothing to disk. Turns source maps on for the whole process. */
export async function loadGameModule(path: string, role = GAME): Promise<GameModule> {
  const entry = await findEntry(resolve(path), role);
  const { code, files, commonJs } = await bundleGame(entry);

  process.setSourceMapsEnabled(true);
  // Beside the entry, so that a package with a computed name resolves from there. Unique, because Node caches modules by URL.
  const bundlePath = `${entry}.${randomUUID()}${BUNDLE_SUFFIX}`;
  let module: Record<string, unknown>;
  try {
    module = await importSource(pathToFileURL(bundlePath).href, code);
  } catch (error) {
    throw new SetupError(describeThrow(error, entry, files).replaceAll(bundlePath, entry), { cause: error });
  }

  const exported = commonJs ? commonJsDefault(module.default) : module.default;
  if (exported === undefined) {
    const ending = commonJs ? 'module.exports =' : 'export default';
    throw new SetupError(`${entry} has no default export. End it with: ${ending} ${role.exported};`);
  }
  return { exported, files };
}

async function findEntry(path: string, { noun, example, without }: Role): Promise<string> {
  const stats = await stat(path).catch((error: NodeJS.ErrnoException) => {
    const missing = error.code === 'ENOENT' || error.code === 'ENOTDIR';
    throw new SetupError(
      missing
        ? `There is no ${noun} at ${path}. Check the path, or leave it out to ${without}.`
        : `Can't read the ${noun} ${path}: ${messageOf(error)}`,
    );
  });
  if (stats.isDirectory()) throw new SetupError(`${path} is a folder. Name the ${noun} in it, such as ${example}.`);
  if (!/\.[cm]?[jt]s$/i.test(path)) {
    throw new SetupError(`${path} is not a ${noun}. Its name must end in .ts, .mts, .cts, .js, .mjs or .cjs.`);
  }
  return realpath(path);
}

function commonJsDefault(exports: unknown): unknown {
  if (typeof exports !== 'object' || exports === null) return exports;
  if ('default' in exports) return exports.default;
  const untouched = Object.getPrototypeOf(exports) === Object.prototype && Reflect.ownKeys(exports).length === 0;
  return untouched || '__esModule' in exports ? undefined : exports;
}

function describeThrow(error: unknown, entry: string, files: string[]): string {
  const frames = userFrames(error).filter(({ file }) => files.includes(file));
  if (error instanceof Error && (error.name === 'SetupError' || error.name === 'SchemaError')) {
    return `${error.message}\n    at ${frames.length > 0 ? `${frames[0].file}:${frames[0].line}` : entry}`;
  }
  return [`${entry} threw while loading: ${headline(error)}`, ...frames.map(({ text }) => text)].join('\n');
}
