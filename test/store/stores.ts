import { afterAll, beforeAll, describe, onTestFinished } from 'vitest';
import { silentLogger } from '../../lib/runtime/logger.ts';
import { Keyspace } from '../../lib/store/memory/keyspace.ts';
import { MemoryStore } from '../../lib/store/memory-store.ts';
import { openRedisStore } from '../../lib/store/redis-store.ts';
import { LIMITS } from '../../lib/store/store.ts';
import { startOwnRedis, startRedis, uniqueWorld } from '../support/redis.ts';
import { waitFor } from '../support/wait.ts';
import { beatOf, connectTo, deleteWorld, keysOf } from './fixtures.ts';

/** Defines the same tests for both stores. `open` gives a test an empty world, and ways to act behind its store's back. */
export function describeStores(define) {
  let shared;
  beforeAll(async () => void (shared = await startRedis()));
  afterAll(() => shared?.stop());
  describe('memory store', () => define(inMemory));
  describe('Redis store', () => define((options) => inRedis(shared, options)));
}

/** Lets more than `ms` pass, in steps too short for a grace period, while only `ids` beat. */
export async function outlast({ store, shiftClock }, ids, ms = LIMITS.leaseMs) {
  for (let passedMs = 0; passedMs <= ms; passedMs += 100) {
    await shiftClock(100);
    for (const id of ids) await store.beat(beatOf(id));
  }
}

async function inMemory() {
  let wallMs = 1_700_000_000_000;
  const store = await MemoryStore.open(() => wallMs);
  let saved;
  return {
    store,
    shiftClock: async (ms) => void (wallMs += ms),
    ageKeys: async (ms) => void (wallMs += ms),
    isUntouched: async () => Object.values(store.keys).every((keys) => keys.size === 0),
    write: async (command, key, ...rest) => {
      const keyspace = new Keyspace(
        () => wallMs,
        () => {},
      );
      keyspace.keys = store.keys;
      keyspace.call([command, key, ...rest.map(String)]);
    },
    wallClockMs: async () => wallMs,
    save: async () => void (saved = store.dump()),
    restartFromSave: async () => store.restart(saved),
  };
}

async function inRedis(shared, { restarts = false } = {}) {
  const redis = restarts ? await startOwnRedis() : shared;
  const world = uniqueWorld();
  const store = await openRedisStore({ url: redis.url, world, logger: silentLogger });
  const admin = await connectTo(redis.url);
  onTestFinished(async () => {
    if (!restarts) await deleteWorld(admin, world);
    await Promise.all([store.close(), admin.close()]);
    if (restarts) await redis.stop();
  });
  return {
    store,
    shiftClock: (ms) => admin.client.hincrby(`{shardless:${world}}:world`, 'birthMs', -ms),
    async ageKeys(ms) {
      for (const key of await keysOf(admin, world, 'key:*')) {
        await admin.client.pexpire(key, (await admin.client.pttl(key)) - ms);
      }
    },
    isUntouched: async () => (await keysOf(admin, world)).length === 0,
    write: (command, key, ...rest) => admin.client.call(command, `{shardless:${world}}:${key}`, ...rest),
    wallClockMs: async () => Number((await admin.client.time())[0]) * 1000,
    save: () => admin.client.save(),
    async restartFromSave() {
      await redis.restart();
      await waitFor(() => store.look(), 'the store to reconnect');
      await waitFor(() => admin.client.ping(), "the test's own connection to be back");
    },
  };
}
