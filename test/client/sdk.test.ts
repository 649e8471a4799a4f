import { defineSchema, t } from 'shardless';
import { ShardlessError, connect } from 'shardless/client';
import { expect, test } from 'vitest';
import { BitWriter } from '../../lib/model/bits.ts';
import { Model } from '../../lib/model/model.ts';
import { encodeUpdate } from '../../lib/protocol/update.ts';
import { arena, definition } from '../gateway/arena.ts';

test('enter is called at once for those in view, and then for newcomers until it is unsubscribed', async () => {
  const { world, join, wolf } = await arena();
  const first = wolf();
  const { client } = await join();
  const entered = new Set();
  const stop = client.on('enter', ({ id }) => entered.add(id));
  expect(entered).toEqual(new Set([first, client.self.id]));
  const second = wolf();
  await world.step();
  stop();
  wolf();
  await world.step();
  expect(entered).toEqual(new Set([first, client.self.id, second]));
  expect(client.entities.size).toBe(4);
});

test('enter that is subscribed from another listener still hears of each entity once', async () => {
  const { world, join, wolf } = await arena();
  const { client } = await join();
  const heard = [];
  const stop = client.on('enter', ({ kind }) => {
    if (kind !== 'wolf') return;
    stop();
    client.on('enter', ({ id }) => heard.push(id));
  });
  const wolves = [wolf(), wolf(), wolf()];
  await world.step(2);
  expect(heard.sort()).toEqual([client.self.id, ...wolves].sort());
});

test('entities change in place, change names only declared fields, and leave says why', async () => {
  const { world, join, wolf } = await arena();
  const [a, b] = [wolf(), wolf()];
  const { client, log } = await join();
  const entity = client.entities.get(a);
  world.set(a, { hp: 3, name: 'Fang', plan: 8 });
  world.set(b, { x: 181 });
  world.set(client.self.id, { gold: 4 });
  await world.step();
  expect(entity).toEqual({ id: a, kind: 'wolf', x: 180, y: 100, hp: 3, name: 'Fang', tag: 0 });
  expect(client.entities.get(client.self.id)).toBe(client.self);
  expect(log.splice(0)).toEqual([
    ['change', a, ['hp', 'name']],
    ['change', client.self.id, ['gold']],
  ]);
  world.set(a, { x: 10 });
  world.set(b, { fate: 'die' });
  await world.step(3);
  expect(log).toEqual([
    ['leave', a, 'out-of-view'],
    ['leave', b, 'despawned'],
  ]);
});

test('input is quantised and held, and a tap between two inputs counts once', async () => {
  const { world, join, inputs } = await arena();
  const { client } = await join();
  inputs.length = 0;
  client.setInput({ dx: 0.504 });
  client.setInput({ fire: true });
  client.setInput({ fire: false });
  await world.step(30);
  expect(inputs.filter(({ fire }) => fire)).toHaveLength(1);
  expect(inputs.slice(-20)).toEqual(Array(20).fill({ dx: 0.5, fire: false }));
  expect(() => client.setInput({ dx: 2 })).toThrow('input.dx must be from -1 to 1');
  expect(() => client.setInput({ dy: 1 })).toThrow('input has no field "dy"');
});

test('input turns neutral while the client is silent', async () => {
  const { world, join, inputs } = await arena();
  const { client, tap } = await join();
  client.setInput({ dx: -1 });
  for (const [silent, dx] of [
    [false, -1],
    [true, 0],
    [false, -1],
  ]) {
    tap.dropsUp = () => silent;
    await world.step(30);
    expect(inputs.at(-1).dx).toBe(dx);
  }
});

test('sending inputs faster gains nothing', async () => {
  const { world, join } = await arena();
  const { client, tap } = await join();
  const model = new Model(defineSchema(definition).spec);
  tap.dropsUp = () => true;
  let number = 100;
  for (let i = 0; i < 20; i++) {
    const inputs = Array.from({ length: 10 }, () => ({ number: number++, values: [-1, false], viewTick: client.tick }));
    const ack = { ticks: [client.tick], heldMs: 0, probed: 0 };
    tap.send(encodeUpdate(new BitWriter(), model, { ack, predicting: false, inputs }));
    await world.step();
  }
  const walked = 190 - world.get(client.self.id).x;
  expect(walked).toBeGreaterThan(1.5);
  expect(walked).toBeLessThan(2.001);
});

test('stats tell the round trip, the bytes and the losses', async () => {
  const { world, join } = await arena();
  const { client, tap } = await join({ latencyMs: 100 });
  await world.step(40);
  const before = client.stats;
  expect(before.roundTripMs).toBeCloseTo(101, 0);
  expect(before).toMatchObject({ lostSnapshots: 0, transport: 'websocket' });
  expect(before.fullSnapshots).toBeGreaterThan(0);
  client.network.latencyMs = 0;
  await world.step(5);
  expect(client.stats.bytesReceived).toBe(tap.received.reduce((sum, { length }) => sum + length, 0));
  const { snapshots } = client.stats;
  for (const loss of [1, 0]) {
    client.network.loss = loss;
    await world.step(4);
  }
  // One more is an increment that builds on a lost one.
  expect(client.stats).toMatchObject({
    snapshots: snapshots + 3,
    lostSnapshots: 5,
    fullSnapshots: before.fullSnapshots,
  });
});

async function connectWith(changes) {
  const { world } = await arena();
  const schema = changes && defineSchema({ ...definition, ...changes });
  return { world, client: await world.until(connect('ws://test', { schema, platform: world.cluster.platform(0) })) };
}

const { player, wolf } = definition.entities;

test.each([
  [
    { entities: { wolf, player: { ...player, hp: t.int(0, 99) } } },
    'entities.player.hp.max is 99 here, but 100 on the server',
  ],
  [
    { entities: { wolf, player: { ...player, hp: t.bool() } } },
    'entities.player.hp is t.bool here, but t.int on the server',
  ],
  [{ entities: { player } }, 'entities.wolf is absent here, but present on the server'],
  [{ world: { ...definition.world, tickRate: 30 } }, 'world.tickRate is 30 here, but 20 on the server'],
])('a schema that differs is refused, and the difference named: %#', async (changes, difference) => {
  const error = await connectWith(changes).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ShardlessError);
  expect(error).toMatchObject({ code: 'schema', reason: expect.stringContaining(difference) });
});

test('order, and what clients never see, may differ', async () => {
  const entities = { wolf, player: { more: t.bool().server(), diary: player.diary, gold: player.gold, hp: player.hp } };
  const { world, client } = await connectWith({
    version: 7,
    entities,
    messages: {},
    world: { width: 400, height: 200 },
  });
  world.set(client.self.id, { hp: 9, gold: 5, diary: 'é' });
  await world.step();
  expect(client.self).toMatchObject({ hp: 9, gold: 5, diary: 'é' });
});

test("without a schema, the client takes the server's", async () => {
  const { world, client } = await connectWith(undefined);
  expect(client.self).toEqual({ id: client.self.id, kind: 'player', x: 190, y: 100, hp: 0, gold: 0, diary: '' });
  expect(client.schema.interest.radius).toBe(50);
  expect(await world.until(client.command('earn'))).toEqual({ gold: 1 });
  await expect(client.command('steal')).rejects.toMatchObject({ code: 'invalid' });
  expect(() => client.on('earned', () => {})).toThrow('onEvent');
  await world.until(client.close());
  expect(client.status).toBe('closed');
});
