import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { openRedisBus } from '../../lib/cluster/bus/redis-bus.ts';
import { keyPrefix } from '../../lib/redis/names.ts';
import { silentLogger } from '../../lib/runtime/logger.ts';
import { openRedisStore } from '../../lib/store/redis-store.ts';
import { beatOf, commitOf, many, message, readerOf, SCHEMA } from '../store/fixtures.ts';
import { RedisCluster } from '../support/redis-cluster.ts';
import { waitFor } from '../support/wait.ts';

async function storeOn(options, urlOf = (redis) => redis.url) {
  const redis = await RedisCluster.start({ primaries: 2, ...options });
  onTestFinished(() => redis.stop());
  const store = await openRedisStore({ url: urlOf(redis), world: 'w', logger: silentLogger });
  onTestFinished(() => store.close());
  await store.split(2, 2);
  await store.writeSchema(SCHEMA, null);
  await store.fence(1);
  const primary = await redis.primaryOf(keyPrefix('w', store.partitions.spec.tags[1]));
  const post = (key) => store.post(message({ region: 1 }, 1), key);
  return { redis, store, primary, post };
}

test('a call waits for each replica that could be promoted, even if it has changed nothing itself', async () => {
  const { redis, primary, post } = await storeOn({ replicas: 2, nodeTimeoutMs: 15_000 });
  const [replica] = await redis.replicasOf(primary);
  expect(await post('first')).toBe('posted');
  replica.pause();
  for (const key of ['second', 'second'])
    await expect(post(key)).rejects.toThrow(`only 1 of the 2 replicas of Redis at 127.0.0.1:${primary.port}`);
  replica.resume();
  expect(await waitFor(() => post('second'), 'the replica')).toBe('repeat');
});

test('a dead replica stops counting once Redis would not promote it', async () => {
  const args = ['--repl-timeout', '2', '--cluster-replica-validity-factor', '1'];
  const { redis, primary, post } = await storeOn({ replicas: 1, primaries: 3, nodeTimeoutMs: 1000, args });
  await redis.kill((await redis.replicasOf(primary))[0]);
  await expect(post('a')).rejects.toThrow('only 0 of');
  expect(await waitFor(() => post('a'), 'the replica to be given up', 30_000)).toBe('repeat');
});

test("the docs' ACL user can do everything through a replica's URL, and no request has over 3,999 arguments", async () => {
  const rules = /ACL SETUSER (.*)/.exec(readFileSync('docs/partitions.md', 'utf8'))[1].split(' ');
  const urlOf = (redis) => redis.url.replace('//', '//game:password@');
  const { redis, store, primary } = await storeOn({ replicas: 1, args: ['--user', ...rules] }, urlOf);
  const bus = await openRedisBus({ url: urlOf(redis), world: 'w', logger: silentLogger });
  const monitor = await primary.admin.monitor();
  onTestFinished(() => Promise.all([bus.close(), monitor.disconnect()]));
  const lengths = [];
  monitor.on('monitor', (_, list, source) => source !== 'lua' && lengths.push(list.length));

  const heard = new Set();
  bus.subscribe('news', () => heard.add('bus'));
  store.listen('inbox:0', () => heard.add('bell'));
  await store.beat(beatOf('a', { partition: 1 }));
  const { claim } = await readerOf(store, { region: 1 }).next(true);
  const saved = many(5000, (id) => [`${id}`, 'é 🙂']).flat();
  const posts = many(5000, (n) => message({ region: 0 }, n));
  expect(await store.commit(commitOf({ region: 1, epoch: claim.epoch, saved, posts }))).toEqual({ inboxEnd: 0 });
  await waitFor(async () => (await store.readLists(['inbox:0']))[0].length === 5000, 'the relay');
  await waitFor(async () => {
    bus.publish('news', new Uint8Array(1));
    await store.post(message({ region: 0 }, 1));
    return heard.size === 2;
  }, 'both channels');
  expect(await primary.admin.hvals(`${keyPrefix('w', store.partitions.spec.tags[1])}rows:1`)).toEqual(
    Array(5000).fill('é 🙂'),
  );
  const refused = (await primary.admin.acl('LOG')).filter((entry) => !entry.includes('info'));
  expect([lengths.length > 10, Math.max(...lengths) <= 3999, refused]).toEqual([true, true, []]);
});
