import { expect, test } from 'vitest';
import { play } from './recipe-world.ts';

const range = (count) => Array.from({ length: count }, (_, i) => i);
const fullBag = () => new Map(range(120).map((slot) => [slot, { item: 1, wear: 1 }]));

test('a bag: things are swapped, worn and given, and a refund that meets a full bag waits for room', async () => {
  const { world, ann, bob, run } = await play('bag');
  world.set(ann.self.id, { bag: new Map([[3, { item: 7, wear: 9 }]]) });
  await run(ann, 'swap', { from: 3, to: 5 });
  await run(ann, 'use', { slot: 5 });
  await run(ann, 'give', { slot: 5, to: bob.self.id });
  expect([[...ann.self.bag], [...bob.self.bag]]).toEqual([[], [[0, { item: 7, wear: 8 }]]]);

  world.set(ann.self.id, { bag: fullBag() });
  const refused = bob.command('give', { slot: 0, to: ann.self.id }).catch(({ reason }) => reason);
  await world.until(() => world.get(bob.self.id).bag.size === 0);
  world.set(bob.self.id, { bag: fullBag() });
  expect(await world.until(refused)).toBe('no room');
  world.set(bob.self.id, { bag: new Map() });
  await world.step(105);
  expect([...bob.self.bag.values()]).toEqual([{ item: 7, wear: 8 }]);
});

test('a trade window: both see the offers, a changed one must be accepted again, and an idle trade is undone', async () => {
  const { world, ann, bob, run, logOut } = await play('trade');
  await run(ann, 'open', { other: bob.self.id });
  const cat = await world.connect();
  await world.step(3);
  expect(await run(cat, 'open', { other: bob.self.id })).toBe('they are busy');
  await run(ann, 'offer', { gems: 2 });
  await run(bob, 'offer', { gold: 30 });
  await world.until(() => [...ann.watched][0]?.revision === 2);
  expect([...ann.watched][0].sides.get(bob.self.id)).toEqual({ gold: 30, gems: 0, accepts: false });
  expect(await run(ann, 'accept', { revision: 1 })).toBe('the offer has changed');
  for (const client of [ann, bob]) await run(client, 'accept', { revision: 2 });
  await world.step(10);
  expect([ann.self, bob.self, [...bob.watched]]).toMatchObject([{ gold: 130, gems: 1 }, { gold: 70, gems: 5 }, []]);

  await run(bob, 'open', { other: ann.self.id });
  await run(bob, 'offer', { gems: 5 });
  await logOut(bob);
  await world.step(1210);
  const back = await world.connect({ player: 'bob' });
  await world.step(130);
  expect([back.self.gems, world.cluster.store.keys.hashes.get('keyed')?.size ?? 0, await world.deadLetters()]).toEqual([
    5,
    0,
    [],
  ]);
});

test("a party: members see each other's health at any distance, and only while they are in it", async () => {
  const { world, ann, bob, run, logOut } = await play('party');
  for (const client of [ann, bob]) await run(client, 'join', { name: 'crypt' });
  world.set(bob.self.id, { x: 500, y: 500, hp: 40 });
  await world.until(() => ann.watched.get(bob.self.id)?.hp === 40, 20);
  await logOut(bob);
  const cat = await world.connect();
  await run(cat, 'join', { name: 'crypt' });
  await run(ann, 'leave');
  const back = await world.connect({ player: 'bob' });
  await world.step(15);
  expect([ann, back, cat].map(({ watched }) => [...watched].map(({ id }) => id))).toEqual([
    [],
    [cat.self.id],
    [bob.self.id],
  ]);
});

test("a party's refusal does not undo a later join", async () => {
  const { world, ann, run } = await play('party');
  world.set({ kind: 'party', key: 'full' }, { members: new Map(range(5).map((i) => [i + 1, true])) });
  await Promise.all([run(ann, 'join', { name: 'full' }), run(ann, 'leave'), run(ann, 'join', { name: 'open' })]);
  expect(ann.self.party).toBe('open');
});

test('a guild: a bank, chat, an expulsion, and a name that is taken again with a payment on its way', async () => {
  const { world, ann, bob, run } = await play('guild');
  const heard = [];
  bob.onEvent('said', ({ player, text }) => heard.push(`${player}: ${text}`));
  for (const client of [ann, bob]) await run(client, 'join', { name: 'Owls' });
  expect([await run(bob, 'donate', { gold: 30 }), await run(bob, 'withdraw', { gold: 1 })]).toEqual([
    { total: 30 },
    'not an officer',
  ]);
  await run(ann, 'say', { text: 'thanks' });
  expect([await run(ann, 'disband'), await run(ann, 'withdraw', { gold: 30 }), ann.self.gold]).toEqual([
    'the bank is not empty',
    undefined,
    130,
  ]);
  await run(ann, 'expel', { player: 'bob' });
  await run(ann, 'say', { text: 'he is gone' });
  expect([heard, [...bob.watched]]).toEqual([['ann: thanks'], []]);

  await run(ann, 'disband');
  await run(bob, 'join', { name: 'Owls' });
  expect([await run(ann, 'donate', { gold: 5 }), ann.self.gold]).toEqual(['not a member', 130]);
  expect(world.get({ kind: 'guild', key: 'Owls' })).toMatchObject({ gold: 0, members: new Map([['bob', 'officer']]) });
});

