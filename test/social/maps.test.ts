import { defineSchema, t } from 'shardless';
import { expect, test } from 'vitest';
import { seededRandom } from '../../lib/runtime/random.ts';
import { SortedMap } from '../../lib/schema/sorted-map.ts';
import { definition, guild, stock, town, townGame } from './town.ts';

const sword = { item: 1, wear: 100 };

test('a sorted map agrees with a sorted Map, stays balanced, and finds its changes without reading the rest', () => {
  const random = seededRandom(1);
  const truth = new Map();
  let map = new SortedMap();
  for (let round = 0; round < 300; round++) {
    const [old, before] = [map, new Map(truth)];
    for (let i = 0; i < 20; i++) {
      const [key, value] = [
        round < 100 ? 20 * round + i : Math.floor(random() * 3000),
        random() < 0.4 ? undefined : round,
      ];
      map = map.with(key, value);
      if (value === undefined) truth.delete(key);
      else truth.set(key, value);
    }
    const keys = [...new Set([...truth.keys(), ...before.keys()])].sort((a, b) => a - b);
    const changes = keys.map((key) => [key, truth.get(key), before.get(key)]).filter(([, a, b]) => a !== b);
    let compared = 0;
    expect([...map.changesSince(old, (a, b) => (compared++, a === b))]).toEqual(changes);
    expect(compared).toBeLessThan(400);
  }
  const sorted = [...truth].sort(([a], [b]) => a - b);
  expect([...map]).toEqual(sorted);
  expect([...map.entries(1500.5)]).toEqual(sorted.filter(([key]) => key > 1500));
  const depth = (node) => (node ? 1 + Math.max(depth(node.left), depth(node.right)) : 0);
  expect(depth(map.root)).toBeLessThan(2 * Math.log2(map.size));
});

test('strings go by their UTF-8 bytes', () => {
  const keys = ['😀', '\uffff', 'é', 'b', 'B', '', 'ba', '😁'];
  const map = SortedMap.of(keys.map((key) => [key, 1]));
  expect([...map.keys()]).toEqual(keys.toSorted((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b))));
});

