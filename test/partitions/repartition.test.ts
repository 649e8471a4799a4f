import { Redis } from 'ioredis';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { homeOf } from '../../lib/cluster/targets.ts';
import { nameOf } from '../../lib/model/identity.ts';
import { keyPrefix, slotOf, SLOTS, spreadTags } from '../../lib/redis/names.ts';
import { silentLogger } from '../../lib/runtime/logger.ts';
import { openRedisStore } from '../../lib/store/redis-store.ts';
import { repartition } from '../../services/host/repartition/repartition.ts';
import { BANK, crypt, house, WORLD } from '../spaces/realm.ts';
import { beatOf, message } from '../store/fixtures.ts';
import { readKeys } from '../support/read-keys.ts';
import { RedisCluster } from '../support/redis-cluster.ts';
import { startOwnRedis, uniqueWorld } from '../support/redis.ts';
import { storedWorld } from '../support/stored-world.ts';
import { MIDDLES, partitioned } from './fixtures.ts';

const logger = silentLogger;
const STEPS = ['draining', 'copying', 'verifying', 'switching', 'deleting'];
let [redis, admin, cluster, made] = [];

/** A world that has some of everything, and stops with something in its queues. */
async function makeWorld() {
  const { world, player, go, play, logOut, chest, travel, shards, pays, does, at, open } = await partitioned({
    graceSeconds: 0,
  });
  const [ann, bob, cy] = [
    await player('ann', 5, 5, house()),
    await player('bob', ...MIDDLES[3]),
    await player('cy', 9, 9, crypt()),
  ];
  await go(ann, ...MIDDLES[1], WORLD);
  await world.until(() => open().length === 1);
  await logOut(bob);
  const chests = [await chest(0, 5), await chest(1, 5), await chest(2, 5)];
  await travel(chests[1], 3);
  for (const to of [{ player: 'bob' }, { player: 'nobody' }, BANK, 12345])
    await world.send(to, 'pay', { gold: 2 }, { key: JSON.stringify(to) });
  await world.ask(BANK, 'pay', { gold: 1 }, { key: 'asked' });
  await at(BANK, (_, ctx) =>
    ctx.send(
      BANK,
      'run',
      does(() => {}),
      { afterTicks: 72_000 },
    ),
  );
  await world.step(400);
  await play(ann, (self) => void (self.gold = 9));
  shards[1].stall(true);
  void ann.command('run', does(pays(cy.self.id, 4))).catch(() => {});
  await world.step(5);
  await world.close();
  const keys = shards.map(({ primary }) => primary.keys);
  expect(keys[1].hashes.get('outgoing').size).toBeGreaterThan(0);
  expect(keys.some(({ sortedSets }) => sortedSets.has('alarms'))).toBe(true);
  return {
    keys,
    ids: [...chests, ...[ann, bob, cy].map(({ self }) => self.id)],
    stored: storedWorld(world.cluster.store.keys),
  };
}

beforeAll(async () => {
  made = await makeWorld();
  redis = await startOwnRedis();
  cluster = await RedisCluster.start();
  admin = new Redis(redis.url);
});
afterAll(() => Promise.all([admin?.disconnect(), redis?.stop(), cluster?.stop()]));

/** That world in the real Redis, with no leases. */
async function stopped() {
  const world = uniqueWorld();
  const tags = spreadTags(world, 4, 0);
  await admin.hset(`${keyPrefix(world)}world`, {
    format: 2,
    moved: 1,
    partitions: JSON.stringify({ regions: 4, generation: 0, tags }),
  });
  for (const [i, { hashes, lists, sortedSets, strings, expiring }] of made.keys.entries()) {
    const keyOf = (name) => keyPrefix(world, tags[i]) + name;
    for (const [name, fields] of hashes) if (fields.size > 0) await admin.hset(keyOf(name), fields);
    for (const [name, list] of lists) await admin.rpush(keyOf(name), ...list);
    for (const [name, scores] of sortedSets)
      if (name !== 'leases') for (const [member, score] of scores) await admin.zadd(keyOf(name), score, member);
    for (const [name, text] of strings) await admin.set(keyOf(name), text);
    for (const [name, at] of expiring) await admin.pexpire(keyOf(name), at);
  }
  const run = (options) => repartition({ redis: redis.url, world, logger, onProgress() {}, ...options });
  async function open(url = redis.url) {
    const store = await openRedisStore({ url, world, logger });
    onTestFinished(() => store.close());
    return store;
  }
  return { world, tags, run, open, keys: () => admin.keys(`{shardless:${world}*`) };
}

