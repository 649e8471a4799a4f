import { expect, test, vi } from 'vitest';
import { hostedRegions, runningRegions } from '../support/regions.ts';
import { storedRows } from '../support/stored-world.ts';
import { warehouse } from './warehouse.ts';

test('an idle world of 256 regions asks no more of the store than one of 4, and visits none', async () => {
  const scriptsRun = async (regions) => {
    const { world } = await warehouse({ regions, zones: 2 });
    const run = vi.spyOn(world.cluster.store.runner.host, 'run');
    await world.step(100);
    expect(world.cluster.zones.flatMap(({ service }) => service.parts.hosting.busy)).toEqual([]);
    return run.mock.calls.map(([, { name }]) => name);
  };
  const [small, large] = [await scriptsRun([2, 2]), await scriptsRun([16, 16])];
  expect(large).not.toContain('commit');
  expect(large.length).toBeLessThanOrEqual(small.length + 4);
});

test('two zones exchange one summary a tick each way, however many regions meet', async () => {
  const { world } = await warehouse({ regions: [8, 8], zones: 2 });
  const channels = [];
  world.cluster.network.faults.delayMs = (channel) => channels.push(channel) * 0;
  await world.step(10);
  expect(channels.sort()).toEqual(world.zones.flatMap(({ id }) => Array(10).fill(`border:${id}`)));
});

test('a region with only timers rests until the tick of the first', async () => {
  const { world, idsIn } = await warehouse();
  const [id] = idsIn(0);
  await world.send(id, 'remind', { times: 500, afterTicks: 200 });
  await world.step(40);
  const run = vi.spyOn(runningRegions(world.cluster)[0], 'run');
  await world.step(150);
  expect(run).not.toHaveBeenCalled();
  await world.step(11);
  expect(world.get(id).count).toBe(500);
});

test('what a call writes does not grow with the timers of its entity', async () => {
  const { world, idsIn, commitsOf, stored } = await warehouse({ crates: 2 });
  const [plain, laden] = idsIn(0);
  await commitsOf(() => world.send(laden, 'remind', { times: 9000, afterTicks: 100_000 }));
  const written = async (id) =>
    (await commitsOf(() => world.send(id, 'bump', {}))).flatMap(({ saved }) => saved).join();
  expect((await written(laden)).length).toBeLessThan(1.5 * (await written(plain)).length);
  expect(storedRows(stored()).find(({ id }) => id === laden).mail).toHaveLength(9000);
});

test('a handler that leaves its entity as it was writes no row', async () => {
  const { world, idsIn, commitsOf, stored } = await warehouse();
  const commits = await commitsOf(() => world.send(idsIn(0)[0], 'look', {}));
  expect(commits.map(({ saved }) => saved)).toEqual([[]]);
  expect([...stored().inboxes.values()].flat()).toEqual([]);
});

test('a message for an idle region comes within a second, though every bell is lost', async () => {
  const { world, idsIn } = await warehouse({ zones: 2 });
  world.cluster.network.faults.lostBells = 1;
  for (const [id] of [idsIn(0), idsIn(1), idsIn(0)]) {
    const { count } = world.get(id);
    await world.send(id, 'bump', {});
    await world.until(() => world.get(id).count === count + 1, 20);
    await world.step(43);
    expect(world.get(id).count).toBe(count + 1);
  }
});

test('a paused zone stands down from an idle region that was taken, without a commit', async () => {
  const { world, idsIn, zoneOf, commitsOf } = await warehouse({ zones: 2 });
  const [paused, other] = [zoneOf(0), zoneOf(1)];
  paused.pause();
  await world.until(() => other.regions.length === 2);
  await world.send(idsIn(0)[0], 'bump', {});
  await world.step(25);
  const { epoch } = hostedRegions(world.cluster).find(({ courier }) => courier.access.zoneId === paused.id).courier;
  const commits = await commitsOf(async () => {
    paused.resume();
    await world.step(3);
    expect(await paused.metric('shardless_region_changes_total', { change: 'lost' })).toBe(1);
  });
  expect(commits.filter((commit) => commit.region === 0 && commit.epoch === epoch)).toEqual([]);
  expect(world.get(idsIn(0)[0]).count).toBe(1);
});

test.each([0, 1, 30])('an idle region finds out that Redis lost its last commit, %i ticks after it', async (ticks) => {
  const { world, idsIn, stored } = await warehouse();
  const { store } = world.cluster;
  const [id] = idsIn(0);
  const before = store.dump();
  await world.send(id, 'bump', {});
  await world.until(() => stored().logs.has('output:bumped'));
  await world.step(ticks);
  store.restart(before);
  await world.step(20);
  expect(world.get(id).count).toBe(0);
  expect(await world.zones[0].metric('shardless_region_changes_total', { change: 'lost' })).toBe(1);
});
