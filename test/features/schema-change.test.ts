import { defineGame, defineSchema, t } from 'shardless';
import { createTestWorld } from 'shardless/testing';
import { expect, onTestFinished, test } from 'vitest';
import { ending } from './stage.ts';

const gold = t.int(0, 100).server();
const wolf = { mood: t.enum('calm', 'angry'), bag: t.list(t.struct({ item: t.int(0, 9) }), 4), name: t.string(8) };
const base = {
  world: { width: 400, height: 200, regions: [2, 1] },
  interest: { radius: 40 },
  avatar: 'player',
  entities: { player: { gold }, wolf, rat: {} },
  messages: { credit: { amount: t.int(0, 100) } },
};
const withWolf = (fields) => ({ entities: { ...base.entities, wolf: { ...wolf, ...fields } } });
const credit = (self, { amount }) => void (self.gold += amount);
const gameOf = (changes = {}, rules = {}) =>
  defineGame(defineSchema({ ...base, ...changes }), { entities: { player: { messages: { credit } } }, ...rules });

/** No zone runs. Ann is stored with a timer and a letter in her mailbox, and Bob is connected with one in his inbox. */
async function stoppedWorld(changes = {}) {
  const join = (self, ctx) => {
    self.gold = 10;
    if (ctx.player.id === 'ann') ctx.send(self.id, 'credit', { amount: 1 }, { afterTicks: 45 });
  };
  const world = await createTestWorld(gameOf(changes, { join }), { graceSeconds: 1, failOnRuleError: false });
  onTestFinished(() => world.close());
  const ann = await world.connect({ player: 'ann' });
  await ann.close();
  const bob = await world.connect({ player: 'bob', schema: gameOf().schema });
  const wolfId = world.spawn('wolf', { x: 10, y: 20, mood: 'angry', bag: [{ item: 3 }] });
  const ratId = world.spawn('rat', { x: 300, y: 20 });
  await world.step(50);
  await world.until(world.zones[0].stop());
  await world.send({ player: 'ann' }, 'credit', { amount: 2 });
  await world.send({ player: 'bob' }, 'credit', { amount: 4 });
  const start = async (game) => {
    const zone = await world.addZone(game);
    await world.step(40);
    return zone;
  };
  const wakeAnn = async () => {
    const { self } = await world.connect({ player: 'ann' });
    await world.step(5);
    return world.get(self.id);
  };
  return { world, bob, wolfId, ratId, start, wakeAnn };
}

test('the world is back after every process has stopped', async () => {
  const { world, wolfId, start, wakeAnn } = await stoppedWorld();
  await world.until(world.gateways[0].stop());
  await start(gameOf({}, { populate: () => expect.unreachable('populated twice') }));
  await world.addGateway();
  expect(world.get(wolfId)).toMatchObject({ x: 10, y: 20, mood: 'angry', bag: [{ item: 3 }] });
  expect(await wakeAnn()).toMatchObject({ gold: 13 });
});

test('new fields take defaults, enums load by name, the gateway follows, and an old client is told why not', async () => {
  const { world, bob, wolfId, start, wakeAnn } = await stoppedWorld();
  const ended = ending(bob);
  const bag = t.list(t.struct({ count: t.int(0, 9).default(1), item: t.int(0, 99) }), 8);
  await start(
    gameOf(withWolf({ mood: t.enum('shy', 'angry', 'calm').default('calm'), bag, age: t.int(0, 9).default(5) })),
  );
  expect(world.get(wolfId)).toMatchObject({ mood: 'angry', bag: [{ item: 3, count: 1 }], age: 5 });
  expect(await world.until(ended)).toMatchObject({ code: 'schema', reason: expect.stringContaining('wolf') });
  expect(await wakeAnn()).toMatchObject({ gold: 13 });
});

test('a client plays on through a change that it cannot see', async () => {
  const { world, bob, start } = await stoppedWorld();
  const { tick } = bob;
  await start(gameOf({ ...withWolf({ fear: gold }), messages: { howl: {}, ...base.messages }, outputs: { kill: {} } }));
  await world.until(() => bob.tick > tick + 60);
  expect([bob.status, world.get(bob.self.id).gold]).toEqual(['connected', 14]);
});