const contentOf = ({ regions, logs, directory, unseen, ...rest }) => ({
  ...rest,
  regions: [...regions].map(([index, { rows, schemaVersion, name }]) => [index, schemaVersion, name, new Set(rows)]),
  logs: [...logs].map(([name, entries]) => [name, entries.length]),
  unseen: new Set(unseen),
  directory: new Set(directory),
});

async function expectWhole(at, world, store) {
  expect(contentOf(storedWorld(await readKeys(at, world)))).toEqual(contentOf(made.stored));
  for (const id of made.ids) expect((await store.readEntity(`${id}`)).records[0]).toContain(`"id":${id}`);
  for (const player of ['ann', 'bob', 'cy']) expect(await store.readEntity(`"${player}"`)).not.toBeNull();
  expect(
    (await store.readEntity(nameOf(BANK), homeOf(BANK, { spec: { world: { regions: [2, 2] } } }))).records[0],
  ).toContain('"gold":3');
  expect(await store.countInstances()).toEqual({ crypt: 1, house: 1 });
  const bank = { region: homeOf(BANK, { spec: { world: { regions: [2, 2] } } }) };
  for (const [to, key = to] of [[{ player: 'bob' }], [{ player: 'nobody' }], [bank, BANK]])
    expect(await store.post(message(to, 1), JSON.stringify(key))).toBe('repeat');
  const { ticket } = await store.ask(message(bank, 1), 'another', 'asked');
  expect(await store.readAnswer(ticket)).toEqual({ text: expect.any(String) });
}

test('a world is whole after each of several counts, and a back end that was open follows it', async () => {
  const { world, run, open, keys } = await stopped();
  const store = await open();
  for (const partitions of [3, 1, 2, 4]) {
    expect(await run({ partitions })).toMatchObject({ partitions, restartedQueues: 0 });
    await expectWhole(admin, world, store);
    const { tags } = store.partitions.spec;
    expect(tags).toHaveLength(partitions);
    expect((await keys()).filter((key) => !key.endsWith('}:world') && !tags.some((tag) => key.includes(tag)))).toEqual(
      [],
    );
  }
  expect(await run({ partitions: 4, toRedis: redis.url.replace('127.0.0.1', 'localhost') })).toMatchObject({
    items: 0,
  });
  await expectWhole(admin, world, store);
});

const breakAt = (step, skips) => (now) => {
  if (now === step && skips-- === 0) throw new Error('killed');
};

test.each([...STEPS.map((step) => [step, 0]), ['copying', 9], ['deleting', 1]])(
  'a run that breaks off while %s (%i) is finished by the next',
  async (step, skips) => {
    const { world, run, open } = await stopped();
    await expect(run({ partitions: 3, onProgress: breakAt(step, skips) })).rejects.toThrow('killed');
    if (step !== 'deleting') await expect(open()).rejects.toThrow('run "shardless repartition" again');
    expect(await run({ partitions: 3 })).toMatchObject({ partitions: 3 });
    await expectWhole(admin, world, await open());
  },
);

test('one that has broken off is undone by asking for the old count', async () => {
  const { world, run, open, keys, tags } = await stopped();
  await expect(run({ partitions: 3, onProgress: breakAt('verifying', 0) })).rejects.toThrow('killed');
  await run({ partitions: 4 });
  await expectWhole(admin, world, await open());
  expect((await keys()).filter((key) => !tags.some((tag) => key.includes(tag)))).toEqual([`${keyPrefix(world)}world`]);
});

test.concurrent.for(['copying', 'switching', 'deleting'])(
  'a move to a cluster that breaks off while %s is finished by the next',
  async (step) => {
    const { world, run, keys } = await stopped();
    const options = { partitions: 2, toRedis: cluster.url };
    await expect(run({ ...options, onProgress: breakAt(step, 0) })).rejects.toThrow('killed');
    await run(options);
    const store = await openRedisStore({ url: cluster.nodes[0].url, world, logger });
    expect([store.partitions.count, await store.countInstances()]).toEqual([2, { crypt: 1, house: 1 }]);
    for (const id of made.ids) expect(await store.readEntity(`${id}`)).not.toBeNull();
    await store.close();
    expect((await keys()).filter((key) => !key.endsWith('}:world'))).toEqual([]);
    await expect(openRedisStore({ url: redis.url, world, logger })).rejects.toThrow(
      /has moved to Redis at 127.0.0.1:\d+/,
    );
  },
);

