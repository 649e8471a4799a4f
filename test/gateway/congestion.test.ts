import { expect, test } from 'vitest';
import { arena } from './arena.ts';

/** A client among changing wolves. By default there are so many that each snapshot fills the budget: 21 kB a second. */
async function crowded(options = {}, wolves = 150) {
  const { world, join, wolf } = await arena();
  for (let i = 0; i < wolves; i++) await wolf({ x: 160 + (i % 15) * 3, y: 85 + Math.floor(i / 15) * 3, fate: 'churn' });
  const { client } = await join(options);
  /** Plays for some seconds. The age is that of the view just before each tick's snapshot is due. */
  const play = async (seconds) => {
    const before = client.stats;
    let oldestMs = 0;
    for (let i = 0; i < 20 * seconds; i++) {
      await world.step();
      oldestMs = Math.max(oldestMs, 50 * (world.tick + 1 - client.tick));
    }
    const [snapshots, bytes] = ['snapshots', 'bytesReceived'].map((name) => client.stats[name] - before[name]);
    return { oldestMs, perSecond: snapshots / seconds, bytesEach: bytes / snapshots, bytesPerSecond: bytes / seconds };
  };
  const throttled = () => world.gateways[0].metric('shardless_throttled_clients');
  return { client, play, throttled };
}

test.each([
  [12_000, 0],
  [5000, 100],
  [2000, 40],
  [1500, 200],
])('on a link of %i bytes a second and %i ms, the view stays young, and recovers', async (cap, latencyMs) => {
  const { client, play, throttled } = await crowded({ latencyMs });
  const free = await play(2);
  expect(free).toMatchObject({ perSecond: 20 });
  expect(free.bytesEach).toBeGreaterThan(900);

  client.network.bytesPerSecond = cap;
  // What was sent before the gateway could know has to get through first.
  await play(3 + 18_000 / cap);
  const capped = await play(30);
  expect(capped.oldestMs).toBeLessThan(1000);
  expect(capped.perSecond).toBeLessThan(15);
  if (cap <= 5000) expect(capped.bytesEach).toBeLessThan(600);
  expect(capped.bytesPerSecond).toBeGreaterThan(cap / 3);
  expect([await throttled(), client.status]).toEqual([1, 'connected']);

  client.network.bytesPerSecond = 0;
  await play(3);
  const after = await play(2);
  expect([after.perSecond, await throttled()]).toEqual([20, 0]);
  expect(after.bytesEach).toBeGreaterThan(900);
});

test.each([
  ['loss', { loss: 0.2 }],
  ['jitter', { jitterMs: 100 }],
  ['a longer route', { latencyMs: 200 }],
  ['a far longer route', { latencyMs: 600 }],
  ['a longer route with jitter', { latencyMs: 250, jitterMs: 40 }],
  ['a longer route with heavy loss', { latencyMs: 500, loss: 0.6 }],
])('%s is not taken for congestion', async (_, conditions) => {
  const { client, play, throttled } = await crowded();
  await play(1);
  Object.assign(client.network, conditions);
  await play(1);
  for (let i = 0; i < 6; i++) expect([(await play(1)).bytesEach > 900, await throttled()]).toEqual([true, 0]);
});

test.each([300, 600, 1500])('a stall of %i ms is not taken for congestion', async (ms) => {
  const { client, play, throttled } = await crowded({ latencyMs: 40 });
  for (let i = 0; i < 5; i++) {
    await play(1.05);
    // One slow packet holds up all that follow it, as a retransmission does.
    client.network.latencyMs = 2 * ms;
    await play(0.05);
    client.network.latencyMs = 40;
    await play(ms / 1000 + 0.5);
    expect(await throttled()).toBe(0);
  }
});

test('a light stream is not cut for the delay of a busy machine', async () => {
  const { client, play, throttled } = await crowded({}, 8);
  await play(1);
  for (const latencyMs of [150, 200, 160, 0]) {
    client.network.latencyMs = latencyMs;
    await play(0.5);
    expect([(await play(1)).perSecond, await throttled()]).toEqual([20, 0]);
  }
});

test.each([1500, 800])('a light stream stays young on a link of %i bytes a second', async (cap) => {
  const { client, play, throttled } = await crowded({ latencyMs: 40 }, 8);
  await play(2);
  client.network.bytesPerSecond = cap;
  await play(5);
  expect((await play(30)).oldestMs).toBeLessThan(1000);
  expect(await throttled()).toBe(1);
});

test.each([8, 150])('among %i wolves, a long overload is forgotten in 3 s', async (wolves) => {
  const { client, play } = await crowded({}, wolves);
  await play(1);
  for (const latencyMs of [300, 400, 400, 500, 400, 600, 600, 700, 600, 800]) {
    client.network.latencyMs = latencyMs;
    await play(1);
  }
  client.network.latencyMs = 0;
  await play(3);
  expect((await play(1)).perSecond).toBe(20);
});
