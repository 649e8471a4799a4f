import { t } from 'shardless';
import { expect, test } from 'vitest';
import { storedRows, storedWorld } from '../support/stored-world.ts';
import { BANK, changed, gold, metricOf, patchable } from './builds.ts';

const item = (more) => t.struct({ id: gold, ...more });
const kit = (more) => ({
  stats: t.struct({ hp: gold, ...more }).server(),
  belt: t.list(item(more), 4).server(),
  bag: t.map(gold, item(more), 99).server(),
});
const OLDER = { entities: { player: kit(), wolf: kit() }, keyed: { bank: kit() } };
const added = { ...kit({ rune: gold.default(0) }), title: t.string(8).server(), pets: t.map(gold, gold, 9).server() };
const later = (version) => ({
  version,
  entities: { player: added, wolf: { ...added, mood: t.enum('calm', 'angry', 'shy') }, dragon: { gold } },
  keyed: { bank: added, guild: { gold } },
  messages: { roar: {}, pay: { tip: gold.default(0) } },
  spaces: { isles: { width: 100, height: 100 }, house: { width: 30, height: 30, instances: { keep: true } } },
});

test.each([1, 2])('what version %i has added is untouched by play under the old one, and returns', async (version) => {
  const { world, game, build, patch, at, logOut } = await patchable({ graceSeconds: 1 }, OLDER);
  const migrate = (row) => void (row.fields && (row.fields.title = 'migrated'));
  const upgrade = (region) => void region.spawn('dragon', { x: region.bounds.x, y: region.bounds.y });
  const next = build(later(version), { migrate, upgrade });
  const [ann, bob] = [await world.connect(), await world.connect()];
  const targets = [{ player: ann.player }, { player: bob.player }, world.spawn('wolf', { x: 199, y: 9 }), BANK];
  await patch(next);
  for (const target of targets) {
    await at(target, (self) => {
      Object.assign(self, {
        title: 'duke',
        stats: { hp: 1, rune: 5 },
        belt: [1, 2, 3].map((id) => ({ id, rune: id })),
      });
      for (const id of [1, 2, 3]) self.bag.set(id, { id, rune: id });
      self.pets.set(1, 8);
    });
  }
  await logOut(bob);
  await patch(game);
  for (const target of targets) {
    await at(target, (self) => {
      expect([Object.keys(self.stats), self.title]).toEqual([['hp'], undefined]);
      Object.assign(self, { gold: 7, stats: { hp: 2 }, belt: [self.belt[2], self.belt[0]] });
      self.bag.set(2, { id: 22 }).set(4, { id: 4 }).delete(3);
      if (self.kind === 'wolf') self.x = 201;
    });
  }
  world.zones.find(({ alive }) => alive).kill();
  await world.step(130);
  await patch(next);
  for (const target of targets) {
    await at(target, (self) => {
      expect({ ...self.toJSON(), bag: [...self.bag.values()], pets: [...self.pets] }).toMatchObject({
        ...{ gold: 7, title: 'duke', stats: { hp: 2, rune: 5 }, pets: [[1, 8]] },
        belt: [3, 1].map((id) => ({ id, rune: id })),
        bag: [
          { id: 1, rune: 1 },
          { id: 22, rune: 2 },
          { id: 4, rune: 0 },
        ],
      });
    });
  }
  const dragons = storedRows(storedWorld(world.cluster.store.keys)).filter(({ kind }) => kind === 'dragon');
  expect([dragons.length, ann.status]).toEqual([version === 2 ? 4 : 0, 'connected']);
});

