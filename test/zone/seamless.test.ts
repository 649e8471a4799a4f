import { defineGame, defineSchema, t } from 'shardless';
import { expect, test } from 'vitest';
import { Oracle } from '../support/oracle.ts';
import { untimedWorld } from '../support/untimed-world.ts';
import { total } from './fixtures.ts';

const SIDE = 320;
const schema = defineSchema({
  world: { width: SIDE, height: SIDE, regions: [4, 4] },
  interest: { radius: 40, hysteresis: 5 },
  avatar: 'player',
  entities: {
    player: { heading: t.angle(8), hp: t.int(0, 100), speed: t.float(0, 30, 0.1).server() },
    wolf: { heading: t.angle(8), hp: t.int(0, 100), speed: t.float(0, 30, 0.1).server() },
  },
});

/** Everyone runs about at up to 30 units a second, turning now and then or all the time. */
function restlessGame(oracle) {
  const tick = (self, ctx) => {
    if (ctx.random() < 0.04) {
      self.heading = ctx.random() * 2 * Math.PI;
      self.speed = ctx.random() < 0.2 ? 0 : ctx.random() * 30;
    }
    if (self.id % 3 === 0) self.heading += 0.05;
    if (ctx.random() < 0.02) self.hp = Math.floor(ctx.random() * 101);
    self.x += Math.cos(self.heading) * self.speed * ctx.dt;
    self.y += Math.sin(self.heading) * self.speed * ctx.dt;
    oracle.record(ctx.tick, { id: self.id, kind: self.kind, x: self.x, y: self.y, heading: self.heading, hp: self.hp });
  };
  return defineGame(schema, {
    populate({ bounds, random, spawn }) {
      for (let i = 0; i < 12; i++) {
        spawn('wolf', { x: bounds.x + random() * bounds.width, y: bounds.y + random() * bounds.height });
      }
    },
    join(self, ctx) {
      // Near a corner of four regions.
      self.x = 80 * (1 + Math.floor(ctx.random() * 3)) + ctx.random() * 10 - 5;
      self.y = 80 * (1 + Math.floor(ctx.random() * 3)) + ctx.random() * 10 - 5;
    },
    entities: { player: { tick }, wolf: { tick } },
  });
}

async function setUp(options, network = {}) {
  const oracle = new Oracle({ ...schema.interest, precision: schema.world.precision });
  const world = await untimedWorld(restlessGame(oracle), { gateways: 2, ...options });
  const clients = await Promise.all(Array.from({ length: 24 }, () => world.connect(network)));
  await world.step(20);
  return { world, clients, oracle, watches: clients.map((client) => oracle.watch(client)) };
}

test.each([1, 3, 16])('every view equals a brute-force search at every tick, on %i zones', async (zones) => {
  const { world, clients, watches, oracle } = await setUp({ zones, seed: zones });
  const before = clients.map((client) => client.stats);
  await world.step(150);

  for (const watch of watches) watch.verify();
  expect(oracle.checked).toBe(24 * 150);
  expect(clients.map((client, i) => client.stats.fullSnapshots - before[i].fullSnapshots)).toEqual(Array(24).fill(0));
  expect(await total(world.zones, 'shardless_handoffs_total')).toBeGreaterThan(100);
  expect(await total(world.zones, 'shardless_late_handoffs_total')).toBe(0);
});

test.each([1, 2, 3])(
  'views stay exact, with no gap or full snapshot, while zones start and stop (%i)',
  async (seed) => {
    const { world, clients, watches, oracle } = await setUp({ zones: 1, seed });
    const fullSnapshots = () => clients.map((client) => client.stats.fullSnapshots);
    const [before, start] = [fullSnapshots(), world.tick];
    const shares = async () => {
      await world.step(10);
      return world.zones.map((zone) => zone.regions.length).sort();
    };
    await world.addZone();
    expect(await shares()).toEqual([8, 8]);
    await Promise.all([world.addZone(), world.addZone()]);
    expect(await shares()).toEqual([4, 4, 4, 4]);
    await world.until(world.zones[0].stop());
    expect(await shares()).toEqual([0, 5, 5, 6]);
    await world.until(Promise.all([world.zones[1].stop(), world.zones[3].stop()]));
    expect(await shares()).toEqual([0, 0, 0, 16]);

    for (const watch of watches) watch.verify();
    expect(oracle.checked).toBe(24 * (world.tick - start));
    expect(fullSnapshots()).toEqual(before);
  },
);

test('with 30% loss each way, reordering and duplicates, every applied snapshot is exact', async () => {
  const network = { loss: 0.3, latencyMs: 100, jitterMs: 120, duplicates: 0.2 };
  const { world, watches, oracle } = await setUp({ zones: 3 }, network);
  await world.step(150);

  for (const watch of watches) watch.verify();
  expect(oracle.checked).toBeGreaterThan(24 * 150 * 0.4);
  expect(oracle.checked).toBeLessThan(24 * 150 * 0.7);
  const mean = async (name) =>
    (await total(world.gateways, `${name}_sum`)) / (await total(world.gateways, `${name}_count`));
  expect(await mean('shardless_ack_lag_seconds')).toBeGreaterThan(0.15);
  expect(await mean('shardless_baseline_age_ticks')).toBeGreaterThan(5);
});

test('on a good network, ACK lag and baseline age are small', async () => {
  const { world } = await setUp({ zones: 3 });
  await world.step(30);
  const mean = async (name) =>
    (await total(world.gateways, `${name}_sum`)) / (await total(world.gateways, `${name}_count`));
  expect(await mean('shardless_ack_lag_seconds')).toBeLessThan(0.01);
  expect(await mean('shardless_baseline_age_ticks')).toBeLessThanOrEqual(2);
});
