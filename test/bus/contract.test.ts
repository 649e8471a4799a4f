import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { MemoryBus } from '../../lib/cluster/bus/memory-bus.ts';
import { openRedisBus } from '../../lib/cluster/bus/redis-bus.ts';
import { silentLogger } from '../../lib/runtime/logger.ts';
import { startRedis, uniqueWorld } from '../support/redis.ts';
import { waitFor } from '../support/wait.ts';

let redis;
beforeAll(async () => void (redis = await startRedis()));
afterAll(() => redis?.stop());

/** Each gives the sending and the receiving end of a world of its own. */
async function inMemory() {
  const bus = new MemoryBus();
  return [bus, bus];
}

async function inRedis() {
  const options = { url: redis.url, world: uniqueWorld(), logger: silentLogger };
  const ends = await Promise.all([openRedisBus(options), openRedisBus(options)]);
  onTestFinished(async () => void (await Promise.all(ends.map((bus) => bus.close()))));
  return ends;
}

function record(bus, channel) {
  const heard = [];
  return { heard, cancel: bus.subscribe(channel, (payload) => heard.push(payload)) };
}

/** Waits until earlier subscriptions have taken effect and earlier publishes have arrived. */
async function settle(sender, receiver) {
  const channel = uniqueWorld();
  const { heard, cancel } = record(receiver, channel);
  await waitFor(() => (sender.publish(channel, new Uint8Array()), heard.length > 0), 'a message to get through');
  cancel();
}

describe.each([
  ['memory', inMemory],
  ['Redis', inRedis],
])('%s bus', (_, open) => {
  test('carries any bytes: none, all values, part of a buffer, a megabyte', async () => {
    const [sender, receiver] = await open();
    const { heard } = record(receiver, 'é *:🙂');
    await settle(sender, receiver);
    const all = Uint8Array.from({ length: 256 }, (_, i) => i);
    const large = new Uint8Array(2 ** 20).map((_, i) => i % 251);
    for (const payload of [new Uint8Array(), all, all.subarray(10, 14), large]) sender.publish('é *:🙂', payload);
    expect(heard).toEqual([]);
    await settle(sender, receiver);
    expect(heard.slice(0, 3)).toStrictEqual([new Uint8Array(), all, Uint8Array.of(10, 11, 12, 13)]);
    expect(Buffer.compare(heard[3], large)).toBe(0);
  });

  test("keeps a publisher's order across channels, and delivers to the publisher too", async () => {
    const [bus] = await open();
    const heard = [];
    for (const channel of ['0', '1']) bus.subscribe(channel, ([low, high]) => heard.push(low + 256 * high));
    await settle(bus, bus);
    const numbers = Array.from({ length: 2000 }, (_, i) => i);
    for (const i of numbers) bus.publish(`${i % 2}`, Uint8Array.of(i, i >> 8));
    await settle(bus, bus);
    expect(heard).toEqual(numbers);
  });

  test('a listener hears only its own channel and world, and nothing from before', async () => {
    const [[sender, receiver], [stranger]] = [await open(), await open()];
    sender.publish('a', Uint8Array.of(0));
    await settle(sender, receiver);
    const { heard } = record(receiver, 'a');
    await settle(sender, receiver);
    stranger.publish('a', Uint8Array.of(1));
    await settle(stranger, stranger);
    sender.publish('ab', Uint8Array.of(2));
    sender.publish('a', Uint8Array.of(3));
    await settle(sender, receiver);
    expect(heard).toEqual([Uint8Array.of(3)]);
  });

  test('cancelling, even twice, stops one listener only', async () => {
    const [sender, receiver] = await open();
    const send = async (byte) => {
      await settle(sender, receiver);
      sender.publish('a', Uint8Array.of(byte));
      await settle(sender, receiver);
    };
    const [first, second] = [record(receiver, 'a'), record(receiver, 'a')];
    await send(1);
    first.cancel();
    await send(2);
    second.cancel();
    const third = record(receiver, 'a');
    second.cancel();
    await send(3);
    expect([first, second, third].map(({ heard }) => heard.map(([byte]) => byte))).toEqual([[1], [1, 2], [3]]);
  });

  test('a closed bus hears nothing, and using it does no harm', async () => {
    const [sender, receiver] = await open();
    const { heard, cancel } = record(receiver, 'a');
    await settle(sender, receiver);
    await receiver.close();
    await receiver.close();
    receiver.publish('a', Uint8Array.of(1));
    sender.publish('a', Uint8Array.of(2));
    await settle(sender, sender);
    cancel();
    expect(heard).toEqual([]);
  });
});
