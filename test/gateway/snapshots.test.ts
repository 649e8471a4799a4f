import { expect, test } from 'vitest';
import { BitWriter } from '../../lib/model/bits.ts';
import { SNAPSHOT_WINDOW, TO_GATEWAY } from '../../lib/protocol/protocol.ts';
import { isSnapshot } from '../../lib/protocol/snapshot.ts';
import { encodeUpdate } from '../../lib/protocol/update.ts';
import { arena } from './arena.ts';

const isUpdate = (bytes) => bytes[0] === TO_GATEWAY.update;
const never = () => false;

test.each([
  ['snapshots', 'dropsDown', isSnapshot, []],
  ['ACKs', 'dropsUp', isUpdate, ['leave', 'enter']],
])('a still entity leaves and comes back while %s are lost', async (_, direction, drops, events) => {
  const { world, join, wolf } = await arena();
  const id = wolf({ x: 150, hp: 7, name: 'Fang', tag: 9 });
  const { client, tap, log } = await join();
  const before = { ...client.entities.get(id) };
  tap[direction] = drops;
  for (const x of [300, 190]) {
    world.set(client.self.id, { x });
    await world.step(5);
  }
  tap[direction] = never;
  await world.step(5);
  expect(before).toMatchObject({ hp: 7, name: 'Fang', tag: 9 });
  expect(client.entities.get(id)).toEqual(before);
  expect(client.entities.size).toBe(2);
  expect(log.map(([event]) => event)).toEqual(events);
});

test('a field goes A, B, A within one round trip', async () => {
  const { world, join, wolf } = await arena();
  const id = wolf({ hp: 1 });
  const { client } = await join({ latencyMs: 500 });
  await world.step(20);
  const seen = [];
  client.on('change', (entity) => seen.push(entity.hp ?? 0, entity.gold ?? 0));
  for (const value of [2, 1]) {
    world.set(id, { hp: value });
    world.set(client.self.id, { gold: value - 1 });
    await world.step();
  }
  await world.step(20);
  expect(seen).toEqual([2, 0, 0, 1, 1, 0, 0, 0]);
});

test.each([
  ['despawned', { fate: 'die' }],
  ['out-of-view', { x: 10 }],
])('an entity enters and leaves within one round trip: %s', async (reason, fields) => {
  const { world, join, wolf } = await arena();
  const { client, log } = await join({ latencyMs: 500 });
  await world.step(20);
  const id = wolf();
  await world.step(2);
  world.set(id, fields);
  await world.step(20);
  expect(log).toEqual([
    ['enter', id],
    ['leave', id, reason],
  ]);
  expect(client.entities.size).toBe(1);
});

test('despawn and spawn in one tick; a late command names the despawned id', async () => {
  const { world, join, wolf } = await arena();
  const old = wolf({ hp: 5 });
  const { client, log } = await join();
  world.set(old, { fate: 'die' });
  const newcomer = wolf({ hp: 5 });
  await world.step();
  await world.until(client.command('hit', { target: old }));
  await world.step(5);
  expect(log).toEqual([
    ['leave', old, 'despawned'],
    ['enter', newcomer],
  ]);
  expect(world.get(newcomer).hp).toBe(5);
  await world.until(client.command('hit', { target: newcomer }));
  await world.step(5);
  expect(client.entities.get(newcomer).hp).toBe(4);
});

test.each([2 ** 14, 2 ** 31, 2 ** 32])(
  'play goes on as the tick passes %d and the input number wraps',
  async (wrap) => {
    const { world, join, wolf, inputs } = await arena({ zones: 2, startMs: (wrap - 150) * 50 });
    const id = wolf({ x: 215, fate: 'age' });
    const { client } = await join();
    client.setInput({ dx: 0.5 });
    await world.step(5);
    expect(client.tick).toBeLessThan(wrap);
    inputs.length = 0;
    for (let i = 0; i < 300; i++) {
      await world.step();
      expect([client.tick, client.entities.get(id).hp]).toEqual([world.tick, world.get(id).hp]);
      expect(Math.abs(client.self.x - world.get(client.self.id).x)).toBeLessThanOrEqual(0.01);
    }
    expect(client.tick).toBeGreaterThan(wrap);
    expect(inputs.filter(({ dx }) => dx === 0.5)).toHaveLength(300);
    expect(client.stats.lostSnapshots).toBe(0);
  },
);

test("an entity idles for more than half the range of a snapshot's tick, and then moves", async () => {
  const { world, join, wolf } = await arena();
  const id = wolf();
  const { client, log } = await join();
  await world.step(2 ** 13 + 10);
  world.set(id, { x: 181, hp: 3 });
  await world.step();
  expect(client.entities.get(id)).toMatchObject({ x: 181, hp: 3 });
  expect(log).toEqual([['change', id, ['hp']]]);
});

