import { describe, expect, test } from 'vitest';
import { metric } from '../support/cluster.ts';
import { startOwnRedis } from '../support/redis.ts';
import { waitFor } from '../support/wait.ts';
import { adminOf, Bank, PATIENCE_MS } from './bank/bank.ts';

async function ownRedis(context, options) {
  const redis = await startOwnRedis(options);
  context.onTestFinished(() => redis.stop());
  return Object.assign(redis, { admin: adminOf(context, redis.url) });
}

/** Takes out of the list the service with the most of a metric, so that the fault is sure to hit something. */
async function takeBusiest(services, name) {
  const busiest = async () => {
    const counts = await Promise.all(services.map((service) => metric(service, name)));
    return Math.max(...counts) > 0 && services[counts.indexOf(Math.max(...counts))];
  };
  return services.splice(services.indexOf(await waitFor(busiest, name, PATIENCE_MS)), 1)[0];
}

describe.concurrent('the bank keeps its invariants', { timeout: 5 * PATIENCE_MS }, () => {
  test('when a gateway is killed, and another is stopped until its clients have left', async (context) => {
    const { url, admin } = await ownRedis(context, {});
    const bank = await Bank.open(context, { url, admin, gateways: 3 });
    await (await takeBusiest(bank.gateways, 'shardless_clients')).stop('SIGKILL');
    await bank.play();

    const sleeper = await takeBusiest(bank.gateways, 'shardless_clients');
    sleeper.signal('SIGSTOP');
    await bank.play();
    // It wakes with sessions and commands that have since gone elsewhere.
    sleeper.signal('SIGCONT');
    bank.gateways.push(sleeper);
    await bank.play();
    expect(await bank.close()).toBe(0);
  });

  test('when a zone is killed, and another is stopped past its lease', async (context) => {
    const { url, admin } = await ownRedis(context, {});
    const bank = await Bank.open(context, { url, admin, zones: 3 });
    await (await takeBusiest(bank.zones, 'shardless_regions')).stop('SIGKILL');
    await bank.untilSharedBy(bank.zones);
    await bank.play();

    const sleeper = await takeBusiest(bank.zones, 'shardless_regions');
    sleeper.signal('SIGSTOP');
    await bank.untilSharedBy(bank.zones);
    await bank.play();
    // It wakes believing that it owns regions that have since moved on.
    sleeper.signal('SIGCONT');
    bank.zones.push(sleeper);
    const lost = () => metric(sleeper, 'shardless_region_changes_total{change="lost"}');
    await waitFor(lost, 'the zone to stand down', PATIENCE_MS);
    await bank.untilSharedBy(bank.zones);
    expect(await bank.close()).toBe(0);
  });

  test('when everything is stopped and started again, gently and then not', async (context) => {
    const redis = await ownRedis(context, { aof: true });
    const bank = await Bank.open(context, { url: redis.url, admin: redis.admin });
    for (const signal of ['SIGTERM', 'SIGKILL']) {
      await Promise.all([...bank.zones, ...bank.gateways].map((service) => service.stop(signal)));
      await Promise.all(bank.customers.map((customer) => customer.logOut()));
      await redis.restart();
      await bank.start(2, 1);
      await bank.play();
    }
    expect(await bank.close()).toBe(0);
  });

  test('when Redis restarts from its append-only file, and then is paused', async (context) => {
    const redis = await ownRedis(context, { aof: true });
    const bank = await Bank.open(context, { url: redis.url, admin: redis.admin });
    await redis.restart();
    await bank.play();

    const warnings = () =>
      bank.zones.map(
        ({ logs }) => logs.filter(({ connection, level }) => connection === 'store' && level === 'warn').length,
      );
    const before = warnings();
    redis.pause();
    // By then their calls have timed out, though Redis will still run them, and so have their leases.
    await waitFor(() => warnings().every((count, i) => count > before[i]), 'the zones to give up', PATIENCE_MS);
    redis.resume();
    expect(await bank.close()).toBe(0);
  });

  test('when a Redis that forbids INFO restarts without its last writes', async (context) => {
    const user = ['--user', 'game', 'on', '>secret', '~{shardless:*', '&shardless:*', '+@all', '-@dangerous'];
    const redis = await ownRedis(context, { aof: false, args: user });
    const url = `redis://game:secret@127.0.0.1:${redis.port}`;
    expect(await redis.admin.acl('DRYRUN', 'game', 'INFO')).toMatch(/no permissions/);
    const bank = await Bank.open(context, { url, admin: redis.admin });
    const died = await bank.riskWrites(() => redis.admin.save());
    await bank.play();
    await redis.kill();
    died();
    await redis.restart();
    expect(await bank.close()).toBeGreaterThan(0);
  });

  test('when the master is demoted, takes older data, and is promoted again', async (context) => {
    const args = ['--repl-diskless-sync-delay', '0'];
    const [master, other] = await Promise.all([ownRedis(context, { args }), ownRedis(context, { args })]);
    const copy = async (from, to) => {
      await to.admin.replicaof('127.0.0.1', from.port);
      await waitFor(async () => (await to.admin.info()).includes('link_status:up'), 'replication', PATIENCE_MS);
      await to.admin.replicaof('NO', 'ONE');
    };
    const bank = await Bank.open(context, { url: master.url, admin: master.admin });
    const demoted = await bank.riskWrites(() => copy(master, other));
    await bank.play();
    await copy(other, master);
    demoted();
    expect(await bank.close()).toBeGreaterThan(0);
  });

  test('when the master is killed, and Sentinel promotes its replica', async (context) => {
    const args = ['--repl-diskless-sync-delay', '0'];
    const master = await ownRedis(context, { args });
    const replica = await ownRedis(context, { args: [...args, '--replicaof', '127.0.0.1', `${master.port}`] });
    await waitFor(async () => (await replica.admin.info()).includes('link_status:up'), 'replication', PATIENCE_MS);
    const sentinel = await ownRedis(context, {
      sentinel: [`sentinel monitor main 127.0.0.1 ${master.port} 1`, 'sentinel failover-timeout main 5000'],
    });
    const url = `redis+sentinel://127.0.0.1:${sentinel.port}/main`;
    const bank = await Bank.open(context, { url, admin: master.admin });
    const replicas = () => sentinel.admin.call('SENTINEL', 'REPLICAS', 'main');
    await waitFor(async () => (await replicas()).length > 0, 'Sentinel to find the replica', PATIENCE_MS);

    // Replication keeps order, so once the mark has arrived, so has all that came before it.
    const died = await bank.riskWrites(async () => {
      await master.admin.set('mark', 1);
      await waitFor(() => replica.admin.exists('mark'), 'the mark to replicate', PATIENCE_MS);
    });
    await master.kill();
    died();
    // Only now, or a busy machine would fail over too early.
    await sentinel.admin.call('SENTINEL', 'SET', 'main', 'down-after-milliseconds', 1000);
    await waitFor(async () => (await replica.admin.role())[0] === 'master', 'the promotion', PATIENCE_MS);
    bank.admin = replica.admin;
    await bank.close();
  });
});