test('an auction house of 50,000 lots: search, paging, a sale to one of two buyers, and expiry', async () => {
  const { world, ann, bob, run, logOut } = await play('auction');
  const house = { kind: 'house', key: 'main' };
  const pad = (value, digits) => `${value}`.padStart(digits, '0');
  const endsAt = world.tick + 150;
  const lots = range(49_999).map((i) => [
    `${pad(1 + (i % 1000), 4)} ${pad(1 + (i % 97), 10)} old ${i}`,
    { item: 1 + (i % 1000), price: 1 + (i % 97), seller: ann.self.id, endsAt },
  ]);
  world.set(house, { lots: new Map(lots), byEnd: new Map(lots.map(([lot]) => [`${pad(endsAt, 15)} ${lot}`, lot])) });
  world.set(ann.self.id, { items: new Map([[7, 2]]) });
  const { lot } = await run(ann, 'sell', { item: 7, price: 60, ticks: 500 });
  expect([await run(ann, 'sell', { item: 7, price: 1, ticks: 1 }), ann.self.items.get(7)]).toEqual([
    'the house is full',
    1,
  ]);
  await logOut(ann);

  const found = [];
  for (let page; (page = await run(bob, 'search', { item: 7, after: found.at(-1)?.lot })).lots.length > 0;)
    found.push(...page.lots);
  expect(found.map(({ price }) => price)).toEqual(
    [60, ...lots.flatMap(([, { item, price }]) => (item === 7 ? price : []))].sort((a, b) => a - b),
  );
  const cat = await world.connect();
  expect((await Promise.all([bob, cat].map((buyer) => run(buyer, 'buy', { lot, gold: 60 })))).sort()).toEqual([
    'the lot has gone',
    undefined,
  ]);
  expect(bob.self.gold + cat.self.gold).toBe(140);

  await world.step(420);
  const back = await world.connect({ player: 'ann' });
  expect([back.self.gold, [...back.self.items.values()].reduce((sum, count) => sum + count)]).toEqual([160, 50_000]);
  expect([world.get(house).lots.size, await world.deadLetters()]).toEqual([0, []]);
});

test('names: one of two gets it, however it is spelt, and a rename frees it', async () => {
  const { world, ann, bob, run } = await play('names');
  const outcomes = await Promise.all([run(ann, 'rename', { name: 'Zoë' }), run(bob, 'rename', { name: 'ZOE\u0308 ' })]);
  const [winner, loser] = outcomes[0] ? [bob, ann] : [ann, bob];
  expect([outcomes.sort(), loser.self.name, await run(loser, 'find', { name: 'zoë' })]).toEqual([
    ['taken', undefined],
    '',
    { owner: winner.self.id },
  ]);
  await run(winner, 'rename', { name: 'zoË' });
  expect(await run(loser, 'rename', { name: 'Zoë' })).toBe('taken');
  await run(winner, 'rename', { name: 'Max' });
  await world.step(5);
  expect([
    await run(loser, 'rename', { name: 'Zoë' }),
    loser.self.name,
    await run(loser, 'rename', { name: ' ' }),
  ]).toEqual([undefined, 'Zoë', 'missing']);
});

test('friends: presence needs both, and follows logins', async () => {
  const { world, ann, bob, run, logOut } = await play('friends');
  const seen = [];
  ann.watched.on('enter', ({ status }) => seen.push(`online: ${status}`));
  ann.watched.on('leave', (_, reason) => seen.push(reason));
  await run(ann, 'befriend', { player: 'bob' });
  await run(bob, 'status', { status: 'fishing' });
  await world.step(10);
  expect(seen).toEqual([]);
  await run(bob, 'befriend', { player: 'ann' });
  await logOut(bob);
  const back = await world.connect({ player: 'bob' });
  await world.step(15);
  await run(back, 'unfriend', { player: 'ann' });
  await world.step(5);
  expect(seen).toEqual(['online: fishing', 'offline', 'online: fishing', 'refused']);
});

test('mail: a whisper needs its reader online, and a letter does not', async () => {
  const { world, ann, bob, run, logOut } = await play('mail');
  const heard = [];
  bob.onEvent('whispered', (whisper) => heard.push(whisper));
  await run(ann, 'whisper', { to: 'bob', text: 'psst' });
  world.set(bob.self.id, { letters: new Map(range(99).map((i) => [1000 + i, { from: '', text: '', gold: 0 }])) });
  await logOut(bob);
  const post = (to) => run(ann, 'post', { to, text: 'for you', gold: 10 });
  expect([heard, await run(ann, 'whisper', { to: 'bob', text: '?' })]).toEqual([
    [{ from: 'ann', text: 'psst' }],
    'offline',
  ]);
  expect([await post('bob'), await post('bob'), await post('nobody'), ann.self.gold]).toEqual([
    undefined,
    'their postbox is full',
    'missing',
    90,
  ]);
  const back = await world.connect({ player: 'bob' });
  expect(back.self.letters.get(1)).toEqual({ from: 'ann', text: 'for you', gold: 10 });
  expect([await run(back, 'take', { number: 1 }), await run(back, 'take', { number: 1 }), back.self.gold]).toEqual([
    undefined,
    'no such letter',
    110,
  ]);
});

test('a hot thing: gifts go to boxes in both zones, and add up in the fund', async () => {
  const { world, ann, bob, run } = await play('spread');
  await Promise.all(range(60).flatMap(() => [ann, bob].map((client) => run(client, 'donate', { gold: 1 }))));
  await world.until(() => ann.watched.get({ kind: 'fund', key: 'war' }).gold === 120, 40);
  for (const zone of world.zones) expect(await zone.metric('shardless_awake_keys')).toBeGreaterThan(3);
});
