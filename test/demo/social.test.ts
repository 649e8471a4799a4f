import { expect, test } from 'vitest';
import { HOUSE } from '../../examples/demo/schema.ts';
import { camp } from './demo-world.ts';

test('a name has one owner, however it is spelt, and is chosen once', async () => {
  const { world, logIn } = await camp('Straße');
  const [ann, bob] = [await logIn('ann', 'STRASSE'), await logIn('bob', '')];
  expect(ann.self.name).toBe('');
  for (const name of [' straße ', 'Ｓｔｒａｓｓｅ', 'Stra\u200dße', 'Straße\u3164'])
    expect(await ann.run('chooseName', { name })).toBe('that name is taken');
  for (const name of ['', '\u3164', '<b>', 'a\u202eb', 'x'.repeat(21)])
    expect(await ann.run('chooseName', { name })).toMatch(/^a name m|the most is 20$/);
  expect(await ann.run('sell', { item: 'pelt', price: 1 })).toBe('choose a name first');

  const name = '𠮷'.repeat(20);
  await world.until(Promise.allSettled([ann, bob].map((each) => each.command('chooseName', { name }))));
  expect([ann.self.name, bob.self.name].sort()).toEqual(['', name]);
  expect(await (ann.self.name ? ann : bob).run('chooseName', { name: 'Other' })).toBe('you have chosen a name already');
});

test('a line of 200 characters arrives whole in any script, and a longer one is refused', async () => {
  const [ann, bob] = (await camp('Ann', 'Bob')).players;
  await ann.run('foundGuild', { name: 'Owls' });
  for (const command of ['say', 'guildSay']) {
    for (const letter of 'aж語🐺') await ann.run(command, { text: letter.repeat(200) });
    expect(await ann.run(command, { text: 'ж'.repeat(201) })).toBe('that has 201 characters, and the most is 200');
  }
  const lines = [...'aж語🐺'].map((letter) => letter.repeat(200));
  expect([ann.heard, bob.heard]).toEqual([[...lines, ...lines], lines]);
});

test('an invitation must be made to be accepted, is never replaced, and lapses', async () => {
  const { world, players } = await camp('Ann', 'Bob', 'Cat');
  const [ann, bob, cat] = players;
  const answer = (host, yes = true) => bob.run('answer', { from: host.self.id, what: 'party', yes });
  expect(await answer(ann)).toBe('that invitation has lapsed');
  await ann.run('invite', { to: bob.self.id, what: 'party' });
  expect(await cat.run('invite', { to: bob.self.id, what: 'party' })).toBe('Bob has an invitation to answer first');
  expect(await answer(cat)).toBe('that invitation has lapsed');
  await answer(ann, false);
  expect(ann.heard).toEqual(['Bob has declined.']);
  await cat.run('invite', { to: bob.self.id, what: 'party' });
  world.set(bob.self.id, { invitations: new Map([['party', { ...bob.self.invitations.get('party'), endsAt: 0 }]]) });
  await world.step(2);
  expect(await answer(cat)).toBe('that invitation has lapsed');
});

test.each(['party', 'trade'])('two who invite each other to a %s are in the same one', async (what) => {
  const [ann, bob] = (await camp('Ann', 'Bob')).players;
  await ann.run('invite', { to: bob.self.id, what });
  await bob.run('invite', { to: ann.self.id, what });
  expect(ann.self[what]).not.toBe('');
  expect([bob.self[what], ann.self.invitations.size, bob.self.invitations.size]).toEqual([ann.self[what], 0, 0]);
});

