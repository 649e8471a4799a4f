import { expect, test } from 'vitest';
import { stage, total } from './fixtures.ts';

test('populate runs once in each region, whatever becomes of its owner', async () => {
  const calls = [];
  const populate = ({ bounds, spawn }) => void calls.push([bounds.x, bounds.y, spawn('wolf', { x: bounds.x, y: 5 })]);
  const { world, owners } = await stage({ zones: 2 }, { populate });
  await world.addZone();
  await world.until(world.zones[0].stop());
  world.zones[1].kill();
  await world.until(() => world.zones[2].regions.length === 9);
  expect(new Set(calls.map(([x, y]) => `${x},${y}`)).size).toBe(9);
  expect(calls).toHaveLength(9);
  for (const [x, , id] of calls) expect(owners(id)).toEqual([x / 100]);
});

test('a region can start with 60,000 entities', async () => {
  const populate = ({ bounds, spawn, random }) => {
    if (bounds.x + bounds.y === 0) for (let i = 0; i < 60_000; i++) spawn('wolf', { x: random() * 40, y: 5 });
  };
  const { world } = await stage({}, { populate, entities: {} });
  await world.step(5);
  expect(await total(world.zones, 'shardless_entities')).toBe(60_000);
});

test('a populate that throws, or is async, stops the zone from starting', async () => {
  const populate = ({ spawn }) => spawn('wolf', { x: NaN, y: 0 });
  await expect(stage({}, { populate })).rejects.toThrow(/populate threw in region \d.*wolf\.x/);
  await expect(stage({}, { populate: () => Promise.resolve() })).rejects.toThrow(/populate.*synchronous/);
});

test("a region's spawn refuses to work after populate has returned", async () => {
  let kept;
  await stage({}, { populate: ({ spawn }) => void (kept = spawn) });
  expect(() => kept('wolf', { x: 1, y: 1 })).toThrow('only while populate is running');
});
