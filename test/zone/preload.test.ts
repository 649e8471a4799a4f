import { expect, test, vi } from 'vitest';
import { defineGame, defineSchema, t } from 'shardless';
import { Region } from '../../services/zone/region/region.ts';
import { sleep } from '../../lib/runtime/clock.ts';
import { seededRandom } from '../../lib/runtime/random.ts';
import { loadLua } from '../../lib/store/memory/lua.ts';
import { LIMITS } from '../../lib/store/store.ts';
import { SimulatedCluster } from '../../tools/testing/cluster.ts';
import { hostedRegions, runningRegions } from '../support/regions.ts';
import { storedRows, storedWorld } from '../support/stored-world.ts';
import { untimedWorld } from '../support/untimed-world.ts';
import { SIDE, warehouse, warehouseGame } from './warehouse.ts';

/** Three pages to a region, after a short first one. */
const CRATES = 4200;

const cases = ['nobody', 'the owner', 'the successor'].flatMap((victim) =>
  (victim === 'nobody' ? [2] : [2, 5]).map((pages) => [victim, pages]),
);

test.each(cases)('rows change, go and leave as a successor loads them; %s dies at page %i', async (victim, pages) => {
  const { world, stored } = await warehouse({ crates: CRATES });
  const { cluster } = world;
  const random = seededRandom(pages);
  const expected = new Map(storedRows(stored()).map(({ id, x }) => [id, { count: 0, region: Math.floor(x / SIDE) }]));
  const untouched = [...expected.keys()];
  const sent = [];
  const churn = () => {
    for (const name of ['bump', 'remove', 'ship', 'remind'].flatMap((each) => [each, each, each])) {
      const [id] = untouched.splice(Math.floor(random() * untouched.length), 1);
      const crate = expected.get(id);
      if (name === 'remove') expected.delete(id);
      else if (name === 'ship') crate.region = 1 - crate.region;
      else crate.count++;
      const payloads = { ship: { x: (crate.region + 0.5) * SIDE }, remind: { times: 1, afterTicks: 15 } };
      sent.push(world.backEnd.send(id, name, payloads[name] ?? {}));
    }
  };

  cluster.network.faults.storeDelayMs = 100;
  const load = vi.spyOn(cluster.store, 'load');
  const successor = cluster.addZone(world.game);
  await world.until(() => (churn(), load.mock.calls.length >= pages));
  ({ 'the owner': world.zones[0], 'the successor': successor.process })[victim]?.kill();
  for (let left = 30; left > 0; left--) {
    churn();
    await world.step();
  }
  await world.until(Promise.all(sent));
  await world.step(100);

  const shares = cluster.zones.flatMap(({ process, service }) =>
    process.alive ? service.parts.hosting.running.size : [],
  );
  expect(shares).toEqual(victim === 'nobody' ? [1, 1] : [2]);
  const byId = (entries) => entries.sort(([a], [b]) => a - b).map((entry) => JSON.stringify(entry));
  const running = runningRegions(cluster).flatMap(({ index, entities }) =>
    Array.from(entities.indices(), (each) => [
      entities.idOf(each),
      { count: entities.selfOf(each).count, region: index },
    ]),
  );
  const inStore = [...stored().regions].flatMap(([region, { rows }]) =>
    rows.map(({ id, fields }) => [id, { count: fields.count, region }]),
  );
  expect(byId(running)).toEqual(byId([...expected]));
  expect(byId(inStore)).toEqual(byId([...expected]));
});

test('the owner runs a region until its successor has loaded it, and no tick is missed', async () => {
  const { world } = await warehouse({ crates: CRATES });
  const load = vi.spyOn(world.cluster.store, 'load');
  const joining = world.addZone();
  await world.until(() => {
    expect(runningRegions(world.cluster).map(({ entities }) => entities.size)).toEqual([CRATES, CRATES]);
    return world.zones[1].regions.length === 1;
  });
  await joining;
  const pages = await Promise.all(load.mock.results.map(({ value }) => value));
  expect(Math.max(...pages.map(({ records }) => records.length / 2))).toBeLessThanOrEqual(LIMITS.readEntries);
  expect(pages.filter(({ claim }) => claim).map(({ records }) => records)).toEqual([[]]);
});

