import type { Store } from './store.ts';

/** The same store, with each call that it answers made by `around`. */
export function aroundCalls(
  store: Store,
  around: (call: () => Promise<unknown>, name: keyof Store) => Promise<unknown>,
): Store {
  return new Proxy(store, {
    get(target, name: keyof Store) {
      const method = target[name] as (...parameters: unknown[]) => Promise<unknown>;
      if (typeof method !== 'function') return method;
      if (name === 'listen') return method.bind(target);
      return (...parameters: unknown[]) => around(() => method.apply(target, parameters), name);
    },
  });
}
