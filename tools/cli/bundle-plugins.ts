import { isBuiltin } from 'node:module';
import { pathToFileURL } from 'node:url';
import type { Plugin } from 'esbuild';
import { dataUrl } from './import-source.ts';

const ENTRY_POINTS: ReadonlyMap<string, () => Promise<object>> = new Map<string, () => Promise<object>>([
  ['shardless', () => import('../../lib/schema/index.ts')],
  ['shardless/client', () => import('../../lib/client/index.ts')],
  ['shardless/server', () => import('../../services/host/index.ts')],
  ['shardless/testing', () => import('../testing/index.ts')],
]);

/** Plugins' own modules live in namespaces with this prefix, which sets them apart from the user's files. */
export const VIRTUAL = 'shardless-';

const HANDOVER_URL = dataUrl(`export default {}; // ${import.meta.url}`);

/**
 * Source that exports to a bundle what a module of this process does. A path would not do, since under a loader it can
 * give a second copy or none. So the module is handed over through a tiny one that both sides import.
 */
export async function handOver(name: string, module: object): Promise<string> {
  const handover = (await import(/* @vite-ignore */ HANDOVER_URL)) as { default: Record<string, object> };
  handover.default[name] = module;
  return `import modules from ${JSON.stringify(HANDOVER_URL)};
    export const { ${Object.keys(module).join(', ')} } = modules[${JSON.stringify(name)}];`;
}

/** Makes `shardless` the running package. */
export function runningPackage(): Plugin {
  const namespace = `${VIRTUAL}package`;
  return {
    name: namespace,
    setup(build) {
      build.onResolve({ filter: /^data:/ }, ({ path }) =>
        path === HANDOVER_URL ? { path, external: true } : undefined,
      );
      build.onResolve({ filter: /^shardless(\/|$)/ }, ({ path }) => {
        if (path === 'shardless/package.json') return undefined;
        if (ENTRY_POINTS.has(path)) return { path, namespace };
        return { errors: [{ text: `There is no "${path}". Import one of: ${[...ENTRY_POINTS.keys()].join(', ')}` }] };
      });
      build.onLoad({ filter: /^/, namespace }, async ({ path }) => ({
        contents: await handOver(path, await ENTRY_POINTS.get(path)!()),
      }));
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

/** Leaves a native addon among the user's files to Node. */
export function localAddons(): Plugin {
  return {
    name: `${VIRTUAL}addons`,
    setup(build) {
      build.onLoad({ filter: /\.node$/, namespace: 'file' }, ({ path }) => {
        const name = JSON.stringify(path);
        return { contents: `module.exports = require('node:module').createRequire(${name})(${name});` };
      });
    },
  };
}
