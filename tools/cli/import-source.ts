import Module, { register } from 'node:module';

type Hook = (name: string, context: unknown, next: (name: string, context: unknown) => unknown) => unknown;

/** Node 22.15 and later have it. */
type RegisterHooks = (hooks: { resolve: Hook; load: Hook }) => { deregister(): void };

/** The same hooks as in `serveInThread`, for older versions of Node, which run them on a thread of their own. */
const OFF_THREAD_HOOKS = `
  const sources = new Map();
  export const initialize = ({ url, source }) => void sources.set(url, source);
  export const resolve = (url, context, next) => sources.has(url) ? { url, shortCircuit: true } : next(url, context);
  export const load = (url, context, next) =>
    sources.has(url) ? { format: 'module', source: sources.get(url), shortCircuit: true } : next(url, context);`;

/**
 * Imports an ES module as if it were the file at `url`, which need not exist and must not have been used before.
 * A data: URL would be simpler, but Node applies no source map to one.
 */
export async function importSource(url: string, source: string): Promise<Record<string, unknown>> {
  const { registerHooks } = Module as { registerHooks?: RegisterHooks };
  if (registerHooks) serveInThread(registerHooks, url, source);
  else register(dataUrl(OFF_THREAD_HOOKS), { data: { url, source } });

  // A test runner takes over import() of files, but leaves a data: URL and what it imports to Node.
  const relay = dataUrl(`export * as module from ${JSON.stringify(url)};`);
  return ((await import(/* @vite-ignore */ relay)) as { module: Record<string, unknown> }).module;
}

export function dataUrl(source: string): string {
  return `data:text/javascript,${encodeURIComponent(source)}`;
}

function serveInThread(registerHooks: RegisterHooks, url: string, source: string): void {
  const hooks = registerHooks({
    resolve: (name, context, next) => (name === url ? { url, shortCircuit: true } : next(name, context)),
    load(name, context, next) {
      if (name !== url) return next(name, context);
      hooks.deregister();
      return { format: 'module', source, shortCircuit: true };
    },
  });
}
