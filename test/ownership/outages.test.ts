import { expect, test, vi } from 'vitest';
import { storedWorld } from '../support/stored-world.ts';
import { bank, EAST, WEST } from './fixtures.ts';

const HOUR_MS = 3_600_000;

test.each([
  ['its zone', 0],
  ["its handoff's target", 1],
])('an avatar has no twin when %s is paused past its lease, and then stands down', async (_, region) => {
  const { world, player, send, settle, stepAudited, zoneOf, owners, ledger } = await bank();
  const client = await player('a', WEST);
  const zone = zoneOf(region);
  zone.pause();
  const command = send(client, 'teleport', EAST);
  expect(await settle(command)).toEqual(['done']);
  const heir = world.zones.find((each) => each !== zone && each.regions.includes(region));
  expect([heir.alive, zone.regions]).toEqual([true, [region]]);
  zone.resume();
  await stepAudited(20);
  expect(await zone.metric('shardless_region_changes_total', { change: 'lost' })).toBe(1);
  expect([owners(client.self.id), ledger('a')]).toEqual([[1], [command.n]]);
  expect([client.self.x, client.tick]).toEqual([EAST.x, world.tick]);
});

test('a credit whose debit Redis has lost cannot be committed, and no epoch or id repeats', async () => {
  const { world, cluster, player, send, settle, stepAudited, hosted, epochs, zoneOf, audit } = await bank();
  const [payer, payee] = [await player('a', WEST), await player('b', EAST)];
  await world.step(20);
  const payees = hosted(1);
  // It holds the credit back, so that it can try to commit it at the worst moment.
  const held = vi.spyOn(payees, 'commitIfDue').mockImplementation(() => {});
  const kept = cluster.store.dump();
  const lostIds = await cluster.store.reserveIds(100);
  await settle(send(payer, 'pay', { to: payee.self.id, amount: 5 }));
  await world.until(() => payee.self.gold === 105);
  // The payee's next commit is the very one that the older data expects.
  expect(payees.courier.sequence).toBe(storedWorld(kept).regions.get(1).sequence);

  const before = epochs();
  const commit = vi.spyOn(cluster.store, 'commit');
  zoneOf(0).kill();
  cluster.store.restart(kept);
  held.mockRestore();
  for (const later of [0, 20]) payees.commitIfDue(world.tick + later);
  await stepAudited(70);
  expect(commit.mock.calls[0][0].saved[1]).toContain('"gold":105');
  expect(await commit.mock.results[0].value).toBe('stale');
  expect([payer.self.gold, payee.self.gold, audit().entities.get(payee.self.id).fields.gold]).toEqual([100, 100, 100]);
  expect(epochs().map(({ epoch }, region) => epoch > before[region].epoch)).toEqual([true, true, false, false]);
  expect(await cluster.store.reserveIds(1)).toBeGreaterThanOrEqual(lostIds + 100);
});

test('a region whose takeover Redis has lost goes back to its old owner, and is seen across its borders', async () => {
  const { world, cluster, player, send, settle, stepAudited, zoneOf } = await bank();
  const [west, east] = [await player('a', WEST), await player('b', EAST)];
  const old = zoneOf(0);
  old.pause();
  await world.step(2);
  const kept = cluster.store.dump();
  await world.until(() => world.zones.some((zone) => zone !== old && zone.regions.includes(0)));
  await world.step(5);
  cluster.store.restart(kept);
  old.resume();
  await stepAudited(100);
  expect(await settle(send(west, 'teleport', { x: 55, y: 12 }))).toEqual(['done']);
  await world.step(3);
  expect([old.regions, east.entities.get(west.self.id)]).toMatchObject([[0], { x: 55, y: 12 }]);
});

test.each([
  ['paused', (redis) => redis.pause(), (redis) => redis.resume()],
  ['unreachable', (redis) => redis.cutOff(['store', 'bus']), (redis) => redis.cut.clear()],
])('nothing changes hands or rolls back when Redis is %s for 10 s', async (_, begin, end) => {
  const { world, cluster, player, send, settle, stepAudited, epochs, ledger, owners } = await bank();
  const client = await player('a', WEST);
  const before = epochs();
  const seen = [];
  client.on('snapshot', () => seen.push(client.self.x));
  begin(cluster.redis);
  const commands = [send(client, 'drop', { amount: 3 }), send(client, 'walk', EAST)];
  await world.step(200);
  expect(commands.map(({ outcome }) => outcome)).toEqual(['pending', 'pending']);
  expect(client.self.x).toBeCloseTo(EAST.x, 0);
  end(cluster.redis);
  expect(await settle(...commands)).toEqual(['done', 'done']);
  await stepAudited(50);
  expect([epochs(), owners(client.self.id), client.self.gold]).toEqual([before, [1], 97]);
  expect(ledger('a')).toEqual(commands.map(({ n }) => n));
  expect(seen.filter((x, i) => x < seen[i - 1] - 0.02)).toEqual([]);
});

test.each([-HOUR_MS, HOUR_MS])("when the store's clock jumps by %i ms, ticks rise and nothing moves", async (jump) => {
  const { world, cluster, player, send, settle, epochs, hosted } = await bank();
  const client = await player('a', WEST);
  const before = epochs();
  const ticks = [client.tick];
  const statuses = [];
  client.on('snapshot', (tick) => ticks.push(tick));
  client.on('status', (status) => statuses.push(status));
  const rules = vi.spyOn(hosted(0).region, 'run');
  cluster.wallOffsetMs += jump;
  await cluster.clock.advance(3000);
  expect(ticks.filter((tick, i) => tick <= ticks[i - 1])).toEqual([]);
  for (const count of [ticks.length - 1, rules.mock.calls.length]) {
    expect(count).toBeGreaterThanOrEqual(55);
    expect(count).toBeLessThanOrEqual(61);
  }
  // A jump back costs the store's clock up to a heartbeat, and the zones take this long to slew to it.
  await cluster.clock.advance(8000);
  expect(await settle(send(client, 'teleport', EAST))).toEqual(['done']);
  expect([epochs(), statuses, client.tick]).toEqual([before, [], world.tick]);
});
