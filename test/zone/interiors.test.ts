import { expect, test, vi } from 'vitest';
import { Publisher } from '../../services/zone/handoff/publisher.ts';
import { SIDE, warehouse } from './warehouse.ts';

const CRATES = 12_000;
const tableOf = (zone) => zone.member.service.parts.table;

/** A player in the middle of each region. */
async function guarded() {
  const stage = await warehouse({ crates: CRATES });
  const { world } = stage;
  const clients = [await world.connect(), await world.connect()];
  clients.forEach((client, region) => world.set(client.self.id, { x: (region + 0.5) * SIDE }));
  await world.step(10);
  const crates = (client) => [...client.entities.values()].filter(({ kind }) => kind === 'crate');
  return { ...stage, clients, crates };
}

test("a region's interior enters the table before its first tick, and leaves it after its last, unseen by anyone", async () => {
  const { world, clients } = await guarded();
  const [old] = world.zones;
  const comings = [];
  for (const client of clients) for (const name of ['enter', 'leave']) client.on(name, ({ id }) => comings.push(id));
  comings.length = 0;

  const { open } = Publisher.prototype;
  let staged = 0;
  const spy = vi.spyOn(Publisher.prototype, 'open').mockImplementation(function (tick, copies) {
    staged = copies.filter(Boolean).length;
    open.call(this, tick, copies);
  });
  const sizes = [];
  const joining = world.addZone();
  await world.until(() => sizes.push(tableOf(old).size) && tableOf(old).size < 1.2 * CRATES);
  await joining;
  spy.mockRestore();
  expect(staged).toBeGreaterThan(0.7 * CRATES);
  expect(Math.max(...sizes.slice(1).map((size, i) => sizes[i] - size))).toBeLessThan(CRATES / 2);
  expect(comings).toEqual([]);
});

test('what changed in an interior while another zone had it is seen as it is, when the region comes back', async () => {
  const { world, clients, crates } = await guarded();
  const visitor = await world.addZone();
  const [region] = visitor.regions;
  const client = clients[region];
  const [removed, bumped, shipped] = crates(client).map(({ id }) => id);
  const others = crates(client).length - 2;
  await Promise.all([
    world.send(removed, 'remove', {}),
    world.send(bumped, 'bump', {}),
    world.send(shipped, 'ship', { x: (region + 0.2) * SIDE }),
    world.until(visitor.stop()),
  ]);
  await world.step(5);
  const seen = [removed, bumped, shipped].map((id) => client.entities.get(id)?.count);
  expect([seen, crates(client).length]).toEqual([[undefined, 1, undefined], others]);
  expect(tableOf(world.zones[0]).size).toBe(2 * CRATES + 1);
});

test('a zone that was loading a region in vain keeps nothing of its interior', async () => {
  const { world, zoneOf } = await warehouse({ crates: CRATES, zones: 2 });
  const [doubted, heir] = [zoneOf(0), zoneOf(1)];
  const before = tableOf(heir).size;
  doubted.pause();
  await world.until(() => tableOf(heir).size > 1.7 * CRATES, 30);
  doubted.resume();
  await world.step(40);
  expect([doubted.regions, tableOf(heir).size]).toEqual([[0], before]);
});
