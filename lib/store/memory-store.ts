import { SetupError } from '../runtime/errors.ts';
import { Bells } from './memory/bells.ts';
import { type Keys, Keyspace, noKeys } from './memory/keyspace.ts';
import { loadLua, type Lua } from './memory/lua.ts';
import { ScriptStore } from './script-store.ts';

/** The store of `shardless dev` and of test worlds: the scripts that Redis runs, over keys in memory. */
export class MemoryStore extends ScriptStore {
  readonly keyspace: Keyspace;

  /** `wallClockMs` may jump either way, as a machine's clock can. */
  constructor(lua: Lua, wallClockMs: () => number) {
    const bells = new Bells();
    const keyspace = new Keyspace(wallClockMs, bells.ring);
    super({
      run: async (_, script, list) => lua.run(script, 'world', ['', ...list.map(String)], keyspace),
      listen: (_, bell, listener) => bells.listen(bell, listener),
      makeTags() {
        throw new SetupError('--partitions needs --redis.');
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