test.each([{}, { loss: 0.2, latencyMs: 150, jitterMs: 80, duplicates: 0.1 }])(
  '500 entities change every tick, over budget: each is shown and refreshed, and none goes back: %j',
  async (network) => {
    const { world, join, wolf } = await arena();
    const { client, tap, log } = await join(network);
    const ids = Array.from({ length: 500 }, (_, i) =>
      wolf({ x: 160 + (i % 25), y: 70 + 3 * Math.floor(i / 25), fate: 'churn' }),
    );
    const shown = new Map();
    const wentBack = [];
    client.on('change', ({ id, hp }) => {
      if (hp < shown.get(id)) wentBack.push(id);
      shown.set(id, hp);
    });
    await world.step(120);
    expect(wentBack).toEqual([]);
    expect([client.entities.size, shown.size]).toEqual([501, 500]);
    expect(log.filter(([event]) => event === 'leave')).toEqual([]);
    expect(Math.max(...ids.map((id) => world.get(id).hp - shown.get(id)))).toBeLessThan(40);
    expect(Math.max(...tap.received.filter(isSnapshot).map(({ length }) => length))).toBeLessThanOrEqual(1000);
    expect(await world.gateways[0].metric('shardless_partial_snapshots_total')).toBeGreaterThan(100);
  },
);

test.each([
  ['ACKs', never],
  ['ACKs and snapshots', isSnapshot],
])('%s are lost for a minute: memory is bounded, and the view is then right at once', async (_, dropsDown) => {
  const { world, join, wolf } = await arena();
  const id = wolf({ fate: 'age' });
  const { client, tap } = await join();
  const { fullSnapshots } = client.stats;
  Object.assign(tap, { dropsUp: isUpdate, dropsDown, received: [] });
  await world.step(1200);
  const [session] = world.cluster.gateways[0].service.sessions.values();
  expect(session.snapshots.pacer.flights.count).toBeLessThanOrEqual(SNAPSHOT_WINDOW);
  expect(tap.received.filter(isSnapshot).length).toBeLessThanOrEqual(SNAPSHOT_WINDOW);

  const resumedAt = world.tick;
  const ticks = [];
  client.on('snapshot', (tick) => ticks.push(tick));
  Object.assign(tap, { dropsUp: never, dropsDown: never });
  await world.until(() => ticks.length > 0, 10);
  expect(ticks).toEqual([world.tick]);
  expect(ticks[0]).toBeGreaterThan(resumedAt);
  expect(client.entities.get(id).hp).toBe(world.get(id).hp);
  expect(client.stats.fullSnapshots).toBe(fullSnapshots);
});

/** Joins through a socket that can stop reading, or drop what it is given. Its later sockets are sound. */
async function joinWithFaultySocket({ world, join }) {
  const gateway = world.cluster.gateways[0].service;
  const { accept } = gateway;
  const fault = { stalled: false, drops: never, buffer: [], drain: null };
  gateway.accept = (socket) => {
    gateway.accept = accept;
    fault.drain = () => {
      fault.stalled = false;
      for (const bytes of fault.buffer.splice(0)) socket.send(bytes);
    };
    return accept({
      ...socket,
      send: (bytes) =>
        !fault.drops(bytes) && (fault.stalled ? fault.buffer.push(bytes.slice()) > 0 : socket.send(bytes)),
      bufferedBytes: () => fault.buffer.reduce((sum, { length }) => sum + length, 0),
    });
  };
  const { client } = await join();
  const events = [];
  const statuses = [];
  client.onEvent('earned', ({ gold }) => events.push(gold));
  client.on('status', (status) => statuses.push(status));
  return { client, fault, events, statuses };
}

test('a socket stops reading: it is skipped, others keep their rate, and its answer and event arrive', async () => {
  const setting = await arena();
  const { world } = setting;
  const { client, fault, events, statuses } = await joinWithFaultySocket(setting);
  const other = (await setting.join()).client;
  const before = other.stats.snapshots;
  fault.stalled = true;
  const answer = client.command('earn');
  await world.step(60);
  expect(other.stats.snapshots - before).toBe(60);
  expect(fault.buffer.filter(isSnapshot).length).toBeLessThanOrEqual(4);
  expect(await world.gateways[0].metric('shardless_skipped_snapshots_total')).toBeGreaterThan(50);
  fault.drain();
  expect(await world.until(answer, 10)).toEqual({ gold: 1 });
  await world.step(3);
  expect([events, statuses, client.tick]).toEqual([[1], [], world.tick]);
});

test('a dropped snapshot is only skipped; a dropped answer or event closes the socket, and comes again', async () => {
  const setting = await arena();
  const { world } = setting;
  const { client, fault, events, statuses } = await joinWithFaultySocket(setting);
  fault.drops = isSnapshot;
  await world.step(40);
  fault.drops = never;
  await world.step();
  expect([statuses, client.tick]).toEqual([[], world.tick]);

  fault.drops = () => true;
  expect(await world.until(client.command('earn'), 60)).toEqual({ gold: 1 });
  await world.step(20);
  expect([events, statuses, client.self.gold]).toEqual([[1], ['reconnecting', 'connected'], 1]);
  expect(await world.gateways[0].metric('shardless_refusals_total', { reason: 'overflow' })).toBe(1);
});

test('an ACK of a tick that was never sent is refused and counted', async () => {
  const { world, join } = await arena();
  const { client, tap } = await join();
  const ack = { ticks: [world.tick + 1000], heldMs: 0, probed: 0 };
  tap.send(encodeUpdate(new BitWriter(), null, { ack, predicting: false, inputs: [], lossless: true }, 2));
  await world.step(5);
  expect(await world.gateways[0].metric('shardless_refusals_total', { reason: 'ack' })).toBe(1);
  expect([client.tick, client.stats.lostSnapshots]).toEqual([world.tick, 0]);
});
