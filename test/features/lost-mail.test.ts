import { expect, test, vi } from 'vitest';
import { LIMITS } from '../../lib/store/store.ts';
import { numbers, range, stage } from './stage.ts';

test('a purchase that was accepted is delivered, though the mailbox has filled up since', async () => {
  const { world, got, zoneOf, logOut } = await stage({ graceSeconds: 0 });
  const ann = await world.connect({ player: 'ann' });
  await ann.close();
  await world.step(8);
  // The letter waits in the inbox while the avatar is put away, and its mailbox fills.
  const reads = vi.spyOn(world.cluster.store, 'readInbox').mockResolvedValue([]);
  expect(await world.send({ player: 'ann' }, 'note', { n: 7777 }, { key: 'order' })).toBe(true);
  await logOut(ann);
  await Promise.all(range(0, LIMITS.mailboxEntries).map((n) => world.send({ player: 'ann' }, 'note', { n })));
  await expect(world.send({ player: 'ann' }, 'note', { n: 8888 }, { key: 'later' })).rejects.toThrow(/"ann".* is full/);
  reads.mockRestore();
  await world.step(40);

  await world.connect({ player: 'ann' });
  await world.step(5);
  expect(await world.send({ player: 'ann' }, 'note', { n: 8888 }, { key: 'later' })).toBe(true);
  await world.step(5);
  expect([numbers(got).slice(LIMITS.mailboxEntries), await world.deadLetters()]).toEqual([[7777, 8888], []]);
  expect(await zoneOf(0).metric('shardless_returned_messages_total')).toBe(0);
});

test('messages to an entity whose row was damaged on its way become dead letters, and the region comes to rest', async () => {
  const { world, npc, as, zoneOf } = await stage();
  const [traveller, sender] = [npc(50), npc(60)];
  await world.step(5);
  zoneOf(1).pause();
  await as(traveller, (self) => void (self.x = 350));
  await world.step(2);
  const { lists } = world.cluster.store.keys;
  lists.get('inbox:1')[0] = 'E{"id":';
  zoneOf(1).resume();
  await world.send(traveller, 'note', { n: 1 });
  await as(sender, (_, ctx) => ctx.send(traveller, 'note', { n: 2 }));
  await world.step(30);
  expect(await world.deadLetters()).toMatchObject([
    { name: '(damaged)' },
    { from: null, to: traveller, payload: { n: 1 }, reason: 'damaged' },
    { from: sender, to: traveller, payload: { n: 2 }, reason: 'damaged' },
  ]);
  expect(lists.has('inbox:1')).toBe(false);
});

test('a player whose stored avatar is damaged is told so, and their mail becomes dead letters', async () => {
  const { world, logOut } = await stage({ graceSeconds: 0 });
  await logOut(await world.connect({ player: 'ann' }));
  await world.send({ player: 'ann' }, 'note', { n: 1 });
  const { hashes, lists } = world.cluster.store.keys;
  hashes.get('avatars').set('"ann"', '0 {"v":1}');
  await expect(world.connect({ player: 'ann' })).rejects.toThrow('the stored avatar is damaged');
  await world.step(5);
  expect(await world.deadLetters()).toMatchObject([
    { payload: { text: '{"v":1}' } },
    { name: 'note', reason: 'damaged' },
  ]);
  expect(lists.has('inbox:0')).toBe(false);
});

test('a message catches an entity that teleports between two regions in every tick, on a slow store', async () => {
  const { world, npc, scripts, got } = await stage();
  const id = npc(50);
  scripts.set(id, (self) => void (self.x = 400 - self.x));
  await world.step(5);
  world.cluster.network.faults.storeDelayMs = 60;
  for (const n of range(0, 40)) await world.send(id, 'note', { n });
  await world.step(100);
  expect([got.length, await world.deadLetters()]).toEqual([40, []]);
});
