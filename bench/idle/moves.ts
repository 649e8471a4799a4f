import { setTimeout } from 'node:timers/promises';
import type { Redis } from 'ioredis';
import { metric } from '../../test/support/cluster.ts';
import { waitFor } from '../../test/support/wait.ts';
import { withSite } from '../processes/probes.ts';
import { middlesOf, startForestZone, withPlayers, type Forester } from './services.ts';

const GRID = 4;
const SETTLE_MS = 3000;

export interface Move {
  /** The longest that any player went without a snapshot. */
  gapMs: number;
  /** From the first zone's start on. */
  slowestScriptMs: number;
  /** Regions that a zone stood down from without handing them over. */
  lost: number;
}

/** A second zone joins a world of idle trees, with a player in each region. With `kill`, the first then dies. */
export function runMove(trees: number, then?: 'kill'): Promise<Move> {
  const forest = { grid: GRID, trees: trees / GRID ** 2 };
  return withSite(
    async ({ cluster, redis }) => {
      const first = await startForestZone(cluster, forest);
      return withPlayers(cluster, forest, middlesOf(forest), async (players) => {
        await setTimeout(SETTLE_MS);
        let longestGap = watchGaps(players);
        const second = await startForestZone(cluster, forest);
        await setTimeout(SETTLE_MS);
        const lost = await metric([first, second], 'shardless_region_changes_total{change="lost"}');
        if ((await metric(second, 'shardless_regions')) < GRID) throw new Error('the new zone did not take its share');
        if (then === 'kill') {
          longestGap = watchGaps(players);
          await first.stop('SIGKILL');
          const hasAll = async (): Promise<boolean> =>
            (await metric(second, 'shardless_entities')) === trees + players.length;
          await waitFor(hasAll, 'the failover', 60_000);
          await setTimeout(SETTLE_MS);
        }
        return { gapMs: longestGap(), slowestScriptMs: await slowestScriptMs(redis), lost };
      });
    },
    ['--slowlog-log-slower-than', '1000', '--slowlog-max-len', '100000'],
  );
}

function watchGaps(players: Forester[]): () => number {
  const lastAt = players.map(() => performance.now());
  let longest = 0;
  players.forEach((player, i) =>
    player.on('snapshot', () => {
      longest = Math.max(longest, performance.now() - lastAt[i]);
      lastAt[i] = performance.now();
    }),
  );
  return () => Math.max(longest, performance.now() - Math.min(...lastAt));
}

async function slowestScriptMs(redis: Redis): Promise<number> {
  const entries = (await redis.slowlog('GET', -1)) as [id: number, at: number, micros: number][];
  return entries.reduce((slowest, [, , micros]) => Math.max(slowest, micros), 0) / 1000;
}
