import type { Clock } from '../../lib/runtime/clock.ts';
import type { Keys, Keyspace } from '../../lib/store/memory/keyspace.ts';
import type { Lua } from '../../lib/store/memory/lua.ts';
import { ScriptStore } from '../../lib/store/script-store.ts';
import { merge, settle } from './settle.ts';
import { Shard } from './shard.ts';

/** A world on a simulated Redis Cluster, which has a shard for each partition. The processes reach those by themselves. */
export class ShardedStore extends ScriptStore {
  readonly shards: Shard[];
  readonly shardOf: (tag: string) => Shard;
  private seen: { revision: string; settled: Keys[]; keys: Keys } | null = null;

  constructor(
    private readonly lua: Lua,
    clock: Clock,
    private readonly wallClockMs: () => number,
    count: number,
  ) {
    const [root, ...shards] = Array.from({ length: count + 1 }, () => new Shard(lua, clock, wallClockMs));
    const shardOf = (tag: string): Shard => (tag === '' ? root : shards[Number(tag)]);
    super({
      run: (tag, script, list) => shardOf(tag).run(script, list, false),
      listen: (tag, bell, listener) => shardOf(tag).bells.listen(bell, listener),
      makeTags: () => Object.keys(shards),
      close: async () => {},
    });
    [this.shards, this.shardOf] = [shards, shardOf];
  }

  get keyspace(): Keyspace {
    return this.shards[0].primary;
  }

  /** Each partition's keys, as they will be when its queues have been carried out. */
  get settled(): readonly Keys[] {
    return this.view().settled;
  }

  /** The same, as one partition would hold them. */
  get keys(): Keys {
    return this.view().keys;
  }

  private view(): NonNullable<ShardedStore['seen']> {
    const revision = this.shards.map((shard) => shard.revision).join();
    if (this.seen?.revision === revision) return this.seen;
    const settled = settle(
      this.lua,
      this.shards.map(({ primary }) => primary.keys),
      this.partitions,
      this.wallClockMs,
    );
    return (this.seen = { revision, settled, keys: merge(settled, this.partitions) });
  }
}
