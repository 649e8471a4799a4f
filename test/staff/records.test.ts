import { inspect } from 'node:util';
import { expect, test } from 'vitest';
import { nameOf } from '../../lib/model/identity.ts';
import { sleep } from '../../lib/runtime/clock.ts';
import { LIMITS } from '../../lib/store/store.ts';
import { BackEnd } from '../../services/host/back-end/back-end.ts';
import { range } from '../zone/fixtures.ts';
import { all, ANN, GUILD, office, schema } from './office.ts';

test('read gives every field at the last commit, whether a target is awake, asleep or on its way', async () => {
  const { world, at, does, logOut } = await office();
  const ann = await world.connect(ANN);
  const chest = world.spawn('chest', { x: 199, y: 9 });
  for (const target of [ANN, chest, GUILD]) {
    for (const key of [3, 1, 2]) await at(target, (self) => void (self.bag.set(key, `item ${key}`), self.gold++));
    await at(target, (self) => void self.bag.delete(2));
    expect(await world.read(target)).toEqual(world.get(target === ANN ? ann.self.id : target));
  }
  await logOut(ann);
  await world.step(130);
  const expected = {
    gold: 3,
    bag: new Map([
      [1, 'item 1'],
      [3, 'item 3'],
    ]),
  };
  const move = does((self) => void (self.kind === 'chest' && (self.x = 230)));
  for (const target of [ANN, chest, GUILD]) void world.backEnd.send(target, 'run', move, { offline: 'wake' });
  const direct = new BackEnd(schema, { store: world.cluster.store });
  for (let ms = 0; ms < 300; ms += 2) {
    for (const target of [ANN, ann.self.id, chest, GUILD]) expect(await direct.read(target)).toMatchObject(expected);
    await world.cluster.clock.advance(2);
  }
  expect([(await world.read(chest)).x, (await world.read(ANN)).id]).toEqual([230, ann.self.id]);
});

test('what was never written is not read or listed, even while it is awake', async () => {
  const { world, at } = await office();
  await world.connect(ANN);
  await world.send({ player: 'nobody' }, 'pay', { gold: 1 });
  const guild = (key) => ({ kind: 'guild', key });
  for (const key of ['asleep', 'é"']) await at(guild(key), (self) => void self.gold++);
  await world.step(130);
  for (const key of ['awake', 'gone']) await at(guild(key), (self) => void self.gold++);
  await at(guild('gone'), (_, ctx) => ctx.despawn());
  await at(guild('blank'), () => {});
  for (const target of [guild('gone'), guild('blank'), guild('never'), { player: 'nobody' }, 12345])
    expect(await world.read(target)).toBeNull();
  expect([await all(world.keys('guild')), await all(world.players())]).toEqual([
    ['asleep', 'awake', 'é"'],
    [ANN.player],
  ]);
  expect(() => world.keys('chest')).toThrow(/a keyed kind \(guild\)/);
  await world.step(130);
  expect(world.cluster.store.keys.hashes.get('keyed').size).toBe(3);
});

test('history has each committed change with its cause, and outlives a despawn', async () => {
  const { world, at, does } = await office();
  const ann = await world.connect(ANN);
  const chest = world.spawn('chest', { x: 9, y: 9 });
  await at(ANN, (self) => void (self.bag.set(1, 'sword'), (self.note = 'not audited')));
  const since = Math.round(world.cluster.clock.now());
  const drop = does((self, ctx) => void (self.bag.delete(1), ctx.send(chest, 'pay', { gold: 2 })));
  await world.until(ann.command('run', drop));
  await at(ANN, (self, ctx) => (self.gold++, ctx.reject('no'))).catch(() => {});
  await at(chest, (_, ctx) => ctx.despawn());
  const dropped = {
    field: 'bag',
    key: 1,
    before: 'sword',
    after: null,
    rule: 'player.commands.run',
    from: null,
    payload: drop,
  };
  expect(await world.history(ANN)).toMatchObject([
    { before: null, after: 'sword', rule: 'player.messages.run' },
    dropped,
  ]);
  expect(await world.history(ann.self.id, { field: 'bag', since })).toEqual([
    { ...dropped, time: expect.closeTo(since + 100, -2.5) },
  ]);
  expect(await world.history(chest)).toMatchObject([
    { field: 'gold', before: 0, after: 2, from: ann.self.id, payload: { gold: 2 } },
  ]);
  await expect(world.history(ANN, { field: 'note' })).rejects.toThrow(/an audited field \(gold, bag\)/);
  await expect(world.history(ANN, { since: 'yesterday' })).rejects.toThrow(/since must be a Date/);
});

test('a change that is rolled back is in no history, and histories are bounded by count and by age', async () => {
  const { world, at } = await office({ zones: 1 });
  await at(GUILD, (self) => void self.gold++);
  await world.send(GUILD, 'pay', { gold: 1 });
  await world.until(() => world.get(GUILD).gold === 2);
  world.zones[0].kill();
  await world.addZone();
  await at(GUILD, () => {});
  expect((await world.history(GUILD)).map(({ after }) => after)).toEqual([1, 2]);
  await at(GUILD, (_, ctx) => range(0, LIMITS.historyCalls).forEach(() => ctx.send(GUILD, 'pay', { gold: 1 })));
  await at(GUILD, () => {});
  expect((await world.history(GUILD)).map(({ after }) => after)).toEqual(range(3, LIMITS.historyCalls));
  const { lists } = world.cluster.store.keys;
  for (const stored of [LIMITS.historyCalls, 2]) {
    world.cluster.wallOffsetMs += 0.6 * LIMITS.historyMs;
    await world.step(20);
    await at(GUILD, (self) => void self.gold++);
    expect(lists.get(`history:${nameOf(GUILD)}`)).toHaveLength(stored);
  }
});

