import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { connect } from '../../lib/client/connect.ts';
import { metric, untilReady } from '../../test/support/cluster.ts';
import { RedisCluster } from '../../test/support/redis-cluster.ts';
import { cpuMicros, infoOf, withSite } from '../processes/probes.ts';
import { COMMAND_TICKS, TICK_RATE } from './realm.ts';

const GAME = fileURLToPath(new URL('realm-game.ts', import.meta.url));
const [COLUMNS, CITIZENS, CLIENTS, ZONES] = [16, 50, 200, 2];
const [SETTLING_SECONDS, MEASURED_SECONDS] = [20, 30];

export const POPULATION = CLIENTS + CITIZENS * COLUMNS ** 2;

export interface ShardLoad {
  /** By shard: milliseconds of CPU a second. */
  cpuMs: number[];
  /** To show that the load was the same. */
  perSecond: { commands: number; commits: number; handoffs: number };
}

/** Real zones, a gateway and clients, on one Redis or on a cluster with a partition on each shard. Each has its append-only file. */
export function runShards(count: number): Promise<ShardLoad> {
  return withSite(async ({ cluster, redis }) => {
    const sharded =
      count > 1
        ? await RedisCluster.start({
            primaries: count,
            nodeTimeoutMs: 15_000,
            args: ['--appendonly', 'yes', '--appendfsync', 'everysec'],
          })
        : null;
    cluster.redisUrl = sharded?.url ?? cluster.redisUrl;
    const pids = await Promise.all(
      (sharded?.nodes.map(({ admin }) => admin) ?? [redis]).map((admin) => infoOf(admin, 'process_id')),
    );
    const args = ['--log-level', 'info'];
    const env = { BENCH_COLUMNS: `${COLUMNS}`, BENCH_CITIZENS: `${CITIZENS}` };
    const zones = await Promise.all(
      Array.from({ length: ZONES }, () =>
        cluster.startZone(GAME, { args: [...args, '--partitions', `${count}`], env }),
      ),
    );
    const gateway = await cluster.startGateway({ args });
    await untilReady(gateway);
    const clients = await Promise.all(
      Array.from({ length: CLIENTS }, (_, number) => connect(gateway.url, { params: { number } })),
    );
    await Promise.all(clients.map((client) => client.command('settle')));
    const startedAt = performance.now();
    let [sent, commands] = [0, 0];
    const timer = setInterval(() => {
      const due = (((performance.now() - startedAt) / 1000) * TICK_RATE * CLIENTS) / COMMAND_TICKS;
      while (sent < due)
        clients[sent++ % CLIENTS].command('act').then(
          () => commands++,
          () => {},
        );
    }, 1000 / TICK_RATE);
    const read = async (): Promise<number[]> => [
      performance.now(),
      commands,
      await metric(zones, 'shardless_commit_duration_seconds_count'),
      await metric(zones, 'shardless_handoffs_total'),
      ...pids.map((pid) => cpuMicros([pid]) / 1000),
    ];
    try {
      await sleep(1000 * SETTLING_SECONDS);
      const before = await read();
      await sleep(1000 * MEASURED_SECONDS);
      const [ms, ...gains] = (await read()).map((value, i) => value - before[i]);
      const [resolved, commits, handoffs, ...cpuMs] = gains.map((gain) => (1000 * gain) / ms);
      if (resolved < (0.95 * TICK_RATE * CLIENTS) / COMMAND_TICKS)
        throw new Error('this machine cannot carry the load');
      return { cpuMs, perSecond: { commands: resolved, commits, handoffs } };
    } finally {
      clearInterval(timer);
      await Promise.all(clients.map((client) => client.close()));
      await sharded?.stop();
    }
  });
}
