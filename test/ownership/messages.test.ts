import { expect, test } from 'vitest';
import { storedWorld } from '../support/stored-world.ts';
import { bank, EAST, WEST } from './fixtures.ts';

const FULL = 1e9;

async function withFullPurse() {
  const stage = await bank({ failOnRuleError: false, graceSeconds: 0 });
  const rich = await stage.player('rich', EAST);
  const payer = await stage.player('payer', WEST);
  stage.world.set(rich.self.id, { gold: FULL });
  await stage.world.step(20);
  return { ...stage, rich, payer };
}

test('a credit that overflows its target is returned', async () => {
  const { world, rich, payer, send, settle, audit } = await withFullPurse();
  const { gold } = audit();
  await settle(send(payer, 'pay', { to: rich.self.id, amount: 5 }));
  expect(payer.self.gold).toBe(95);
  await world.step(20);
  expect([payer.self.gold, rich.self.gold, audit().gold]).toEqual([100, FULL, gold]);
});

test('it is held for a sender who has logged out', async () => {
  const { world, cluster, rich, payer, send, settle, audit, zoneOf } = await withFullPurse();
  const { gold } = audit();
  const target = zoneOf(1);
  target.pause();
  await settle(send(payer, 'pay', { to: rich.self.id, amount: 5 }));
  await payer.close();
  await world.until(() => storedWorld(cluster.store.keys).avatars.has('payer'));
  target.resume();
  await world.until(() => storedWorld(cluster.store.keys).mailboxes.has('payer'), 20);
  expect(audit().gold).toBe(gold);
  const again = await world.connect({ player: 'payer' });
  await world.step(20);
  expect([again.self.gold, audit().gold, await world.deadLetters()]).toEqual([100, gold, []]);
});

test.each([
  ['its own', EAST],
  ['another', WEST],
])('it is a dead letter when its sender in %s region has despawned', async (_, at) => {
  const { world, rich, send, settle, audit } = await withFullPurse();
  const { gold } = audit();
  const loot = world.spawn('loot', { ...at, gold: 9 });
  await world.step(3);
  await settle(send(rich, 'grab', { loot }));
  await world.step(20);
  expect(await world.deadLetters()).toMatchObject([{ name: 'credit', payload: { amount: 9 }, from: loot }]);
  expect([world.get(loot), rich.self.gold, audit().gold]).toEqual([undefined, FULL, gold + 9]);
});

test.each([
  ["the item's", 0, 20],
  ["the item's", 0, 60],
  ["the other player's", 1, 20],
  ["the other player's", 1, 60],
])('one of two grabs wins while %s zone (%i) stalls for %i ticks', async (_, region, ticks) => {
  const { world, player, send, settle, stepAudited, zoneOf } = await bank();
  const clients = [await player('a', WEST), await player('b', EAST)];
  await settle(send(clients[0], 'drop', { amount: 10 }));
  await world.step(2);
  const loot = [...clients[1].entities.values()].find(({ kind }) => kind === 'loot').id;
  const grabs = clients.map((client) => send(client, 'grab', { loot }));
  const zone = zoneOf(region);
  await world.step();
  zone.pause();
  await stepAudited(ticks);
  zone.resume();
  expect(await settle(...grabs)).toEqual(['done', 'done']);
  await stepAudited(20);
  expect([clients[0].self.gold - 90, clients[1].self.gold - 100].sort()).toEqual([0, 10]);
  expect(clients.map((client) => client.entities.has(loot))).toEqual([false, false]);
});
