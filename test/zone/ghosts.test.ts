import { expect, test } from 'vitest';
import { stage, total, walk } from './fixtures.ts';

test.each([
  ['one summary is lost', 1],
  ['the subscriber stalls without closing', 12],
  ['the subscriber is dropped', 12],
])('ghosts resync when %s', async (trouble, ticks) => {
  const { world, once, viewer, zoneOf } = await stage({ zones: 9 });
  const [changed, gone] = [40, 60].map((y) => world.spawn('wolf', { x: 90, y }));
  const { client, comings } = await viewer(110, 50);
  const { faults } = world.cluster.network;
  if (trouble.includes('dropped')) zoneOf(1).cutOff('bus');
  else faults.dropsMessage = (channel) => channel === `border:${zoneOf(1).id}`;
  world.set(changed, { hp: 50 });
  const born = world.spawn('wolf', { x: 95, y: 50 });
  await once(gone, (_, ctx) => ctx.despawn());
  await world.step(ticks - 1);
  expect(client.entities.get(changed).hp).toBe(7);

  zoneOf(1).reconnect();
  faults.dropsMessage = () => false;
  await world.step(4);
  expect(client.entities.get(changed).hp).toBe(50);
  expect(comings.map(([, id]) => id).sort()).toEqual([gone, born].sort());
  expect([client.entities.has(gone), client.entities.has(born)]).toEqual([false, true]);
  expect(await total(world.zones, 'shardless_border_resyncs_total')).toBeGreaterThan(0);
});

test('an entity does not go back when its viewer crosses into a zone with a staler ghost', async () => {
  const { world, scripts, viewer, owners, zoneOf } = await stage({ zones: 9 });
  const wolf = world.spawn('wolf', { x: 90, y: 50 });
  const { client, id } = await viewer(98, 50);
  const seen = [];
  client.on('snapshot', () => seen.push(client.entities.get(wolf).hp));
  const { faults } = world.cluster.network;
  // The gateway's frames come from the zone on the right once the viewer is there, and that zone hears nobody.
  faults.dropsMessage = (channel) => channel === `border:${zoneOf(1).id}`;
  scripts.set(wolf, (self) => void self.hp++);
  scripts.set(id, walk(0.5));
  await world.step(20);
  expect(owners(id)).toEqual([1]);
  expect(seen.at(-1)).toBeLessThan(world.get(wolf).hp);
  faults.dropsMessage = () => false;
  await world.step(5);
  expect(seen).toEqual(seen.toSorted((a, b) => a - b));
  expect(seen.at(-1)).toBe(world.get(wolf).hp);
});

test("a dead neighbour's ghosts stop, and walk on under the next owner", async () => {
  const { world, scripts, viewer, zoneOf } = await stage({ zones: 9 });
  const wolf = world.spawn('wolf', { x: 90, y: 40 });
  const { client, comings, ticks } = await viewer(110, 50);
  scripts.set(wolf, walk(0, 0.1));
  await world.step(25);
  const { y } = world.get(wolf);
  zoneOf(0).kill();
  await world.step(25);
  expect(client.entities.get(wolf).y - y).toBeLessThan(0.35);
  expect(ticks).toHaveLength(50);
  await world.until(() => zoneOf(0));
  await world.step(30);
  expect(world.get(wolf).y).toBeGreaterThan(y);
  expect(client.entities.get(wolf).y).toBeCloseTo(world.get(wolf).y, 1);
  expect(comings).toEqual([]);
});
