import { readFile } from 'node:fs/promises';
import { isBuiltin } from 'node:module';
import { dirname } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Plugin } from 'esbuild';
import { dataUrl } from './import-source.ts';

const ENTRY_POINTS: ReadonlyMap<string, () => Promise<object>> = new Map<string, () => Promise<object>>([
  ['shardless', () => import('../../lib/schema/index.ts')],
  ['shardless/client', () => import('../../lib/client/index.ts')],
  ['shardless/server', () => import('../server/index.ts')],
  ['shardless/testing', () => import('../testing/index.ts')],
]);

/** Plugins' own modules live in namespaces with this prefix, which sets them apart from the user's files. */
export const VIRTUAL = 'shardless-';

/**
 * Makes `shardless` the running package. A path would not do, since under a loader it can give a second copy or
 * none. So the modules are handed over through a tiny one that both this process and the bundle import.
 */
export function runningPackage(): Plugin {
  const namespace = `${VIRTUAL}package`;
  const handoverUrl = dataUrl(`export default {}; // ${import.meta.url}`);
  return {
    name: namespace,
    setup(build) {
      build.onResolve({ filter: /^data:/, namespace }, ({ path }) => ({ path, external: true }));
      build.onResolve({ filter: /^shardless(\/|$)/ }, ({ path }) => {
        if (path === 'shardless/package.json') return undefined;
        if (ENTRY_POINTS.has(path)) return { path, namespace };
        return { errors: [{ text: `There is no "${path}". Import one of: ${[...ENTRY_POINTS.keys()].join(', ')}` }] };
      });
      build.onLoad({ filter: /^/, namespace }, async ({ path }) => {
        const handover = (await import(/* @vite-ignore */ handoverUrl)) as { default: Record<string, object> };
        const module = (handover.default[path] = await ENTRY_POINTS.get(path)!());
        return {
          contents: `import modules from ${JSON.stringify(handoverUrl)};
            export const { ${Object.keys(module).join(', ')} } = modules[${JSON.stringify(path)}];`,
        };
      });
    },
  };
}

/** Leaves installed packages to Node, by absolute path, so that each resolves from the file that imports it. */
export function externalPackages(): Plugin {
  const nested = Symbol('nested');
  return {
    name: `${VIRTUAL}externals`,
    setup(build) {
      build.onResolve({ filter: /^[^.]/ }, async ({ path, kind, importer, resolveDir, pluginData }) => {
        if (kind === 'entry-point' || pluginData === nested) return undefined;
        if (isBuiltin(path)) return { path: path.replace(/^(node:)?/, 'node:'), external: true };
        const found = await build.resolve(path, { kind, importer, resolveDir, pluginData: nested });
        // Anything else is the user's own source under an alias, or missing, which esbuild reports.
        if (!/[\\/]node_modules[\\/].*\.([cm]?js|node)$/.test(found.path)) return undefined;
        return { path: kind.startsWith('require') ? found.path : pathToFileURL(found.path).href, external: true };
      });
    },
  };
}

/** Gives each file its own `import.meta`, `__dirname`, `__filename` and `require.resolve`, which bundling would merge. */
export function fileLocations(): Plugin {
  const namespace = `${VIRTUAL}location`;
  const here = '__shardlessHere';
  return {
    name: namespace,
    setup(build) {
      build.initialOptions.define = {
        'import.meta': here,
        __dirname: `${here}.dirname`,
        __filename: `${here}.filename`,
        'require.resolve': `${here}.requireResolve`,
      };
      build.onLoad({ filter: /\.[cm]?[jt]sx?$/, namespace: 'file' }, async ({ path }) => {
        const source = await readFile(path, 'utf8');
        if (!/import\s*\.\s*meta|__dirname|__filename|require\s*\.\s*resolve/.test(source)) return undefined;
        // An import is hoisted, so it can go last, where it moves no line or column.
        return { contents: `${source}\n;import ${here} from '${namespace}';`, loader: 'default' };
      });
      build.onResolve({ filter: new RegExp(`^${namespace}$`) }, ({ importer }) => ({ path: importer, namespace }));
      build.onLoad({ filter: /^/, namespace }, ({ path }) => ({
        contents: `import { createRequire, isBuiltin } from 'node:module';
          import { pathToFileURL } from 'node:url';
          const filename = ${JSON.stringify(path)};
          const url = pathToFileURL(filename).href;
          const requireResolve = createRequire(url).resolve;
          const resolve = (name) =>
            /^(\\.{0,2}\\/|\\w+:)/.test(name) ? new URL(name, url).href
            : isBuiltin(name) ? 'node:' + name
            : pathToFileURL(requireResolve(name)).href;
          export default { url, filename, dirname: ${JSON.stringify(dirname(path))}, resolve, requireResolve };`,
      }));
    },
  };
}