test('a zone that dies while it stores its first entities leaves none of them behind', async () => {
  const cluster = new SimulatedCluster(await loadLua(), {});
  const game = warehouseGame({ regions: [1, 1], crates: CRATES });
  const rows = () => storedRows(storedWorld(cluster.store.keys));
  const first = cluster.addZone(game);
  while (rows().length === 0) await cluster.clock.advance(1);
  first.process.kill();
  expect(rows().length).toBeLessThan(CRATES);
  cluster.addZone(game);
  await cluster.clock.advance(4000);
  expect(runningRegions(cluster).map(({ entities }) => entities.size)).toEqual([CRATES]);
  expect([rows().length, storedWorld(cluster.store.keys).directory.length]).toEqual([CRATES, CRATES]);
});

test('a region whose owner writes faster than a distant successor can read still moves', async () => {
  const schema = defineSchema({
    world: { width: 400, height: 200, regions: [2, 1] },
    interest: { radius: 10 },
    avatar: 'player',
    entities: { player: {}, mob: { n: t.int(0, 1e6).server() }, clock: {} },
    outputs: { ticked: {} },
  });
  const game = defineGame(schema, {
    populate({ bounds, spawn }) {
      for (let i = 0; i <= 2500; i++) spawn(i > 0 ? 'mob' : 'clock', { x: bounds.x + 100, y: 100 });
    },
    entities: { mob: { tick: (self) => void self.n++ }, clock: { tick: (_, ctx) => ctx.output('ticked', {}) } },
  });
  const world = await untimedWorld(game);
  world.cluster.network.faults.storeDelayMs = 50;
  await world.until(world.addZone(), 50);
  const counts = runningRegions(world.cluster).map(({ entities }) =>
    Array.from(entities.indices(), (index) => entities.selfOf(index).n).filter(Boolean),
  );
  expect(counts.map((each) => [each.length, new Set(each).size])).toEqual(Array(2).fill([2500, 1]));
});

test('a region that is handed to a zone which has just begun to stop is run meanwhile', async () => {
  const { world } = await warehouse({ regions: [4, 2], crates: 3000 });
  const { store, clock } = world.cluster;
  const load = store.load.bind(store);
  void world.addZone();
  const handedOver = () => hostedRegions(world.cluster).find((each) => each.handedOver);
  await world.until(() => world.zones[1].regions.length > 0);
  while (!handedOver()) await clock.advance(0.25);
  const { index } = handedOver();
  // The others are slow to load what they get back.
  store.load = (read) => (read.zoneId === world.zones[0].id ? sleep(clock, 500).then(() => load(read)) : load(read));
  void world.zones[1].stop();
  await world.step(2);
  await world.until(() => world.zones.some(({ regions }) => regions.includes(index)), 5);
  expect(world.zones[1].alive).toBe(true);
});

test('timers are filed as their pages come, and not in the first tick', async () => {
  const { world, idsIn } = await warehouse({ crates: 30 });
  const ids = [...idsIn(0), ...idsIn(1)];
  await Promise.all(ids.map((id) => world.send(id, 'remind', { times: 100, afterTicks: 100 })));
  await world.step(25);
  const { start } = Region.prototype;
  const filed = [];
  const spy = vi.spyOn(Region.prototype, 'start').mockImplementation(function (...parameters) {
    filed.push(this.mailboxes.count);
    start.apply(this, parameters);
  });
  await world.addZone();
  spy.mockRestore();
  await world.step(100);
  expect([filed, ids.map((id) => world.get(id).count)]).toEqual([[3000], ids.map(() => 100)]);
});