test('a copy that differs is not switched to', async () => {
  const { world, run, open } = await stopped();
  const onProgress = (step, more) => {
    if (step === 'verifying' && more === 0)
      void admin.hset(`${keyPrefix(world, spreadTags(world, 3, 1)[2])}rows:3`, 1, 'x');
  };
  await expect(run({ partitions: 3, onProgress })).rejects.toThrow('differs from the world');
  await expectWhole(admin, world, await open());
});

test('of two runs at once, the later one wins', async () => {
  const { world, run, open } = await stopped();
  let later;
  const onProgress = (step) => void (step === 'copying' && (later ??= run({ partitions: 2 })));
  await run({ partitions: 3, onProgress }).catch(() => {});
  await later.catch(() => run({ partitions: 2 }));
  await expectWhole(admin, world, await open());
});

test('it refuses by name what it cannot do, and leaves the world open', async () => {
  const { world, tags, run, open } = await stopped();
  const [store, other] = [await open(), await open(cluster.url)];
  await expect(run({ partitions: 5 })).rejects.toThrow('makes only 4');
  await expect(run({ world: 'none' })).rejects.toThrow('no world named "none"');
  await other.writeSchema({ hash: 'h', text: '{}' }, null);
  await expect(run({ toRedis: cluster.url })).rejects.toThrow(/has a world named .* already/);
  await admin.set(`${keyPrefix(world, tags[2])}mine`, 1);
  await expect(run({ partitions: 2 })).rejects.toThrow('a key named "mine"');
  await admin.del(`${keyPrefix(world, tags[2])}mine`);
  await expectWhole(admin, world, store);

  const beat = () => store.beat(beatOf('g', { member: { id: 'gateway-1', role: 'gateway', details: '' } }));
  await beat();
  const beating = setInterval(beat, 100);
  await expect(run({ partitions: 2 }).finally(() => clearInterval(beating))).rejects.toThrow(
    /Stop its zones and gateways first: .*gateway-1/,
  );
});

test('a queue that has stopped needs --force', async () => {
  const { world, tags, run, open } = await stopped();
  const [target] = made.keys[1].hashes.get('outgoing').keys();
  await admin.hset(`${keyPrefix(world, tags[target])}cursors`, 1, '999 1');
  await expect(run({ partitions: 2 })).rejects.toThrow('Queues of partition 1 have stopped');
  expect(await run({ force: true })).toEqual({ partitions: 4, items: 0, restartedQueues: 1 });
  await expectWhole(admin, world, await open());
});

test('a back end that has followed a move finds the world again after a restore from before it', async () => {
  const { world, run, open, keys } = await stopped();
  const store = await open();
  const backup = await Promise.all((await keys()).map(async (key) => [key, await admin.dumpBuffer(key)]));
  await run({ partitions: 2 });
  await store.look();
  await admin.del(await keys());
  for (const [key, value] of backup) await admin.restore(key, 0, value);
  expect([await store.post(message({ player: 'bob' }, 1)), store.partitions.count]).toEqual(['posted', 4]);

  await admin.del(await admin.keys(`${keyPrefix(world, store.partitions.spec.tags[2])}*`));
  await expect(store.post(message({ region: 2 }, 1))).rejects.toThrow('Partition 2 of the world is missing');
  await run({ force: true });
  expect(await store.post(message({ region: 2 }, 1))).toBe('posted');
});

test("tags spread evenly over equal shards, and partition 0's is with the root", () => {
  const shardOf = (key) => Math.floor((3 * slotOf(key)) / SLOTS);
  for (const world of ['default', 'a', 'b']) {
    const shards = spreadTags(world, 6, 0).map((tag) => shardOf(keyPrefix(world, tag)));
    expect([shards[0], shards.toSorted()]).toEqual([shardOf(keyPrefix(world)), [0, 0, 1, 1, 2, 2]]);
  }
});
