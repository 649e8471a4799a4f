import { expect, test } from 'vitest';
import play from '../../examples/demo/bot/main.ts';
import { mateOf } from '../../examples/demo/play.ts';
import { dropLoot } from '../../examples/demo/rules/loot.ts';
import { bearing, CAMP, distance, obstacleAt } from '../../examples/demo/terrain.ts';
import { seededRandom } from '../../lib/runtime/random.ts';
import { camp, inView } from './demo-world.ts';

/** Puts the shooter beside its target, and fires. */
async function shoot(world, shooter, target) {
  world.set(shooter.self.id, { x: target.x - 1, y: target.y });
  await world.step(7);
  return shooter.run('shoot', { angle: bearing(shooter.self, shooter.entities.get(target.id)) });
}

test("a party shares a crypt and sees its members' health, and another party gets its own", async () => {
  const { world, players, invite } = await camp('Ann', 'Bob', 'Cat');
  const [ann, bob, cat] = players;
  await invite(ann, bob, 'party');
  expect(await invite(cat, bob, 'party')).toBe('Bob is in a party already');
  await ann.run('enterCrypt');
  world.set(ann.self.id, { hp: 30 });
  await world.step(5);
  expect(mateOf(bob, ann.self.id)).toMatchObject({ inCrypt: true, hp: expect.closeTo(30, -1) });
  expect(mateOf(cat, ann.self.id)).toBeUndefined();

  for (const each of [bob, cat]) await each.run('enterCrypt');
  expect(players.map((each) => inView(each, 'player').length)).toEqual([2, 2, 1]);
  expect(await shoot(world, ann, { ...bob.self })).toEqual({ hit: null });

  world.set(bob.self.id, { x: 30, y: 35 });
  await world.until(() => inView(bob, 'lich').length > 0);
  const [lich] = inView(bob, 'lich');
  world.set(lich.id, { hp: 1 });
  await shoot(world, ann, lich);
  world.set(ann.self.id, (({ x, y }) => ({ x, y }))(inView(ann, 'drop').find(({ item }) => item === 'bow')));
  await world.until(() => ann.self.bag.has('bow'));

  await ann.run('leaveParty');
  expect([ann.space.name, bob.space.name, mateOf(bob, ann.self.id)]).toEqual(['world', 'crypt', undefined]);
});

test('nobody dies in the camp, and a death outside names its cause and leaves half the gold', async () => {
  const { world, players } = await camp('Ann', 'Bob');
  const [ann, bob] = players;
  for (const [x, hp] of [
    [205, true],
    [220, false],
  ]) {
    world.set(bob.self.id, { x, y: 200 });
    await world.step(7);
    world.set(bob.self.id, { hp: 1 });
    await shoot(world, ann, { ...bob.self });
    expect(bob.self.hp > 0).toBe(hp);
  }
  expect(bob.self).toMatchObject({ gold: 10, death: { by: 'Ann', lost: 10 } });
  expect(await bob.run('drink')).toBe('you are dead');
  expect(ann.self.gold).toBe(30);
  await world.until(() => distance(bob.self, CAMP) < CAMP.radius);
  expect(bob.self.hp).toBe(100);
});

test('the dragon is seen from afar, and all hear of its death', async () => {
  const { world, players } = await camp('Ann', 'Bob');
  const [ann, bob] = players;
  world.set(bob.self.id, { x: 80, y: 80 });
  await world.step(10);
  const [dragon, ...more] = inView(bob, 'dragon');
  expect([distance(bob.self, dragon) > 200, more]).toEqual([true, []]);
  world.set(dragon.id, { hp: 1 });
  await shoot(world, ann, { id: dragon.id, x: dragon.x - 2, y: dragon.y });
  expect([bob.heard, inView(bob, 'dragon')]).toEqual([['The dragon has been slain. It will be back.'], []]);
  expect(inView(ann, 'drop').length + (ann.self.bag.get('scale') ?? 0)).toBe(3);
});

test('loot that falls on a rock lands where a player can stand', () => {
  const rock = obstacleAt(226, 215.6);
  const spots = [];
  dropLoot(rock, [{ ware: 'scale', count: 3 }], { spawn: (_kind, spot) => spots.push(spot), send() {} });
  expect(spots.map((spot) => distance(spot, rock) > rock.radius)).toEqual([true, true, true]);
});

test('a bot trades with a visitor, joins their guild and party, and follows them into the crypt', async () => {
  const { world, players, logIn } = await camp('Ann');
  const [ann] = players;
  const [bot, errors] = [await logIn('bot', ''), []];
  play(bot, { index: 2, random: seededRandom(1), fail: (error) => errors.push(error) });
  await world.until(() => bot.self.name !== '');
  await ann.run('foundGuild', { name: 'Owls' });
  for (const what of ['party', 'guild', 'trade']) await ann.run('invite', { to: bot.self.id, what });
  await world.until(() => ann.self.trade !== '' && bot.self.guild === 'Owls');

  const trade = () => ann.watched.get({ kind: 'trade', key: ann.self.trade });
  await ann.run('offer', { ware: 'potion', count: 1 });
  await world.until(() => trade().sides.get(bot.self.id).accepts);
  await ann.run('acceptTrade', { revision: trade().revision });
  expect(ann.self.gold + 8 * ann.self.bag.get('pelt') + 15 * ann.self.bag.get('potion')).toBe(58);
  expect(ann.self.gold).toBeGreaterThan(20);

  await ann.run('enterCrypt');
  await world.until(() => ann.entities.has(bot.self.id));
  expect([bot.space, errors]).toEqual([ann.space, []]);
});
