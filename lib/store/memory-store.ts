import { ScriptStore } from './script-store.ts';
import { type Keys, Keyspace, noKeys } from './memory/keyspace.ts';
import { loadLua, type Lua } from './memory/lua.ts';

/** The store of `shardless dev` and of test worlds: the scripts that Redis runs, over keys in memory. */
export class MemoryStore extends ScriptStore {
  private readonly keyspace: Keyspace;

  /** `wallClockMs` may jump either way, as a machine's clock can. */
  constructor(
    lua: Lua,
    private readonly wallClockMs: () => number,
  ) {
    const listeners = new Map<string, Set<() => void>>();
    const keyspace = new Keyspace(wallClockMs, (bell) =>
      queueMicrotask(() => [...(listeners.get(bell) ?? [])].forEach((listener) => listener())),
    );
    super({
      run: async (script, list) => lua.run(script, 'world', ['', ...list.map(String)], keyspace),
      listen(bell, listener) {
        listeners.set(bell, (listeners.get(bell) ?? new Set()).add(listener));
        return () => {
          if (listeners.get(bell)?.delete(listener) && listeners.get(bell)!.size === 0) listeners.delete(bell);
        };
      },
      close: async () => {},
    });
    this.keyspace = keyspace;
  }

  static async open(wallClockMs: () => number): Promise<MemoryStore> {
    return new MemoryStore(await loadLua(), wallClockMs);
  }

  /** Everything stored, under the names that it has in Redis, less the world's prefix. */
  get keys(): Keys {
    return this.keyspace.keys;
  }

  /** As `look` has it, for a simulation that asks in every tick. */
  get worldMs(): number {
    const world = this.keys.hashes.get('world');
    const sinceBirthMs = Math.floor(this.wallClockMs()) - Number(world?.get('birthMs'));
    return Math.max(Number(world?.get('worldMs')), sinceBirthMs) || 0;
  }

  dump(): Keys {
    return structuredClone(this.keys);
  }

  /** Comes back with other data, as a Redis that has lost writes does. */
  restart(keys: Keys): void {
    this.keyspace.keys = keys;
  }

  /** Forgets the world, but goes on with its clock and its ids. */
  clear(): void {
    const world = [...(this.keys.hashes.get('world') ?? [])];
    const kept = world.filter(([field]) =>
      ['format', 'birthMs', 'worldMs', 'nextId', 'lastInstance', 'era'].includes(field),
    );
    this.restart({ ...noKeys(), hashes: new Map([['world', new Map(kept)]]) });
  }
}
