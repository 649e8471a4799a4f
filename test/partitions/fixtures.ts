import { realm } from '../spaces/realm.ts';

/** The middle of each region, which is also a partition. */
export const MIDDLES = [
  [100, 100],
  [300, 100],
  [100, 300],
  [300, 300],
];

export async function partitioned(options = {}) {
  const all = await realm({ zones: 2, partitions: 4, graceSeconds: 30, ...options });
  const { world, at } = all;
  const { shards } = world.cluster.store;
  /** A chest that was made in this partition, and so is at home there. */
  async function chest(partition, gold = 0) {
    const [x, y] = MIDDLES[partition];
    const id = world.spawn('chest', { x, y, gold });
    await world.step(3);
    return id;
  }
  return {
    ...all,
    shards,
    chest,
    /** The rule of a payment. */
    pays: (to, gold) => (self, ctx) => ((self.gold -= gold), ctx.send(to, 'pay', { gold })),
    hash: (partition, name) => shards[partition].primary.keys.hashes.get(name) ?? new Map(),
    travel: (id, partition) => at(id, (_, ctx) => ctx.teleport(...MIDDLES[partition])).then(() => world.step(3)),
    metric: async (name, labels) =>
      Math.max(
        ...(await Promise.all(
          world.zones.filter(({ alive }) => alive).map((zone) => zone.metric(`shardless_${name}`, labels)),
        )),
      ),
  };
}