test.each([
  [{ entities: { player: { gold }, wolf } }, "entities.rat was removed. Raise the schema's version to 3"],
  [{ entities: { ...base.entities, wolf: {} } }, 'entities.wolf.mood was removed; entities.wolf.bag was removed'],
  [withWolf({ mood: t.enum('calm', 'shy') }), 'entities.wolf.mood lost its choice "angry"'],
  [withWolf({ name: t.string(4) }), 'entities.wolf.name was narrowed'],
  [withWolf({ name: t.bool() }), 'entities.wolf.name changed from t.string to t.bool'],
  [withWolf({ bag: t.list(t.struct({ item: t.int(0, 5) }), 4) }), 'entities.wolf.bag[].item was narrowed'],
  [{ messages: { credit: { amount: t.int(1, 100) } } }, 'messages.credit.amount was narrowed'],
  [{ version: 3, ...withWolf({ name: t.string(4) }) }, 'Give the game a migrate(row, from)'],
  [{ version: 1 }, "its version is 1, and the world's is 2"],
  [{ world: { ...base.world, tickRate: 10 } }, 'world.tickRate is 10, but the world was made with 20'],
  [{ world: { ...base.world, regions: [1, 1] } }, 'world.regions is [1,1], but the world was made with [2,1]'],
  [{ world: { ...base.world, width: 500 } }, 'world.width is 500'],
])('refusal %# says $1', async (changes, message) => {
  const world = await createTestWorld(gameOf({ version: 2 }));
  await world.until(world.zones[0].stop());
  await expect(world.addZone(gameOf({ version: 2, ...changes }))).rejects.toThrow(message);
});

test('a schema cannot change while a zone runs', async () => {
  const world = await createTestWorld(gameOf());
  await expect(world.addZone(gameOf(withWolf({ fear: gold })))).rejects.toThrow('stop every zone');
});

test('migrate changes or deletes each entity, avatar and pending message, once', async () => {
  const { world, bob, wolfId, ratId, start, wakeAnn } = await stoppedWorld();
  const froms = new Set();
  const migrate = (row, from) => {
    froms.add(from);
    if (row.type === 'message')
      return row.payload.amount === 2 ? null : { ...row, payload: { amount: row.payload.amount * 3 } };
    if (row.kind === 'player') row.fields.gold *= 2;
    else return row.kind === 'rat' ? null : { ...row, x: 350, fields: { mood: 'calm' } };
  };
  const zone = await start(gameOf({ version: 2 }, { migrate }));
  await world.until(zone.stop());
  await start(gameOf({ version: 2 }, { migrate }));
  expect(world.get(wolfId)).toMatchObject({ x: 350, mood: 'calm', bag: [] });
  expect(world.get(ratId)).toBeUndefined();
  expect([world.get(bob.self.id).gold, (await wakeAnn()).gold]).toEqual([32, 23]);
  expect([...froms]).toEqual([1]);
});

const throwsOn = (fails) => ({
  migrate(row) {
    if (fails(row)) throw new Error('oops');
  },
});

test('a migrate that throws on an entity stops the zone, and a mended one finds everything', async () => {
  const { world, wolfId, start } = await stoppedWorld();
  const broken = gameOf(
    { version: 2 },
    throwsOn((row) => row.kind === 'wolf'),
  );
  await expect(start(broken)).rejects.toThrow(`wolf ${wolfId} of version 1 can't be loaded: oops`);
  await start(gameOf({ version: 2 }));
  await world.until(() => world.get(wolfId));
  expect(world.get(wolfId).mood).toBe('angry');
});

test('a migrate that throws on a stored avatar fails its login, and keeps it and its mail', async () => {
  const { world, bob, start, wakeAnn } = await stoppedWorld();
  const zone = await start(
    gameOf(
      { version: 2 },
      throwsOn((row) => row.kind === 'player' && row.id !== bob.self.id),
    ),
  );
  await expect(wakeAnn()).rejects.toMatchObject({ code: 'failed', reason: expect.stringContaining('migrated') });
  await world.until(zone.stop());
  await start(gameOf({ version: 2 }));
  expect(await wakeAnn()).toMatchObject({ gold: 13 });
});

test('a message on which migrate throws is kept as a dead letter', async () => {
  const { world, start } = await stoppedWorld();
  await start(
    gameOf(
      { version: 2 },
      throwsOn((row) => row.type === 'message'),
    ),
  );
  expect(await world.deadLetters()).toMatchObject([{ name: 'credit', payload: { amount: 4 } }]);
});

test('upgrade runs once in each region for each rise of the version', async () => {
  const { world, start } = await stoppedWorld();
  const calls = [];
  const upgrade = ({ bounds }, from) => void calls.push(`${from} at ${bounds.x}`);
  for (const version of [1, 2, 2, 4]) await world.until((await start(gameOf({ version }, { upgrade }))).stop());
  expect(calls.sort()).toEqual(['1 at 0', '1 at 200', '2 at 0', '2 at 200']);
});