test('a trade swaps what both have seen, and gives everything back if one logs out', async () => {
  const { players, invite, logIn } = await camp('Ann', 'Bob');
  const [ann, bob] = players;
  await invite(ann, bob, 'trade');
  await ann.run('offer', { ware: 'pelt', count: 1 });
  await bob.run('acceptTrade', { revision: 1 });
  expect(await bob.run('offer', { ware: 'gold', count: 21 })).toBe('not enough gold');
  for (const count of [3, 4]) await bob.run('offer', { ware: 'gold', count });
  expect(await ann.run('acceptTrade', { revision: 2 })).toBe('the offer has changed');
  await ann.run('acceptTrade', { revision: 3 });
  expect(ann.goods()).toEqual({ gold: 20, potion: 2 });
  await bob.run('acceptTrade', { revision: 3 });
  const after = [
    { gold: 27, potion: 2 },
    { gold: 13, potion: 2, pelt: 2 },
  ];
  expect([ann.goods(), bob.goods()]).toEqual(after);

  await invite(bob, ann, 'trade');
  for (const each of players) await each.run('offer', { ware: 'potion', count: 2 });
  await bob.logOut();
  const back = await logIn('Bob');
  expect([ann.goods(), back.goods(), ann.self.trade, back.self.trade]).toEqual([...after, '', '']);
});

test('of two who accept a trade, the second is refused, and the first trade goes on', async () => {
  const [ann, ...guests] = (await camp('Ann', 'Bob', 'Cat')).players;
  const outcomes = [];
  for (const guest of guests) await ann.run('invite', { to: guest.self.id, what: 'trade' });
  for (const guest of guests) outcomes.push(await guest.run('answer', { from: ann.self.id, what: 'trade', yes: true }));
  expect(outcomes).toEqual([undefined, 'Ann is in a trade already']);
  expect([ann.heard, ann.self.trade, guests[1].self.trade]).toEqual([[], guests[0].self.trade, '']);
});

test('a guild has one name, a bank for its officers, and a chat for its members alone', async () => {
  const { players, invite, logIn } = await camp('Ann', 'Bob', 'Cat');
  const [ann, bob, cat] = players;
  const gold = (count) => ({ ware: 'gold', count });
  await ann.run('foundGuild', { name: 'Owls' });
  expect(await cat.run('foundGuild', { name: 'OWLS' })).toBe('there is a guild of that name already');
  for (const guest of [bob, cat]) await invite(ann, guest, 'guild');
  await bob.run('deposit', gold(15));
  expect(await bob.run('withdraw', gold(1))).toBe('only an officer may do that');
  expect(await bob.run('dismiss', { member: cat.self.id })).toBe('only an officer may do that');
  expect(await ann.run('withdraw', gold(16))).toBe('the bank has not enough gold');
  await ann.run('withdraw', gold(5));

  await cat.logOut();
  await ann.run('dismiss', { member: cat.self.id });
  const outsider = await logIn('Cat');
  await bob.run('guildSay', { text: 'secret' });
  expect([ann.heard, outsider.heard, outsider.self.guild, [...outsider.watched]]).toEqual([['secret'], [], '', []]);

  await ann.run('dismiss', { member: ann.self.id });
  expect(await bob.run('dismiss', { member: bob.self.id })).toBe('empty the bank first');
  await bob.run('withdraw', gold(10));
  await bob.run('dismiss', { member: bob.self.id });
  await outsider.run('foundGuild', { name: 'owls' });
  expect([ann.self.gold, bob.self.gold, outsider.self.guild]).toEqual([25, 15, 'owls']);
});

test('a lot goes to one of two buyers, pays a seller who is away, and comes back if nobody wants it', async () => {
  const { world, players, logIn } = await camp('Ann', 'Bob', 'Cat');
  const [ann, bob, cat] = players;
  await ann.run('sell', { item: 'pelt', price: 7 });
  await ann.run('sell', { item: 'potion', price: 900 });
  await ann.logOut();
  expect(await bob.run('buy', { lot: 1, price: 6 })).toBe('that is not its price');
  expect(await bob.run('unlist', { lot: 1 })).toBe('that lot has gone');
  await world.until(Promise.allSettled([bob, cat].map((each) => each.command('buy', { lot: 1, price: 7 }))));
  expect([bob, cat].map(({ self }) => `${self.gold} ${self.bag.get('pelt')}`).sort()).toEqual(['13 2', '20 1']);

  await bob.run('browse', { isOpen: true });
  world.set(HOUSE, { lots: new Map([[2, { ...bob.watched.get(HOUSE).lots.get(2), endsAt: 0 }]]) });
  await world.until(() => bob.watched.get(HOUSE).lots.size === 0);
  expect((await logIn('Ann')).goods()).toEqual({ gold: 27, potion: 2 });
});
