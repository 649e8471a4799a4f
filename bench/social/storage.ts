import { setTimeout } from 'node:timers/promises';
import { homeOf } from '../../lib/cluster/targets.ts';
import { nameOf } from '../../lib/model/identity.ts';
import { waitFor } from '../../test/support/wait.ts';
import { cpuMicros, infoOf, memoryOf } from '../processes/probes.ts';
import { ratesOf, withTown, type Town } from './site.ts';
import { hall } from './town.ts';

/** Enough maps for their changes to stand out from a zone's other work. */
const MAPS = 10;
const TOUCHES = 40;
const WATCH_MS = 20_000;
const SLEEPERS = 1_000_000;

/** For one change. */
export interface MapCost {
  /** The zone's, the gateway's and Redis's, beyond what they take when idle. */
  cpuMicros: number;
  redisBytes: number;
  clientBytes: number;
}

/** Both worlds run at once, so that the machine's moods touch both alike. */
function sideBySide<Result>(
  players: number,
  run: (town: Town, isLarge: boolean) => Promise<Result>,
): Promise<Result[]> {
  return withTown({ players }, (a) => withTown({ players }, (b) => Promise.all([run(a, false), run(b, true)])));
}

export async function runMaps(): Promise<{ small: MapCost; large: MapCost }> {
  const [small, large] = await sideBySide(
    1,
    async ({ zones, gateways, redis, redisPid, backEnd, players: [player] }, isLarge) => {
      const settled = setTimeout(30_000);
      const halls = Array.from({ length: MAPS }, (_, i) => hall(`${i}`));
      for (const each of halls) await backEnd.send(each, 'fill', { size: isLarge ? 100_000 : 100 });
      for (const { key } of halls) await player.command('watch', { key });
      await settled;
      await waitFor(() => halls.every((each) => player.watched.get(each)?.entries.size), 'the maps', 60_000);

      const bytesOf = async (by: number): Promise<number> => {
        const [before, paced] = [player.stats.bytesReceived, setTimeout(400 * TOUCHES)];
        for (let i = 0; i < TOUCHES; i++) await player.command('touch', { key: '0', by });
        await paced;
        return (player.stats.bytesReceived - before) / TOUCHES;
      };
      const clientBytes = (await bytesOf(1000)) - (await bytesOf(0));
      const read = async (): Promise<Record<'cpu' | 'bytes', number>> => ({
        cpu: cpuMicros([zones[0].pid, gateways[0].pid, redisPid]),
        bytes: await infoOf(redis, 'total_net_input_bytes'),
      });
      // The quietest stretch, since collecting what the filling has left behind would make the changes look cheap.
      const stretches = [];
      for (let i = 0; i < 5; i++) stretches.push(await ratesOf(read, () => setTimeout(WATCH_MS / 2)));
      const [idle] = stretches.sort((a, b) => a.cpu - b.cpu);
      for (const each of halls) await backEnd.send(each, 'churn', {});
      await setTimeout(WATCH_MS / 2);
      const busy = await ratesOf(read, () => setTimeout(2 * WATCH_MS));
      const changes = 20 * MAPS;
      return {
        cpuMicros: (busy.cpu - idle.cpu) / changes,
        redisBytes: (busy.bytes - idle.bytes) / changes,
        clientBytes,
      };
    },
  );
  return { small, large };
}

export interface ZoneCost {
  cpuMs: number;
  liveBytes: number;
}

/** One key is written and given a timer by its rule. The others are copies of what that has stored. */
export async function runSleepers(): Promise<{ none: ZoneCost; million: ZoneCost }> {
  const [none, million] = await sideBySide(
    1,
    async ({ cluster, zones: [zone], redis, backEnd, players: [player] }, isLarge) => {
      const settled = setTimeout(50_000);
      await backEnd.send(hall('first'), 'later', {});
      const keyed = await waitFor(async () => (await redis.keys(`*${cluster.world}*keyed`))[0], 'a sleeper', 20_000);
      const [row] = await redis.hvals(keyed);
      const [, dueMs] = await redis.zrange(keyed.replace(/keyed$/, 'alarms'), '0', '0', 'WITHSCORES');
      for (let first = 0; isLarge && first < SLEEPERS; first += 5000) {
        const addresses = Array.from({ length: 5000 }, (_, i) => hall(`k${first + i}`));
        await redis.hset(keyed, ...addresses.flatMap((each) => [nameOf(each), row.replaceAll('first', each.key)]));
        const alarms = addresses.flatMap((each) => [dueMs, `${homeOf(each, player.schema)} ${nameOf(each)}`]);
        await redis.zadd(keyed.replace(/keyed$/, 'alarms'), ...alarms);
      }
      const { count } = await player.command('count', { key: isLarge ? `k${SLEEPERS - 1}` : 'first' });
      if (count !== 2) throw new Error('a stored key did not wake as it was stored');
      await settled;
      const { cpu } = await ratesOf(
        async () => ({ cpu: cpuMicros([zone.pid]) }),
        () => setTimeout(2 * WATCH_MS),
      );
      return { cpuMs: cpu / 1000, liveBytes: (await memoryOf(zone)).live };
    },
  );
  return { none, million };
}
