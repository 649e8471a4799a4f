import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { connect } from '../../lib/client/connect.ts';
import { untilReady } from '../../test/support/cluster.ts';
import { RedisCluster } from '../../test/support/redis-cluster.ts';
import { withSite } from '../processes/probes.ts';
import { crossingSchema } from './crossing-game.ts';

const GAME = fileURLToPath(new URL('crossing-game.ts', import.meta.url));
const WALKERS = 10;
const [SETTLING_SECONDS, MEASURED_SECONDS] = [10, 60];

export interface Crossings {
  crossings: number;
  /** Ticks without its rule, for each crossing. */
  meanWait: number;
  /** Ticks without a snapshot, and entities that left a view, all told. */
  gaps: number;
}

/** Four real zones, each with one region, on two primaries with a replica each. The walkers of each border see one another. */
export function runCrossings(): Promise<Record<'within' | 'between', Crossings>> {
  return withSite(async ({ cluster }) => {
    const redis = await RedisCluster.start({ primaries: 2, replicas: 1, nodeTimeoutMs: 15_000 });
    cluster.redisUrl = redis.url;
    const args = ['--log-level', 'info'];
    await Promise.all(
      Array.from({ length: 4 }, () => cluster.startZone(GAME, { args: [...args, '--partitions', '2'] })),
    );
    const gateway = await cluster.startGateway({ args });
    await untilReady(gateway);
    const walk = async (axis: 'x' | 'y'): Promise<Crossings> => {
      const start = (i: number): { axis: 'x' | 'y'; x: number; y: number } => ({
        axis,
        x: 100,
        y: 100,
        [axis]: 195 + i,
      });
      const clients = await Promise.all(
        Array.from({ length: WALKERS }, (_, i) => connect(gateway.url, { schema: crossingSchema, params: start(i) })),
      );
      const total = (field: 'crossings' | 'waited'): number => clients.reduce((sum, { self }) => sum + self[field], 0);
      await sleep(1000 * SETTLING_SECONDS);
      const before = { crossings: total('crossings'), waited: total('waited') };
      let gaps = 0;
      for (const client of clients) {
        let last = client.tick;
        client.on('snapshot', (tick) => (gaps += -last + (last = tick) - 1));
        client.on('leave', () => gaps++);
      }
      await sleep(1000 * MEASURED_SECONDS);
      const crossings = total('crossings') - before.crossings;
      const result = { crossings, meanWait: (total('waited') - before.waited) / crossings, gaps };
      await Promise.all(clients.map((client) => client.close()));
      return result;
    };
    const [within, between] = await Promise.all([walk('x'), walk('y')]).finally(() => redis.stop());
    return { within, between };
  });
}
