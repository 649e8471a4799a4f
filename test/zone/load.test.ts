import fc from 'fast-check';
import { defineGame, defineSchema } from 'shardless';
import { expect, test } from 'vitest';
import { Atlas } from '../../lib/topology/atlas.ts';
import { balance } from '../../lib/topology/placement.ts';
import { Planner } from '../../services/zone/placement/planner.ts';
import { untimedWorld } from '../support/untimed-world.ts';
import { loadsOf } from './fixtures.ts';

const grid = new Atlas({ world: { width: 8, height: 8, regions: [8, 8] } });
const inQuarter = (region) => region % 8 < 4 && region < 32;
const unevenness = (loads) => (Math.max(...loads) * loads.length) / loads.reduce((a, b) => a + b);

test('balancing by weight gives every zone a region, and moves nothing the second time', () => {
  const weights = fc.array(fc.oneof(fc.constant(1e-5), fc.double({ min: 1e-5, max: 1, noNaN: true })), {
    minLength: 64,
    maxLength: 64,
  });
  const plans = fc.array(fc.constantFrom('a', 'b', 'gone', null), { minLength: 64, maxLength: 64 });
  fc.assert(
    fc.property(weights, plans, fc.integer({ min: 1, max: 6 }), (each, plan, count) => {
      const zones = [...'abcdef'].slice(0, count);
      const balanced = balance(grid, zones, plan, each);
      expect(new Planner(grid).covers(zones, balanced)).toBe(true);
      expect(balance(grid, zones, balanced, each)).toEqual(balanced);
    }),
    { seed: 1 },
  );
});

test('under noisy reports, the planner evens out a busy quarter once, and then leaves it alone', () => {
  const zones = [...'abcd'];
  const truth = Array.from({ length: 64 }, (_, region) => (inQuarter(region) ? 0.01 : 0.0001));
  const planner = new Planner(grid);
  let plan = truth.map((_, region) => zones[(region % 8 < 4 ? 0 : 1) + (region < 32 ? 0 : 2)]);
  let changes = 0;
  for (let beat = 0; beat < 1000; beat++) {
    const reports = zones.map((id) => {
      const own = truth.flatMap((load, region) =>
        plan[region] === id ? [[region, load * (1 + 0.15 * Math.sin(beat * region))]] : [],
      );
      return { id, regionLoads: Object.fromEntries(own) };
    });
    planner.observe(reports, plan);
    const next = planner.next(reports, plan, beat * 200);
    if (next !== plan) changes++;
    plan = next;
  }
  expect(changes).toBe(1);
  expect(unevenness(loadsOf(zones, plan, truth))).toBeLessThan(1.1);
});

test('a running world moves regions away from its busy zone, and then stands still', async () => {
  const schema = defineSchema({
    world: { width: 400, height: 400, regions: [8, 8], tickRate: 20 },
    interest: { radius: 10 },
    avatar: 'player',
    entities: { player: {}, sheep: {} },
  });
  const game = defineGame(schema, {
    populate({ bounds: { x, y }, spawn }) {
      for (let i = 0; x < 200 && y < 200 && i < 400; i++) spawn('sheep', { x: x + 25, y: y + 25 });
    },
    entities: { sheep: { tick() {} } },
  });
  const world = await untimedWorld(game, { zones: 4 });
  const busyRegions = () => world.zones.map((zone) => zone.regions.filter(inQuarter).length);
  expect(unevenness(busyRegions())).toBeGreaterThan(1.5);
  await world.step(160);
  expect(busyRegions()).toEqual([4, 4, 4, 4]);
  const settled = world.zones.map((zone) => zone.regions);
  await world.step(160);
  expect(world.zones.map((zone) => zone.regions)).toEqual(settled);
});
