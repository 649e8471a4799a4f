import { expect, test, vi } from 'vitest';
import { storedRows, storedWorld } from '../support/stored-world.ts';
import { stage } from '../zone/fixtures.ts';
import { bank, EAST, WEST } from './fixtures.ts';

test.each([
  ['lostRequests', 1],
  ['lostReplies', 2],
])('with %s, a commit is retried unchanged and applied once, before the next', async (fault, arrivals) => {
  const { world, cluster, player, send, settle, stepAudited, ledger, hosted } = await bank({ zones: 2 });
  const [payer, payee] = [await player('a', WEST), await player('b', EAST)];
  await world.step(20);
  const { courier } = hosted(0);
  const number = courier.sequence + 1;
  const commit = vi.spyOn(cluster.store, 'commit');

  cluster.network.faults[fault] = 1;
  const first = send(payer, 'pay', { to: payee.self.id, amount: 1 });
  await world.until(() => courier.sequence === number);
  cluster.network.faults[fault] = 0;
  const second = send(payer, 'pay', { to: payee.self.id, amount: 2 });
  await stepAudited(30);
  expect(await settle(first, second)).toEqual(['done', 'done']);

  const seen = commit.mock.calls.map(([each]) => each).filter(({ region }) => region === 0);
  expect(seen.slice(0, arrivals + 1).map(({ sequence }) => sequence)).toEqual([
    ...Array(arrivals).fill(number),
    number + 1,
  ]);
  expect(seen.slice(0, arrivals).map(({ posts }) => posts.length)).toEqual(Array(arrivals).fill(1));
  expect([ledger('a'), payer.self.gold, payee.self.gold]).toEqual([[first.n, second.n], 97, 103]);
});

test.each([
  ['reaches the store', 'lostReplies', 10_000],
  ['does not', 'lostRequests', 0],
])('a commit of 10,000 entities that %s before a crash is whole or absent', async (_, fault, expected) => {
  const { world, cluster, hosted, zoneOf, audit } = await bank({ zones: 1, gateways: 1 });
  const count = () => hosted(0).region.entities.size;
  const before = count();
  for (let i = 0; i < 10_000; i++) world.spawn('loot', { x: 5, y: 5, gold: 0 });
  cluster.network.faults[fault] = 1;
  await world.step();
  expect(hosted(0).region.outbox.size).toBe(0);
  zoneOf(0).kill();
  cluster.network.faults[fault] = 0;
  await world.addZone();
  expect([count() - before, audit().faults]).toEqual([expected, []]);
});

test.each([NaN, Infinity, -Infinity])('a rule that writes %d changes nothing', async (value) => {
  const { world, once, viewer } = await stage({ zones: 2, failOnRuleError: false });
  const wolf = world.spawn('wolf', { x: 95, y: 95 });
  const { client } = await viewer(105, 105);
  const rules = [
    (self) => (self.x = value),
    (self) => (self.y = value),
    (self) => (self.hp = value),
    (self) => (self.size = value),
    (_, ctx) => ctx.spawn('wolf', { x: value, y: 95 }),
    (self, ctx) => ctx.send(self.id, 'ping', { n: value }),
    (self, ctx) => ctx.send(self.id, 'ping', { n: 1 }, { afterTicks: value }),
    (_, ctx) => ctx.emit('howl', { n: value }, { to: 'nearby' }),
  ];
  for (const rule of rules) await once(wolf, (self, ctx) => void ((self.hidden = true), rule(self, ctx)));
  await world.step(20);
  expect(world.cluster.ruleErrors).toHaveLength(rules.length);
  const unchanged = { x: 95, y: 95, hp: 7, size: 0, hidden: false };
  const wolves = storedRows(storedWorld(world.cluster.store.keys)).filter(({ kind }) => kind === 'wolf');
  expect(wolves.map(({ x, y, fields }) => ({ x, y, ...fields }))).toMatchObject([unchanged]);
  expect(client.entities.get(wolf)).toMatchObject(unchanged);
});
