import { expect, test, vi } from 'vitest';
import { bank, EAST, WEST } from './fixtures.ts';

/** Drops a zone's next replies to gateways, and returns a list that gets them. */
function loseNextAnswer(zone) {
  const { links } = zone.member.service.parts;
  const lost = [];
  const spy = vi.spyOn(links, 'reply').mockImplementation((replies) => {
    if (lost.push(...replies) > 0) spy.mockRestore();
  });
  return lost;
}

test('a command that misses a travelling avatar is not taken for a repeat when the next one lands', async () => {
  const { world, player, send, settle, zoneOf, owners, ledger } = await bank();
  const client = await player('a', WEST);
  const target = zoneOf(1);
  target.cutOff('store');
  const fourth = send(client, 'teleport', EAST);
  await world.until(() => owners(client.self.id).length === 0);
  const fifth = send(client, 'pay', { to: null, amount: 1 });
  await world.step(3);
  expect([owners(client.self.id), ledger('a')]).toEqual([[], [fourth.n]]);
  target.reconnect();
  await world.until(() => owners(client.self.id).length === 1);
  const sixth = send(client, 'pay', { to: null, amount: 1 });
  expect(await settle(fourth, fifth, sixth)).toEqual(['done', 'done', 'done']);
  expect(ledger('a')).toEqual([fourth.n, fifth.n, sixth.n]);
});

test('a command that a zone never saw goes up again with the next one', async () => {
  const { world, player, send, settle, zoneOf, ledger } = await bank();
  const client = await player('a', WEST, { gateway: 0 });
  const link = zoneOf(0).member.service.parts.links.links.get('gateway-0');
  const missed = [];
  const spy = vi.spyOn(link, 'takeUplinks').mockImplementation(() => {
    missed.push(...link.uplinks.splice(0).flatMap(({ commands }) => commands));
  });
  const fifth = send(client, 'drop', { amount: 1 });
  await world.until(() => missed.length > 0);
  spy.mockRestore();
  const sixth = send(client, 'drop', { amount: 1 });
  expect(await settle(fifth, sixth)).toEqual(['done', 'done']);
  expect(ledger('a')).toEqual([fifth.n, sixth.n]);
});

test('a repeat that is answered just before its zone crashes is in the store, once', async () => {
  const { world, player, send, settle, stepAudited, zoneOf, ledger } = await bank();
  const client = await player('a', WEST);
  const lost = loseNextAnswer(zoneOf(0));
  const command = send(client, 'drop', { amount: 7 });
  expect([await settle(command), lost.length]).toEqual([['done'], 1]);
  zoneOf(0).kill();
  await stepAudited(60);
  expect([ledger('a'), client.self.gold, client.tick]).toEqual([[command.n], 93, world.tick]);
});

test('a repeat is not answered from memory while its commit is not stored', async () => {
  const { world, player, send, settle, zoneOf, ledger } = await bank();
  const client = await player('a', WEST);
  const zone = zoneOf(0);
  zone.cutOff('store');
  const command = send(client, 'drop', { amount: 7 });
  await world.step(25);
  expect([client.self.gold, command.outcome, ledger('a')]).toEqual([93, 'pending', []]);
  zone.kill();
  expect(await settle(command)).toEqual(['done']);
  expect([ledger('a'), client.self.gold]).toEqual([[command.n], 93]);
});

test.each(['lives', 'crashes'])('a rejection whose answer is lost stands, when its zone %s', async (fate) => {
  const { world, player, send, settle, zoneOf, ledger } = await bank();
  const [client, friend] = [await player('a', WEST), await player('b', EAST)];
  const lost = loseNextAnswer(zoneOf(0));
  const command = send(client, 'drop', { amount: 150 });
  await world.until(() => lost.length > 0);
  // Run a second time, the command would now succeed.
  await settle(send(friend, 'pay', { to: client.self.id, amount: 100 }));
  await world.until(() => client.self.gold === 200);
  expect(command.outcome).toBe('pending');
  if (fate === 'crashes') zoneOf(0).kill();
  expect(await settle(command)).toEqual(['rejected']);
  expect([ledger('a'), client.self.gold]).toEqual([[], 200]);
});
