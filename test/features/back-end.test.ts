import { defineSchema, t } from 'shardless';
import { connect } from 'shardless/client';
import { openWorld, startDev } from 'shardless/server';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { silentLogger as logger } from '../../lib/runtime/logger.ts';
import { Consumer } from '../../services/host/back-end/consumer.ts';
import { signToken } from '../../services/host/tokens.ts';
import { VirtualClock } from '../../tools/testing/virtual-clock.ts';
import { startRedis, uniqueWorld } from '../support/redis.ts';
import { waitFor } from '../support/wait.ts';
import { numbers, range, recordingGame, schema, stage } from './stage.ts';

const tokenSecret = 'a secret for these tests';
let redis;
beforeAll(async () => void (redis = await startRedis()));
afterAll(() => redis.stop());

async function realWorld() {
  const options = { redis: redis.url, world: uniqueWorld(), logger };
  const { game, got } = recordingGame();
  const own = (handle) => (onTestFinished(() => handle.close()), handle);
  const start = async () => own(await startDev(game, { ...options, port: 0, tokenSecret }));
  const open = async (ours = schema) => own(await openWorld(ours, options));
  const join = async ({ url }) => own(await connect(url, { token: await signToken('ann', { tokenSecret }, 60) }));
  return { got, start, open, join, dev: await start() };
}

const score = (client, points) => Promise.all(points.map((n) => client.command('add', { n })));

test('send stores a message once per key, with no zone running, for a player yet to log in', async () => {
  const { dev, got, start, open, join } = await realWorld();
  await dev.close();
  const world = await open();
  const send = (n, key) => world.send({ player: 'ann' }, 'note', { n }, { key });
  expect(await Promise.all([send(1, 'a'), send(2, 'a'), send(3, 'b'), send(4)])).toEqual([true, false, true, true]);
  await join(await start());
  await waitFor(() => numbers(got).includes(4), 'the last message');
  expect(got).toMatchObject([1, 3, 4].map((n) => ({ n, from: null })));
  await world.send(123, 'note', { n: 5 });
  expect(await world.deadLetters()).toMatchObject([{ to: 123, payload: { n: 5 }, reason: 'missing' }]);
});

test('each group gets every output in order, and again with the same id if its handler throws', async () => {
  const { dev, open, join } = await realWorld();
  const world = await open();
  const [steady, shaky] = [[], []];
  world.consume('steady', 'score', ({ n }, id) => steady.push({ n, id }));
  await score(await join(dev), [1, 2, 3]);
  world.consume('shaky', 'score', async ({ n }, id) => {
    if (shaky.push({ n, id }) === 2) throw new Error('try again');
  });
  await waitFor(() => steady.length === 3 && shaky.length === 4, 'the outputs');
  expect(numbers(steady)).toEqual([1, 2, 3]);
  expect(new Set(steady.map(({ id }) => id)).size).toBe(3);
  expect(shaky).toEqual([0, 1, 1, 2].map((i) => steady[i]));
});

test('one consumer of a group works at a time, and the next goes on where it stopped', async () => {
  const { dev, open, join } = await realWorld();
  const [ann, world] = [await join(dev), await open()];
  const [first, second] = [[], []];
  const stop = world.consume('group', 'score', ({ n }) => first.push(n));
  world.consume('group', 'score', ({ n }) => second.push(n));
  await score(ann, range(1, 5));
  await waitFor(() => first.length === 5, 'the first consumer');
  await stop();
  await score(ann, [6]);
  await waitFor(() => second.length > 0, 'the second consumer');
  expect([first, second]).toEqual([range(1, 5), [6]]);
});

test('close waits for a consumer that is already stopping, so its progress is stored', async () => {
  const { dev, open, join } = await realWorld();
  const [world, later] = [await open(), await open()];
  await score(await join(dev), [1, 2]);
  let finish;
  const stop = world.consume('group', 'score', () => new Promise((resolve) => (finish = resolve)));
  await waitFor(() => finish, 'the handler');
  const closed = Promise.all([stop(), world.close()]);
  await later.deadLetters();
  finish();
  await closed;
  const seen = [];
  later.consume('group', 'score', ({ n }) => seen.push(n));
  await waitFor(() => seen.length > 0, 'the next consumer', 3000);
  expect(seen).toEqual([2]);
});

test('a consumer that the store refuses says so once, and goes on afterwards', async () => {
  const clock = new VirtualClock();
  const [warnings, seen] = [[], []];
  const replies = [null, null, null, { start: 0, entries: ['{"id":"1"}'] }];
  const consume = async () => (replies.length > 0 ? (replies.shift() ?? Promise.reject(new Error('OOM'))) : 'held');
  const parts = {
    store: { consume, listen: () => () => {} },
    clock,
    logger: { ...logger, warn: ({ err }) => warnings.push(err.message) },
  };
  const consumer = new Consumer(parts, { log: 'output:score', group: 'g', consumer: 'c' }, ({ id }) => seen.push(id));
  await clock.advance(3000);
  await consumer.stop();
  expect([warnings, seen]).toEqual([['OOM'], ['1']]);
});

test('mistakes are named', async () => {
  const { open } = await realWorld();
  const world = await open();
  const ann = { player: 'ann' };
  const changed = (changes) =>
    defineSchema({
      world: schema.world,
      interest: schema.interest,
      avatar: 'player',
      entities: { player: {} },
      ...changes,
    });
  await expect(world.send({ player: 42 }, 'note', { n: 1 })).rejects.toThrow('player must be a string');
  await expect(openWorld({}, { redis: redis.url })).rejects.toThrow('must come from defineSchema');
  await expect(openWorld(schema, { redis: redis.url, world: uniqueWorld(), logger })).rejects.toThrow('no world named');
  await expect(open(changed({ version: 2 }))).rejects.toThrow('that has version 1. Upgrade the zones first');
  await expect(open(changed({ messages: { gift: {} } }))).rejects.toThrow('messages.gift is missing');
  await expect(open(changed({ messages: { note: { n: t.int(0, 1e9) } } }))).rejects.toThrow('note.n is narrower');
  await expect(world.send(ann, 'gift', {})).rejects.toThrow('gift');
  await expect(world.send(ann, 'note', { n: -1 })).rejects.toThrow('note.n');
  await expect(world.send(null, 'note', { n: 1 })).rejects.toThrow("an entity's id or { player }");
  await expect(world.send(ann, 'note', { n: 1 }, { key: '' })).rejects.toThrow('a key');
  await expect(world.send(ann, 'note', { n: 1 }, 'order-17')).rejects.toThrow('{ key }');
  await expect(world.send(ann, 'note', { n: 1 }, { id: 'order-17' })).rejects.toThrow('no field "id"');
  expect(() => world.consume('group', 'kills', () => {})).toThrow('kills');
  expect(() => world.consume('', 'score', () => {})).toThrow('a group');
  expect(() => world.consume('group', 'score')).toThrow('a function');
  await world.close();
  expect(() => world.consume('group', 'score', () => {})).toThrow('closed');
});

test('an output is stored with the commit of its cause, or not at all', async () => {
  const { world, zoneOf } = await stage();
  const ann = await world.connect();
  const seen = [];
  world.consume('group', 'score', ({ n }) => seen.push(n));
  await world.step(5);
  const zone = zoneOf(0);
  zone.cutOff('store');
  const command = ann.command('add', { n: 5 });
  await world.step(15);
  expect([ann.self.total, seen]).toEqual([5, []]);
  zone.kill();
  await world.until(command);
  await world.step(20);
  expect([ann.self.total, seen]).toEqual([5, [5]]);
});
