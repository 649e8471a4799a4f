import { setTimeout } from 'node:timers/promises';
import { metric } from '../../test/support/cluster.ts';
import { startProxy } from '../../test/support/proxy.ts';
import { withSite } from '../processes/probes.ts';
import { quantile } from '../statistics.ts';
import { REGION_SIDE } from './forest.ts';
import { startForestZone, withPlayers } from './services.ts';

const FOREST = { grid: 2, trees: 0 };
const WATCH_MS = 10_000;

export interface Distance {
  /** What a zone waits for its neighbour, in each tick. */
  waitMs: number;
  /** At the median: how old a player sees a neighbour across the border, and how long a command takes. */
  ticksBehind: number;
  commandMs: number;
}

/** Two zones reach Redis through a proxy that adds a round trip. Players stand around the corner of four regions. */
export function runDistance(roundTripMs: number): Promise<Distance> {
  return withSite(async ({ cluster, server }) => {
    const proxy = await startProxy(server.port, undefined, roundTripMs / 2);
    const far = ['--redis', `redis://127.0.0.1:${proxy.port}`];
    const zones = [await startForestZone(cluster, FOREST, far), await startForestZone(cluster, FOREST, far)];
    const sides = [REGION_SIDE - 10, REGION_SIDE + 10];
    const places = sides.flatMap((y) => sides.map((x) => ({ x, y, showsTick: true })));
    const distance = await withPlayers(cluster, FOREST, places, async ([player]) => {
      await setTimeout(3000);
      const read = async (): Promise<number[]> => [
        await metric(zones, 'shardless_border_wait_seconds_total'),
        await metric(zones, 'shardless_tick_duration_seconds_count'),
      ];
      const [before, lags, answers] = [await read(), [] as number[], [] as number[]];
      player.on('snapshot', (tick) => {
        const shown = [...player.entities.values()].flatMap((each) => (each.kind === 'player' ? each.tick : []));
        lags.push(shown.length === places.length ? tick - Math.min(...shown) : Infinity);
      });
      for (const endAt = performance.now() + WATCH_MS; performance.now() < endAt; await setTimeout(37)) {
        const sentAt = performance.now();
        await player.command('count', {});
        answers.push(performance.now() - sentAt);
      }
      const [seconds, ticks] = (await read()).map((value, i) => value - before[i]);
      return { waitMs: (1000 * seconds) / ticks, ticksBehind: quantile(lags, 0.5), commandMs: quantile(answers, 0.5) };
    });
    await proxy.stop();
    return distance;
  });
}
