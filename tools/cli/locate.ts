import { existsSync, readFileSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { dirname } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { SetupError } from '../../lib/runtime/errors.ts';
import { isInstalled, sourceText } from '../../services/host/site/source-text.ts';

/** How to get a file that is in the bundle. An ES module can't be required. */
export type Bundled = (path: string) => { import(): Promise<unknown>; require?(): unknown } | undefined;
type Import = (name: string, options?: object) => Promise<unknown>;

const PATH_OR_URL = /^(\.{0,2}\/|\w+:)/;

/** What a bundled file knows of its place, while the game runs. It is that file's `import.meta`. */
export function locate(filename: string, bundled: Bundled, importInNode: Import): object {
  const url = pathToFileURL(filename).href;
  const requireInNode = createRequire(url);

  function resolve(name: string): string {
    if (PATH_OR_URL.test(name)) return new URL(name, url).href;
    return isBuiltin(name) ? `node:${name}` : pathToFileURL(requireInNode.resolve(name)).href;
  }

  function require(name: string): unknown {
    if (isBuiltin(name)) return requireInNode(name);
    const path = requireInNode.resolve(name);
    const own = bundled(path);
    if (own?.require) return own.require();
    if (own)
      throw new SetupError(`${filename} requires the ES module ${path} by a computed name. Use import() for it.`);
    if (!requireInNode.cache[path]) checkText(path);
    return requireInNode(path);
  }

  async function importFrom(given: string | URL, options?: object): Promise<unknown> {
    const name = PATH_OR_URL.test(String(given)) ? resolve(String(given)) : String(given);
    // With a query, it is another module to Node too.
    if (!name.startsWith('file:') || name.includes('?')) return importInNode(name, options);
    const path = fileURLToPath(name);
    const own = bundled(path);
    if (own) return own.import();
    if (existsSync(path)) checkText(path);
    return importInNode(name, options);
  }

  return {
    url,
    filename,
    dirname: dirname(filename),
    resolve,
    require: Object.assign(require, requireInNode),
    import: importFrom,
  };
}

/** Node would read it as UTF-8, whatever it is. */
function checkText(path: string): void {
  if (!isInstalled(path) && /\.([cm]?[jt]s|json)$/i.test(path)) sourceText(path, readFileSync(path));
}
