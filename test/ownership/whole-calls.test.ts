import { defineGame, defineSchema, t } from 'shardless';
import { expect, test } from 'vitest';
import { storedRows, storedWorld } from '../support/stored-world.ts';
import { untimedWorld } from '../support/untimed-world.ts';

const schema = defineSchema({
  world: { width: 400, height: 200, regions: [2, 1] },
  interest: { radius: 50 },
  avatar: 'player',
  entities: { player: {}, courier: { at: t.int(0, 1e9) }, box: { got: t.int(0, 99) } },
  messages: { note: {} },
  events: { news: {} },
  outputs: { done: {} },
});

/** Each does one thing, and then counts how often the store holds it. */
const EFFECTS = {
  spawn: [
    (ctx) => ctx.spawn('box', { x: 20, y: 20 }),
    ({ rows }) => rows.filter(({ kind }) => kind === 'box').length - 2,
  ],
  'send in its region': [(ctx, near) => ctx.send(near, 'note', {}), ({ got }) => got],
  'send to another': [(ctx, _, far) => ctx.send(far, 'note', {}), ({ got }) => got],
  output: [(ctx) => ctx.output('done', {}), ({ logs }) => logs.get('output:done').length],
  broadcast: [(ctx) => ctx.emit('news', {}, { to: 'everyone' }), ({ logs }) => logs.get('broadcasts').length],
};

test.each(Object.keys(EFFECTS))('a call whose only write is a move is stored with its %s', async (name) => {
  const [effect, count] = EFFECTS[name];
  const boxes = [];
  const game = defineGame(schema, {
    entities: {
      box: { messages: { note: (self) => void self.got++ } },
      courier: {
        tick(self, ctx) {
          // Another entity's output makes the region commit.
          if (self.y === 0) return void (ctx.tick === self.at && ctx.send(null, 'note', {}));
          if (ctx.tick < self.at || self.x > 10) return;
          self.x++;
          effect(ctx, ...boxes);
        },
      },
    },
  });
  const world = await untimedWorld(game, { zones: 2 });
  boxes.push(world.spawn('box', { x: 50, y: 50 }), world.spawn('box', { x: 350, y: 50 }));
  // Just after a periodic commit of region 0.
  const at = 18 * Math.ceil(world.tick / 18) + 19;
  world.spawn('courier', { x: 10, y: 100, at });
  world.spawn('courier', { x: 10, y: 0, at: at + 1 });
  await world.until(() => world.tick >= at + 3);
  world.zones.find((zone) => zone.regions.includes(0)).kill();
  await world.step(100);

  const stored = storedWorld(world.cluster.store.keys);
  const [rows, { logs }] = [storedRows(stored), stored];
  expect(count({ rows, logs, got: world.get(boxes[0]).got + world.get(boxes[1]).got })).toBe(1);
});

test.each([20, 70, 120, 170])('busy regions are handed over when commits take %i ms', async (ms) => {
  const game = defineGame(schema, { entities: { courier: { tick: (_, ctx) => ctx.output('done', {}) } } });
  // One of the two starts has the region commit in odd ticks only.
  for (const wait of [0, 1]) {
    const world = await untimedWorld(game);
    for (const x of [100, 300]) world.spawn('courier', { x, y: 100 });
    await world.step(5 + wait);
    world.cluster.network.faults.storeDelayMs = ms;
    const second = await world.addZone();
    expect(second.regions).toHaveLength(1);
  }
});
