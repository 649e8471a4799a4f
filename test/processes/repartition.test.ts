import { fileURLToPath } from 'node:url';
import { connect } from 'shardless/client';
import { expect, test } from 'vitest';
import { signToken } from '../../services/host/tokens.ts';
import { adminPage, Cluster, untilReady } from '../support/cluster.ts';
import { RedisCluster } from '../support/redis-cluster.ts';
import { startOwnRedis } from '../support/redis.ts';
import { adminOf, Bank, PATIENCE_MS } from './bank/bank.ts';

const KEEP = fileURLToPath(new URL('../../bench/spaces/keep.ts', import.meta.url));
const timeout = 3 * PATIENCE_MS;

async function servers(context) {
  const [single, sharded] = await Promise.all([startOwnRedis(), RedisCluster.start()]);
  context.onTestFinished(() => Promise.all([single.stop(), sharded.stop()]));
  return { single, sharded };
}

test.concurrent(
  'the bank moves from one Redis to a cluster, and to another count, through kills',
  { timeout },
  async (context) => {
    const { single, sharded } = await servers(context);
    const bank = await Bank.open(context, { url: single.url, admin: adminOf(context, single.url) });
    const { cluster } = bank;
    for (const [flags, killedAt] of [
      [['--partitions', '4', '--to-redis', sharded.url], /Copying/],
      [['--partitions', '3'], /Verifying/],
    ]) {
      await Promise.all([...bank.zones, ...bank.gateways].map((service) => service.stop('SIGKILL')));
      await Promise.all(bank.customers.map((customer) => customer.logOut()));
      const args = ['repartition', ...cluster.worldFlags, ...flags];
      const first = cluster.run(args);
      await first.waitForOutput(killedAt);
      await first.stop('SIGKILL');
      const { code, stdout, stderr } = await cluster.run(args).exited;
      expect([code, stdout], stderr).toEqual([0, expect.stringContaining(`has ${flags[1]} partitions`)]);
      [cluster.redisUrl, bank.admin] = [sharded.url, sharded];
      await bank.start(2, 1);
      await bank.play();
    }
    expect(await bank.close()).toBe(0);
  },
);

test.concurrent(
  'instances, status and the inspector work on a cluster, and --partitions must match',
  { timeout },
  async (context) => {
    const { sharded } = await servers(context);
    const cluster = await Cluster.create(context, sharded);
    const tokenSecret = 'a secret of the tests';
    // The gateway is there first, and only one of the zones is told.
    const gateway = await cluster.startGateway({ env: { SHARDLESS_TOKEN_SECRET: tokenSecret } });
    const zones = [await cluster.startZone(KEEP, { args: ['--partitions', '2'] }), await cluster.startZone(KEEP)];
    const join = async ({ url }) => connect(url, { token: await signToken('ann', { tokenSecret }, 600) });
    await untilReady(gateway);
    let ann = await join(gateway);
    context.onTestFinished(() => ann.close());
    await ann.command('visit', { n: 1 });
    await ann.command('enter', { key: 'a' });
    const { stdout } = await cluster.run(['status', ...cluster.worldFlags]).exited;
    expect(stdout).toMatch(/Partition +Queued +Oldest +Stopped queues\s+0 +\d+ +\d+ ms +0\s+1 /);
    expect((await adminPage(zones[1], '/inspector/world')).status).toBe(200);
    const refused = await cluster.run(['zone', KEEP, ...cluster.worldFlags, '--partitions', '1']).exited;
    expect([refused.code, refused.stderr]).toEqual([
      1,
      expect.stringContaining('--partitions is 1, but the world has 2'),
    ]);

    const seen = [...ann.entities.keys()];
    await Promise.all([gateway, ...zones].map((each) => each.stop('SIGKILL')));
    await ann.close();
    expect((await cluster.run(['repartition', ...cluster.worldFlags, '--partitions', '1']).exited).code).toBe(0);
    const [next] = await Promise.all([
      cluster.startGateway({ env: { SHARDLESS_TOKEN_SECRET: tokenSecret } }),
      cluster.startZone(KEEP),
    ]);
    await untilReady(next);
    ann = await join(next);
    expect(ann.space).toEqual({ name: 'crypt', key: 'a' });
    // Some have wandered off.
    expect(seen.filter((id) => ann.entities.has(id)).length).toBeGreaterThan(seen.length / 2);
    expect((await cluster.status()).instances).toMatchObject({ crypt: { open: 1 } });
  },
);
