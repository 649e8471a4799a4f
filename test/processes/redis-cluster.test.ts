import { describe, expect, test } from 'vitest';
import { keyPrefix } from '../../lib/redis/names.ts';
import { metric } from '../support/cluster.ts';
import { RedisCluster } from '../support/redis-cluster.ts';
import { waitFor } from '../support/wait.ts';
import { Bank, PATIENCE_MS } from './bank/bank.ts';

async function bankOnCluster(context, replicas, zones = 2) {
  const redis = await RedisCluster.start({ replicas });
  context.onTestFinished(() => redis.stop());
  const bank = await Bank.open(context, { url: redis.url, admin: redis, zones, zoneFlags: ['--partitions', '4'] });
  const root = keyPrefix(bank.cluster.world);
  const { tags } = JSON.parse(await (await redis.primaryOf(root)).admin.hget(`${root}world`, 'partitions'));
  return { redis, bank, keys: tags.map((tag) => keyPrefix(bank.cluster.world, tag)) };
}

describe('on a Redis Cluster, the bank keeps its invariants', { timeout: 5 * PATIENCE_MS }, () => {
  test.for([
    { what: 'a primary is killed', partition: 2 },
    { what: "partition 0's primary is killed", partition: 0 },
    { what: 'a primary and a zone are killed together', partition: 2, andZone: true },
  ])('and loses no command that was resolved, when $what', async ({ partition, andZone }, context) => {
    const { redis, bank, keys } = await bankOnCluster(context, 1, andZone ? 3 : 2);
    const primary = await redis.primaryOf(keys[partition]);
    const [replica] = await redis.replicasOf(primary);
    for (const customer of bank.customers) customer.waited = { commandMs: 0, snapshotMs: 0 };
    await Promise.all([redis.kill(primary), andZone && bank.zones.pop().stop('SIGKILL')]);
    await waitFor(async () => (await redis.primaryOf(keys[partition])) === replica, 'the failover', PATIENCE_MS);
    await waitFor(async () => (await replica.admin.cluster('INFO')).includes('state:ok'), 'the shard', PATIENCE_MS);
    await bank.play();
    await redis.restart(primary);
    await redis.untilSound(3);
    await bank.play();
    const longest = (what) => Math.max(...bank.customers.map(({ waited }) => waited[what]));
    console.log(`Longest waits: ${longest('commandMs')} ms for a command, ${longest('snapshotMs')} ms for a snapshot`);
    expect(await bank.close()).toBe(0);
    expect(await metric(bank.zones, 'shardless_partition_broken_queues')).toBe(0);
    expect(await metric(bank.zones, 'shardless_replica_wait_seconds_count')).toBeGreaterThan(0);
  });

  test('when every shard is restored from a backup that was taken as the docs say', async (context) => {
    const { redis, bank } = await bankOnCluster(context, 0);
    const toAll = (...command) => Promise.all(redis.nodes.map(({ admin }) => admin.call(...command)));
    const died = await bank.riskWrites(async () => {
      await toAll('CLIENT', 'PAUSE', 30_000, 'WRITE');
      await toAll('BGSAVE');
      await toAll('CLIENT', 'UNPAUSE');
    });
    await bank.play();
    await waitFor(
      async () => (await toAll('INFO')).every((info) => info.includes('rdb_bgsave_in_progress:0')),
      'the backup',
    );
    await Promise.all([...bank.zones, ...bank.gateways].map((service) => service.stop('SIGKILL')));
    await Promise.all(bank.customers.map((customer) => customer.logOut()));
    died();
    await Promise.all(redis.nodes.map((node) => redis.restart(node)));
    await redis.untilSound(0);
    await bank.start(2, 1);
    expect(await bank.close()).toBeGreaterThan(0);
    expect(await metric(bank.zones, 'shardless_partition_broken_queues')).toBe(0);
  });

  test('while its slots move to other shards, a few keys at a time', async (context) => {
    const { redis, bank, keys } = await bankOnCluster(context, 0);
    for (const key of [keys[2], keys[0]]) {
      const from = await redis.primaryOf(key);
      const to = redis.nodes.find((node) => node !== from);
      const refused = async () =>
        Number(/errorstat_TRYAGAIN:count=(\d+)/.exec(await from.admin.info('errorstats'))?.[1] ?? 0) +
        Number(/errorstat_ASK:count=(\d+)/.exec(await from.admin.info('errorstats'))?.[1] ?? 0);
      await redis.migrate(key, to, async () => {
        const before = await refused();
        await waitFor(async () => (await refused()) > before, 'a script to meet the moving slot', PATIENCE_MS);
      });
      await waitFor(async () => (await redis.primaryOf(key)) === to, 'the slot to have moved', PATIENCE_MS);
      await bank.play();
    }
    expect(await bank.close()).toBe(0);
  });
});