test('what the old schema cannot hold stays stored, is counted, and comes back with its mail and timers', async () => {
  const { world, game, build, patch, at, play } = await patchable(
    {},
    { entities: { player: { level: t.int(0, 9).clamp() } } },
  );
  const roars = [];
  const wider = changed({ entities: { player: { level: t.int(0, 99) } } }, later(2));
  const next = build(wider, { messages: { roar: (self) => void roars.push(self.kind) } });
  const clients = [await world.connect(), await world.connect(), await world.connect(), await world.connect()];
  const [ann, high, isles, home] = clients;
  await patch(next);
  const GUILD = { kind: 'guild', key: 'a' };
  const [dragon, shy, calm] = [
    ['dragon', {}],
    ['wolf', { mood: 'shy' }],
    ['wolf', {}],
  ].map(([kind, fields]) => world.spawn(kind, { x: 205, y: 205, gold: 3, ...fields }));
  for (const target of [dragon, calm, GUILD]) {
    await at(target, (self, ctx) => {
      self.gold = 3;
      ctx.send(target, 'roar', {}, { afterTicks: 40 });
    });
  }
  await play(high, (self) => void (self.level = 50));
  await play(isles, (_, ctx) => ctx.teleport(5, 5, { name: 'isles' }));
  await play(home, (_, ctx) => ctx.teleport(5, 5, { name: 'house', key: 'h' }));
  const errors = clients.map(() => null);
  clients.forEach((client, i) => client.on('status', (_, error) => (errors[i] = error?.reason)));

  await patch(game);
  await play(ann, (self, ctx) => void ((self.gold -= 5), ctx.send(shy, 'pay', { gold: 5 })));
  await world.send(shy, 'pay', { gold: 1 });
  await world.step(140);
  const refusal = expect.stringMatching(/needs a later version of the game/);
  expect(errors).toEqual([null, refusal, refusal, refusal]);
  await expect(world.connect({ player: high.player })).rejects.toMatchObject({ code: 'failed', reason: refusal });
  expect([world.get(dragon), world.get(shy), world.get(calm).gold, ann.self.gold, roars]).toEqual([
    undefined,
    undefined,
    3,
    100,
    [],
  ]);
  const counts = ['entity', 'key', 'message'].map((what) => metricOf(world, 'shelved_total', { what }));
  expect(await Promise.all(counts)).toEqual([2, 1, 1]);
  expect(await world.read(shy)).toMatchObject({ mood: 'shy' });

  await patch(next);
  await world.until(() => roars.length === 3, 1500);
  expect([roars.sort(), ...[dragon, shy, GUILD].map((each) => world.get(each).gold)]).toEqual([
    ['dragon', 'guild', 'wolf'],
    3,
    4,
    3,
  ]);
  const back = [];
  for (const { player } of [high, isles, home]) back.push(await world.connect({ player }));
  expect(back.map(({ self, space }) => [self.level, space.name])).toEqual([
    [50, 'world'],
    [0, 'isles'],
    [0, 'house'],
  ]);
  expect(await world.deadLetters()).toEqual([]);
});

test('going back is refused with the reason if the later build did more than add, and so is a name of another type', async () => {
  const { game, build, patch } = await patchable();
  await patch(build({ version: 2, entities: { wolf: { age: gold } } }));
  await patch(game);
  await expect(patch(build({ version: 2, entities: { wolf: { age: t.bool() } } }))).rejects.toThrow(
    /still stored, and since that entities.wolf.age changed from t.int to t.bool/,
  );
  await patch(build({ version: 3, entities: { wolf: { mood: undefined } } }, { migrate: () => {} }));
  await expect(patch(game)).rejects.toThrow(
    /can't go back from version 3, which did more than add things: entities.wolf.mood was removed/,
  );
});

const runes = (...ids) => ids.map((id) => ({ id, rune: id }));
test.each([
  [
    'a change and then a new item',
    [(self) => (self.belt = [{ id: 5 }, { id: 2 }]), (self) => (self.belt = [...self.belt, { id: 3 }])],
    [1, 2, 0],
    [1],
  ],
  [
    'a swap and then a change',
    [(self) => (self.belt = self.belt.toReversed()), (self) => (self.belt = [{ id: 6 }, { id: 5 }])],
    [2, 1],
    [1],
  ],
  ['an emptied list', [(self) => (self.belt = []), (self) => (self.belt = [{ id: 6 }, { id: 5 }])], [0, 0], [1]],
  ['an emptied map', [(self) => self.bag.delete(1), (self) => self.bag.set(1, { id: 2 })], [1, 2], [0]],
])('unknown fields stay with their own item through %s', async (_, steps, belt, bag) => {
  const { world, game, build, patch, at } = await patchable({}, OLDER);
  const next = build(later(2));
  const wolf = world.spawn('wolf', { x: 9, y: 9 });
  await patch(next);
  await at(wolf, (self) => void ((self.belt = runes(1, 2)), self.bag.set(1, runes(1)[0])));
  await patch(game);
  for (const step of steps) {
    await at(wolf, (self) => void step(self));
    await world.step(5);
  }
  await patch(next);
  const stored = world.get(wolf);
  expect([stored.belt, [...stored.bag.values()]].map((items) => items.map(({ rune }) => rune))).toEqual([belt, bag]);
});

test.each(['migrate', 'upgrade'])('a new schema with a %s may not take an abandoned version', async (rule) => {
  const { game, build, patch } = await patchable();
  await patch(build({ version: 2, entities: { wolf: { age: gold } } }));
  await patch(game);
  const reworked = (version) => build({ version, entities: { wolf: { hp: gold } } }, { [rule]: () => {} });
  await expect(patch(reworked(2))).rejects.toThrow(/gone back from another schema of version 2.*version to 3/);
  await patch(reworked(3));
});