test.each(['online', 'offline'])('remove leaves nothing of a player who is %s, and returns their mail', async (how) => {
  const { world, at, logOut } = await office();
  const [ann, bob] = [await world.connect(ANN), await world.connect()];
  const { id } = ann.self;
  const ended = new Promise((resolve) => ann.on('status', (_, error) => resolve(error)));
  await world.ask(ANN, 'pay', { gold: 9 }, { key: `${ANN.player}-order` });
  await world.send(ANN, 'pay', { gold: 13 });
  await at(ANN, (_, ctx) => {
    ctx.output('sold', { n: 1 });
    ctx.send(GUILD, 'pay', { gold: 13 });
    ctx.send(id, 'pay', { gold: 1 }, { afterTicks: 9000, offline: 'wake' });
  });
  await at(bob.self.id, (_, ctx) => ctx.send(ANN, 'pay', { gold: 3 }, { afterTicks: 9000 }));
  if (how === 'offline') await logOut(ann);
  await at(bob.self.id, (_, ctx) => ctx.send(ANN, 'pay', { gold: 4 }, { afterTicks: 9000 }));
  const asking =
    how === 'offline' && world.backEnd.ask(ANN, 'pay', { gold: 1 }, { offline: 'wait' }).catch(({ reason }) => reason);
  await world.step(5);
  expect(await world.deadLetters()).toHaveLength(2);

  expect([await world.remove(ANN), await world.remove(ANN)]).toEqual([true, false]);
  expect(await world.until(asking || ended)).toEqual(asking ? 'missing' : expect.objectContaining({ code: 'kicked' }));
  await world.step(25);
  expect(world.get(bob.self.id).gold).toBe(7);
  const everything = inspect(world.cluster.store.keys, { depth: null, maxArrayLength: null, maxStringLength: null });
  expect(everything).not.toMatch(new RegExp(`${ANN.player}|history:${id}|'${id}'`));
  const sources = [];
  world.consume('g', 'sold', (_, __, source) => sources.push(source));
  await world.until(() => sources.length > 0);
  expect(sources).toMatchObject([{ from: id, player: null }]);
  expect((await world.connect(ANN)).self.id).not.toBe(id);
});

test('a dead letter resumes where it failed, goes to another target, or is dropped, each once', async () => {
  const { world, at, state } = await office();
  const chest = world.spawn('chest', { x: 9, y: 9 });
  await world.send(GUILD, 'pay', { gold: 13 });
  await world.step(9);
  for (let i = 0; i < 3; i++) await at(chest, (_, ctx) => ctx.send(12345, 'pay', { gold: 13 }));
  await world.step(9);
  state.unlucky = 0;
  const other = { kind: 'guild', key: 'other' };
  const both = await Promise.all([world.retryDeadLetter(1), world.retryDeadLetter(1)]);
  const rest = [
    await world.retryDeadLetter(2),
    await world.retryDeadLetter(3, other),
    await world.dropDeadLetter(4),
    await world.dropDeadLetter(4),
  ];
  await world.step(25);
  expect([both, rest]).toEqual([
    [true, false],
    [true, true, true, false],
  ]);
  expect([...[GUILD, chest, other].map((each) => world.get(each).gold), await world.deadLetters()]).toEqual([
    13,
    13,
    13,
    [],
  ]);
  expect([await world.history(chest), await world.history(other)]).toMatchObject([
    [{ rule: 'chest.returned.pay' }],
    [{ from: chest }],
  ]);
});

test('with a concurrency of 16, 250 outputs a second pass, in order for each sender, past one that keeps failing', async () => {
  const { world, at } = await office();
  const chests = range(0, 40).map((i) => world.spawn('chest', { x: 10 * i, y: 9 }));
  await Promise.all(
    chests.map((chest) => at(chest, (_, ctx) => range(0, 25).forEach((n) => ctx.output('sold', { n })))),
  );
  const { clock } = world.cluster;
  const got = new Map(chests.map((chest) => [chest, []]));
  let [running, most, isBroken] = [0, 0, true];
  const handler = async ({ n }, _, { from, time }) => {
    most = Math.max(most, ++running);
    await sleep(clock, 50);
    running--;
    if ((from === chests[0] && isBroken) || !(time > 0)) throw new Error('broken');
    got.get(from).push(n);
  };
  const stop = world.consume('g', 'sold', handler, { concurrency: 16 });
  await world.step(20 * (975 / 250));
  expect([most, [...got.values()]]).toEqual([16, [[], ...Array(39).fill(range(0, 25))]]);
  isBroken = false;
  await world.until(() => got.get(chests[0]).length === 25);
  await stop();
  world.consume('g', 'sold', handler);
  await world.step(40);
  expect([...got.values()]).toEqual(Array(40).fill(range(0, 25)));
  expect(() => world.consume('g', 'sold', handler, { concurrency: 0 })).toThrow(
    /concurrency must be a whole number from 1/,
  );
});

test("remove takes the keys and replies of what was sent to the avatar's id", async () => {
  const { world } = await office();
  const { id } = (await world.connect(ANN)).self;
  const ask = () => world.ask(id, 'pay', { gold: 7 }, { key: 'order' });
  expect([await ask(), await ask()]).toEqual([{ total: 7 }, { total: 7 }]);
  await world.remove(ANN);
  await expect(ask()).rejects.toThrow('returned: missing');
});
