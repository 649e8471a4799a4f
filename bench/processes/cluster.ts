import { setTimeout } from 'node:timers/promises';
import { metric, untilReady } from '../../test/support/cluster.ts';
import type { NodeProcess } from '../../test/support/node-process.ts';
import type { Report } from '../../tools/bots/report.ts';
import { ask, cpuMicros, here, infoOf, MEMORY_HOOK, memoryOf, withSite } from './probes.ts';

const ZONES = 2;
const SETTLE_SECONDS = 10;
const BOTS_PER_SECOND = 200;

export interface ClusterRun {
  /** CPU for each snapshot that was sent. */
  micros: { zones: number; gateway: number; redis: number };
  /** What the bots' arrival added to the gateway, for each. */
  gatewayBytes: { heap: number; resident: number };
  perSecond: { commits: number; handoffs: number; borderBytes: number; summaries: number };
  /** Redis's own time for each call. */
  redisMicros: { script: number; publish: number };
  report: Report;
}

/** The CPU of a bare uWebSockets.js server, for one client and one tick. */
export function runBare(clients: number, seconds: number): Promise<number> {
  return withSite(async ({ cluster }) => {
    const start = (...parameters: string[]): NodeProcess =>
      cluster.node(['--import', import.meta.resolve('tsx'), here('bare.ts'), ...parameters]);
    const server = start('server');
    const [, port] = await server.waitForOutput(/port (\d+)/);
    await start('clients', `ws://127.0.0.1:${port}`, `${clients}`).waitForOutput(/connected/);
    await setTimeout(2000);
    const before = { acks: Number(await ask(server, 'acks')), cpu: cpuMicros([server.pid]) };
    await setTimeout(1000 * seconds);
    return (cpuMicros([server.pid]) - before.cpu) / (Number(await ask(server, 'acks')) - before.acks);
  });
}

/** Two zones, a gateway, Redis with AOF, and the swarm, all on this machine. */
export function runCluster(bots: number, seconds: number): Promise<ClusterRun> {
  return withSite(async ({ cluster, redis }) => {
    const quiet = ['--log-level', 'info'];
    const env = { BENCH_PLAYERS: `${bots}` };
    const zones = await Promise.all(
      Array.from({ length: ZONES }, () => cluster.startZone(here('roam-game.ts'), { args: quiet, env })),
    );
    const gateway = await cluster.startGateway({
      args: [...quiet, '--engine', 'uws'],
      env: { NODE_OPTIONS: MEMORY_HOOK },
    });
    await untilReady(gateway);
    const empty = await memoryOf(gateway);

    const redisPid = await infoOf(redis, 'process_id');
    const read = async (): Promise<Record<string, number>> => {
      const stats = await redis.info('commandstats');
      const [scripts, scriptMicros] = /cmdstat_evalsha:calls=(\d+),usec=(\d+)/.exec(stats)!.slice(1).map(Number);
      const [summaries, publishMicros] = /cmdstat_publish:calls=(\d+),usec=(\d+)/.exec(stats)!.slice(1).map(Number);
      return {
        ms: performance.now(),
        zones: cpuMicros(zones.map(({ pid }) => pid)),
        gateway: cpuMicros([gateway.pid]),
        redis: cpuMicros([redisPid]),
        snapshots: await metric(gateway, 'shardless_snapshots_total'),
        commits: await metric(zones, 'shardless_commit_duration_seconds_count'),
        handoffs: await metric(zones, 'shardless_handoffs_total'),
        borderBytes: await metric(zones, 'shardless_border_sent_bytes_total'),
        ...{ scripts, scriptMicros, summaries, publishMicros },
      };
    };

    const lead = bots / BOTS_PER_SECOND + SETTLE_SECONDS;
    const swarm = cluster.run([
      'bots',
      gateway.url,
      '--count',
      `${bots}`,
      '--duration',
      `${lead + seconds + 2}`,
      '--threads',
      '2',
      '--json',
    ]);
    await setTimeout(1000 * lead);
    const before = await read();
    await setTimeout(1000 * seconds);
    const after = await read();
    const full = await memoryOf(gateway);

    const gain = (name: string): number => after[name] - before[name];
    const rate = (name: string): number => (1000 * gain(name)) / gain('ms');
    const each = (name: string): number => gain(name) / gain('snapshots');
    return {
      micros: { zones: each('zones'), gateway: each('gateway'), redis: each('redis') },
      gatewayBytes: {
        heap: (full.live - empty.live) / bots,
        resident: (full.resident - empty.resident) / bots,
      },
      perSecond: {
        commits: rate('commits'),
        handoffs: rate('handoffs'),
        borderBytes: rate('borderBytes'),
        summaries: rate('summaries'),
      },
      redisMicros: {
        script: gain('scriptMicros') / gain('scripts'),
        publish: gain('publishMicros') / gain('summaries'),
      },
      report: JSON.parse((await swarm.exited).stdout) as Report,
    };
  });
}
