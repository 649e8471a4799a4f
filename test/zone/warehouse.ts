import { defineGame, defineSchema, t } from 'shardless';
import { vi } from 'vitest';
import { storedWorld } from '../support/stored-world.ts';
import { untimedWorld } from '../support/untimed-world.ts';

export const SIDE = 200;

/** A world of crates that do nothing unless they are told to. Each region is `SIDE` wide. */
export function warehouseGame({ regions = [2, 1], crates = 1 }) {
  const schema = defineSchema({
    world: { width: SIDE * regions[0], height: SIDE * regions[1], regions },
    interest: { radius: 10 },
    avatar: 'player',
    entities: { player: {}, crate: { count: t.int(0, 1e6) } },
    messages: {
      bump: {},
      look: {},
      remove: {},
      ship: { x: t.int(0, 1e6) },
      remind: { times: t.int(0, 10_000), afterTicks: t.int(0, 1e6) },
    },
    outputs: { bumped: {} },
  });
  return defineGame(schema, {
    populate({ bounds, random, spawn }) {
      for (let i = 0; i < crates; i++) spawn('crate', { x: bounds.x + random() * SIDE, y: bounds.y + random() * SIDE });
    },
    entities: {
      crate: {
        messages: {
          bump(self, _, ctx) {
            self.count++;
            ctx.output('bumped', {});
          },
          look(self) {
            self.count++;
            self.count--;
          },
          remove: (_self, _, ctx) => ctx.despawn(),
          ship: (self, { x }) => void (self.x = x),
          remind(self, { times, afterTicks }, ctx) {
            for (let i = 0; i < times; i++) ctx.send(self.id, 'bump', {}, { afterTicks });
          },
        },
      },
    },
  });
}

export async function warehouse({ regions, crates, ...options } = {}) {
  const world = await untimedWorld(warehouseGame({ regions, crates }), options);
  const stored = () => storedWorld(world.cluster.store.keys);
  await world.step(50);
  return {
    world,
    stored,
    idsIn: (region) =>
      stored()
        .regions.get(region)
        .rows.map(({ id }) => id),
    zoneOf: (region) => world.zones.find((zone) => zone.regions.includes(region)),

    /** The commits that reach the store during `work`, and for two seconds after. */
    async commitsOf(work) {
      const spy = vi.spyOn(world.cluster.store, 'commit');
      await work();
      await world.step(40);
      const commits = spy.mock.calls.map(([commit]) => commit);
      spy.mockRestore();
      return commits;
    },
  };
}
