import { expect, test } from 'vitest';
import { play } from './recipe-world.ts';

test.each([0, 1, 2, 3])(
  "a party's dungeon pays its bounty once, though its zone dies %i ticks into the last blow",
  async (ticks) => {
    const { recipe, world, ann, bob, run, inView } = await play('dungeon');
    expect(await run(ann, 'enter')).toBe('join a party first, outside');
    for (const client of [ann, bob])
      for (const command of [['join', { name: 'a' }], ['enter']]) await run(client, ...command);
    const cy = await world.connect({ player: 'cy' });
    for (const command of [['join', { name: 'b' }], ['enter']]) await run(cy, ...command);
    expect([inView('boss').length, inView('player').length, cy.entities.size]).toEqual([1, 2, 2]);
    world.set(ann.self.id, { y: 175 });
    await world.step(2);
    for (let i = 0; i < 3; i++) await run(ann, 'strike');
    const blow = ann.command('strike');
    await world.step(ticks);
    world.zones.find((zone) => zone.instances.some(({ key }) => key === 'a')).kill();
    await world.until(blow);
    await world.step(5);
    // One of the two takes it, and the other leaves it to be sent on at the closing.
    if (ticks % 2) expect([await run(ann, 'loot'), await run(ann, 'loot')]).toEqual([undefined, 'it is empty']);
    await run(bob, 'leave');
    await world.step(20);
    expect([ann, bob].map(({ self, space }) => [self.gold, space.name])).toEqual(
      Array(2).fill([recipe.BOUNTY / 2, 'world']),
    );
    expect([Math.round(bob.self.x), cy.space.key, await world.deadLetters()]).toEqual([257, 'b', []]);
  },
);

test('a house keeps its chairs while nobody is in, and gives them back when it is sold', async () => {
  const { world, ann, bob, run, inView } = await play('house');
  for (const command of ['home', 'place', 'place', 'out']) await run(ann, command);
  expect([ann.space.name, Math.round(ann.self.x), ann.self.chairs]).toEqual(['world', 255, 1]);
  await world.until(() => world.zones.every((zone) => zone.instances.length === 0));
  expect(await run(ann, 'invite', { player: 'bob' })).toBe('not your house');
  await run(ann, 'home');
  await run(ann, 'invite', { player: 'bob' });
  await world.until(() => inView('chair').length === 2);
  expect([bob.space, await run(bob, 'place'), await run(bob, 'sell')]).toEqual([
    { name: 'house', key: 'ann' },
    'not your house, or no chair',
    'not your house',
  ]);
  await run(ann, 'sell');
  await world.until(() => ann.self.chairs === 3);
  expect([bob.space.name, Math.round(bob.self.x)]).toEqual(['world', 257]);
  await run(ann, 'home');
  expect(ann.entities.size).toBe(1);
});

test('a portal leads to the other continent, and the one there leads back', async () => {
  const { world, bob, inView } = await play('portal');
  const spaces = [];
  bob.on('space', ({ name }) => spaces.push([name, inView('portal').map(({ x }) => x)]));
  bob.setInput({ dx: 1 });
  await world.until(() => spaces.length === 1);
  world.set(bob.self.id, { x: 40 });
  bob.setInput({ dx: 0, dy: -1 });
  await world.until(() => spaces.length === 2);
  expect(spaces).toEqual([
    ['isles', [40]],
    ['world', [300]],
  ]);
});