test.each([
  [{ commands: { a: { m: t.map(t.int(0, 1), t.bool(), 1) } } }, /only an entity's own fields can be maps/],
  [{ keyed: { a: { m: t.list(t.map(t.int(0, 1), t.bool(), 1), 1) } } }, /only an entity's own fields can be maps/],
  [{ keyed: { a: { m: t.map(t.bool(), t.bool(), 1) } } }, /a map's key is/],
  [{ keyed: { a: { m: t.map(t.entity(), t.bool(), 100_001) } } }, /from 1 to 100000/],
  [{ keyed: { a: { m: t.map(t.entity(), t.bool(), 1).clamp() } } }, /clamp/],
  [{ keyed: { a: { key: t.bool() } } }, /reserved/],
  [{ keyed: { a: { n: t.bool().owner() } } }, /has no owner/],
  [{ keyed: { rock: {} } }, /has the name of one of the entities/],
  [{ replies: { nope: {} } }, /has no message of that name/],
])('a bad schema is refused by name: %#', (changes, problem) => {
  expect(() => defineSchema({ ...definition, results: {}, ...changes })).toThrow(problem);
});

test('a rule changes a map in place, a failure undoes that, and listeners are told the keys', async () => {
  const { world, as } = await town({ failOnRuleError: false });
  const ann = await world.connect();
  const told = [];
  ann.on('change', (_, fields, keys) => told.push([fields, keys]));
  await as(ann, ({ bag }) => {
    bag.set(9, sword).set(2, sword).set(5, sword);
    expect([bag.delete(5), bag.delete(5), bag.size, bag.has(null), [...bag.entries(3)]]).toEqual([
      true,
      false,
      2,
      false,
      [[9, sword]],
    ]);
  });
  await as(ann, ({ bag }) => void (bag.delete(2), bag.set(9, { ...sword }), bag.set(4, sword)));
  await expect(as(ann, ({ bag }, ctx) => (bag.clear(), ctx.reject('no')))).rejects.toMatchObject({ code: 'rejected' });
  await expect(as(ann, ({ tags }) => [...'abcd'].forEach((tag) => tags.set(tag, 1)))).rejects.toMatchObject({
    code: 'failed',
  });
  expect(world.cluster.ruleErrors[0].error.message).toBe('player.tags is full: it holds at most 3 entries');
  expect(told).toEqual([
    [['bag'], { bag: [2, 9] }],
    [['bag'], { bag: [2, 4] }],
  ]);
  expect(world.get(ann.self.id)).toMatchObject({
    bag: new Map([
      [4, sword],
      [9, sword],
    ]),
    tags: new Map(),
  });
});

test('a map that is kept across an assignment keeps its entries', async () => {
  const { world, at } = await town();
  const kept = [];
  await at(guild('a'), (self) => {
    const old = self.members.set(1, true);
    self.members = new Map([[2, false]]);
    const newer = self.members;
    [self.members, self.visits] = [old, newer.size];
    kept.push([...old], [...newer.set(3, true).keys()]);
  });
  expect([kept, world.get(guild('a')).members]).toEqual([[[[1, true]], [2, 3]], new Map([[1, true]])]);
});

test("a map that changes faster than its player's link can carry holds up a command for 10 s at most", async () => {
  const { world, as, does } = await town();
  const ann = await world.connect({ bytesPerSecond: 8000 });
  const churn = (self, ctx) => {
    for (let key = 0; key < 200; key++) self.bag.set(key, { item: (ctx.tick * 997) % 9999, wear: 0 });
    ctx.send(self.id, 'run', does(churn));
  };
  const before = world.tick;
  await as(ann, (self, ctx) => ((self.bag = stock(10_000)), churn(self, ctx)));
  await as(ann, (self) => void (self.gold = 1));
  expect([ann.self.gold, ann.self.bag.size, world.tick - before < 260]).toEqual([1, 0, true]);
});

test.each([0, 0.3])(
  "with a loss of %d, clients' maps end as the store's, through crossings and a crash",
  async (loss) => {
    const { world, as, zoneOf } = await town();
    const [ann, bob] = [await world.connect({ loss, latencyMs: 200 }), await world.connect({ loss, latencyMs: 200 })];
    const random = seededRandom(3);
    for (let round = 0; round < 40; round++) {
      const edits = Array.from({ length: 6 }, () => [Math.floor(random() * 60), random()]);
      const rule = (self) => {
        if (round % 13 === 12) self.bag.clear();
        for (const [key, roll] of edits)
          void (roll < 0.4 ? self.bag.delete(key) : self.bag.set(key, { item: round, wear: 1 }));
        self.tags = new Map([[`t${round % 4}`, round]]);
        self.x = round % 10 < 5 ? 185 : 215;
      };
      await as(ann, rule);
      if (round === 25) zoneOf(1).kill();
      expect(new Map(ann.self.bag)).toEqual(world.get(ann.self.id)?.bag ?? new Map(ann.self.bag));
    }
    await as(bob, (self) => void (self.x = 195));
    await world.step(40);
    expect(ann.self.bag.size).toBeGreaterThan(0);
    expect(new Map(ann.self.bag)).toEqual(world.get(ann.self.id).bag);
    expect([...bob.entities.get(ann.self.id).tags]).toEqual([['t3', 39]]);
  },
);

test('one entry of a large map costs a record and a few bytes, and the map outlives its zone and a logout', async () => {
  const { world, as, stored, zoneOf, logOut } = await town();
  let ann = await world.connect({ player: 'ann' });
  await as(ann, (self) => void (self.bag = stock(20_000)));
  await world.step(20);
  const bytesOf = async (rule) => {
    const before = ann.stats.bytesReceived;
    await Promise.all([as(ann, rule), world.step(20)]);
    return ann.stats.bytesReceived - before;
  };
  const before = new Map(stored('rows:0'));
  const idle = await bytesOf(() => {});
  expect((await bytesOf(({ bag }) => void bag.set(700, { ...bag.get(700), wear: 3 }))) - idle).toBeLessThan(40);
  await as(ann, ({ bag }) => void bag.delete(7));
  expect([...stored('rows:0')].filter(([key, text]) => before.get(key) !== text).join().length).toBeLessThan(1000);

  const expected = world.get(ann.self.id).bag;
  zoneOf(0).kill();
  await as(ann, () => {});
  await logOut(ann);
  expect([...stored('rows:0').keys()]).toEqual([]);
  ann = await world.connect({ player: 'ann' });
  expect([expected.size, expected.get(700).wear]).toEqual([19_999, 3]);
  expect(new Map(ann.self.bag)).toEqual(expected);
});

test('the records of deleted entries do not pile up', async () => {
  const { world, as, stored } = await town();
  const ann = await world.connect();
  for (let i = 1; i < 60; i++) await as(ann, ({ bag }) => void bag.set(i, sword).delete(i - 1));
  expect(stored('rows:0').size).toBeLessThan(25);
});

test.each([
  ['a wide link', {}, 100_000],
  ['a lossy link', { loss: 0.1, latencyMs: 100 }, 30_000],
  ['a thin link', { bytesPerSecond: 30_000, latencyMs: 100 }, 30_000],
])('over %s, a large map arrives whole, and movement goes on meanwhile', async (_, network, size) => {
  const { world } = await town();
  const ann = await world.connect(network);
  await world.step(40);
  const chest = world.spawn('chest', { x: 60, y: 100, stock: stock(size) });
  const sizes = new Set();
  let lagTicks = 0;
  await world.until(() => {
    lagTicks = Math.max(lagTicks, world.tick - ann.tick);
    return sizes.add(ann.entities.get(chest)?.stock.size ?? 0).has(size);
  });
  expect([...sizes]).toEqual([0, size]);
  expect(lagTicks).toBeLessThan(network.bytesPerSecond ? 20 : 8);
  expect([...ann.entities.get(chest).stock].join()).toBe([...stock(size)].join());
  expect(ann.entities.get(chest).stock.get(7 * (size - 1))).toEqual({ item: 9999, wear: 100 });
});

test('migrate gets and gives Maps, for entities, keys that are awake and keys that sleep', async () => {
  const { world, at, asleep, scripts } = await town({ zones: 1 });
  const chest = world.spawn('chest', { x: 60, y: 100, stock: stock(3) });
  await at(guild('sleeps'), (self) => void (self.lots = stock(2)));
  await asleep();
  await at(guild('wakes'), (self) => void (self.lots = stock(1)));
  await at(chest, (self) => void self.stock.delete(7));
  await world.until(world.zones[0].stop());
  const migrate = ({ type, key, fields }) => {
    const map = type === 'keyed' ? fields.lots : fields?.stock;
    map?.set(1, { item: key?.length ?? 0, wear: map.size });
  };
  const { game } = townGame({ version: 2 }, { migrate }, scripts);
  await world.addZone(game);
  await at(guild('sleeps'), () => {});
  await world.until(world.zones[1].stop());
  await world.addZone(game);
  expect([...world.get(chest).stock.keys()]).toEqual([0, 1, 14]);
  expect(
    [world.get(chest).stock, world.get(guild('sleeps')).lots, world.get(guild('wakes')).lots].map((map) => map.get(1)),
  ).toEqual([
    { item: 0, wear: 2 },
    { item: 6, wear: 2 },
    { item: 5, wear: 1 },
  ]);
});
