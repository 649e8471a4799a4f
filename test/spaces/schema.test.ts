import { defineGame, defineSchema } from 'shardless';
import { expect, test } from 'vitest';
import { firstRegionOf } from '../../lib/schema/spaces.ts';
import { level } from '../../lib/topology/levelling.ts';
import { crypt, house, ISLES, placeOf, realm, spec } from './realm.ts';

const withSpaces = (spaces, more) => defineSchema({ ...spec, spaces, ...more });
const size = { width: 100, height: 100 };

test.each([
  [{ world: size }, 'spaces.world: the main space has this name'],
  [{ 'a b': size }, '"a b" can\'t be a name'],
  [{ cave: { width: 0, height: 9 } }, 'spaces.cave.width must be a number above 0'],
  [{ cave: { ...size, tickRate: 5 } }, 'spaces.cave has an unknown key "tickRate"'],
  [{ cave: { ...size, regions: [4, 1] } }, 'Use at most 1 columns in spaces.cave.regions'],
  [{ cave: { ...size, regions: [2, 2], instances: {} } }, 'an instance is one region'],
  [{ cave: { ...size, instances: true } }, 'spaces.cave.instances must be an object'],
  [{ cave: { ...size, instances: { lingerSeconds: -1 } } }, 'lingerSeconds must be a number, 0 or more'],
  [{ cave: { ...size, instances: { keep: 'yes' } } }, 'keep must be true or false'],
  [{ cave: { ...size, elevation: [5, 1] } }, 'spaces.cave.elevation must be [min, max]'],
  [{ cave: null }, 'spaces.cave must be an object'],
  [{ costarring: size, liquid: size }, 'happen to hash alike'],
])('spaces %j are refused', (spaces, message) => {
  expect(() => withSpaces(spaces)).toThrow(message);
});

test.each([
  [{ moon: 5 }, 'interest.kinds has an unknown key "moon"'],
  [{ bank: 5 }, 'interest.kinds has an unknown key "bank"'],
  [{ wolf: 401 }, 'at most 10 times interest.radius, which is 400'],
  [{ wolf: 0 }, 'interest.kinds.wolf must be a number above 0'],
])('radii %j are refused', (kinds, message) => {
  expect(() => defineSchema({ ...spec, interest: { radius: 40, kinds } })).toThrow(message);
});

test("a space's regions keep their numbers, which are stored", () => {
  expect(['world', 'isles'].map(firstRegionOf)).toEqual([0, 1012324823040]);
});

test('spaces are added to a stored world in any order, with no migration, and what is stored stays in its own', async () => {
  const { world, player, logOut, gameOf, open, go } = await realm();
  const wolf = world.spawn('wolf', { x: 500, y: 9 }, ISLES);
  for (const [name, space] of [
    ['ann', ISLES],
    ['bob', house()],
  ])
    await logOut(await player(name, 20, 20, space));
  await world.until(() => open().length === 0);
  await world.until(world.zones[0].stop());
  const { isles, crypt: dungeon, house: home } = spec.spaces;
  await world.addZone(
    gameOf(
      withSpaces({
        moon: { width: 9000, height: 200, regions: [3, 1] },
        house: { ...home, width: 60 },
        crypt: dungeon,
        isles,
      }),
    ),
  );
  await world.step(10);
  const [ann, bob] = [await world.connect({ player: 'ann' }), await world.connect({ player: 'bob' })];
  expect([placeOf(ann), placeOf(bob), bob.entities.size, world.spaceOf(wolf)]).toEqual([
    [ISLES, 20, 20],
    [house(), 20, 20],
    2,
    ISLES,
  ]);
  await go(ann, 8000, 9, { name: 'moon' });
  expect(placeOf(ann)).toEqual([{ name: 'moon', key: null }, 8000, 9]);
});

test('a kept instance is migrated and upgraded when it next wakes', async () => {
  const { world, player, logOut, open, gameOf } = await realm();
  await logOut(await player('ann', 20, 20, house()));
  await world.until(() => open().length === 0);
  await world.until(world.zones[0].stop());
  const upgraded = [];
  const next = defineSchema({ ...spec, version: 2 });
  await world.addZone(
    defineGame(next, {
      ...gameOf(next).rules,
      migrate: (row) => void (row.kind === 'chest' && row.fields.gold++),
      upgrade: ({ space }) => void (space.key && upgraded.push(space)),
    }),
  );
  await world.step(10);
  const ann = await world.connect({ player: 'ann' });
  expect([Array.from(ann.entities.values(), ({ gold }) => gold).sort(), upgraded]).toEqual([[0, 11], [house()]]);
});

test.each([
  [{ crypt: spec.spaces.crypt, house: spec.spaces.house }, 'spaces.isles was removed'],
  [
    { ...spec.spaces, isles: { ...spec.spaces.isles, regions: [3, 1] } },
    'spaces.isles.regions is [3,1], but the space was made with [2,1]',
  ],
  [{ ...spec.spaces, crypt: size }, 'spaces.crypt was made with instances'],
  [{ ...spec.spaces, house: { ...spec.spaces.house, width: 9 } }, 'spaces.house was made smaller'],
  [{ ...spec.spaces, house: { ...spec.spaces.house, instances: {} } }, 'spaces.house no longer keeps its instances'],
])('a stored world refuses the spaces %j', async (spaces, message) => {
  const { world, gameOf, player } = await realm();
  await player('ann', 1, 1, crypt());
  await world.until(world.zones[0].stop());
  await expect(world.addZone(gameOf(withSpaces(spaces)))).rejects.toThrow(message);
});

test.each([
  [[10, 11, 9], {}],
  [[1, 0], {}],
  [[3, 3, 3, 0], { d: 2 }],
  [[900, 300, 0], { b: 100, c: 400 }],
])('zones that weigh %j pass on %j', (weights, expected) => {
  const gains = {};
  for (const { to, weight } of level(new Map(weights.map((each, i) => ['abcd'[i], each]))))
    gains[to] = (gains[to] ?? 0) + weight;
  expect(gains).toEqual(expected);
});
