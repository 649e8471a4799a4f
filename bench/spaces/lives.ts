import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { connect } from '../../lib/client/connect.ts';
import type { Client } from '../../lib/client/types.ts';
import { metric, untilReady, type ZoneProcess } from '../../test/support/cluster.ts';
import { waitFor } from '../../test/support/wait.ts';
import { cpuMicros, infoOf, MEMORY_HOOK, memoryOf, NO_REWRITES, type Site, withSite } from '../processes/probes.ts';
import { ratesOf } from '../social/site.ts';
import type { ZoneCost } from '../social/storage.ts';
import { quantile } from '../statistics.ts';
import { keepSchema, MONSTERS } from './keep.ts';

const GAME = fileURLToPath(new URL('keep.ts', import.meta.url));
const QUIET = ['--log-level', 'info'];
const TICK_MS = 50;
const ENTRIES = 300;
const CHURN = { perSecond: 50, minutes: 5 };
const HOUSES = { count: 100_000, builders: 50 };

type Visitor = Client<typeof keepSchema>;

interface Keep extends Site {
  zones: ZoneProcess[];
  players: Visitor[];
}

const startZone = ({ cluster }: Site): Promise<ZoneProcess> =>
  cluster.startZone(GAME, { args: QUIET, env: { NODE_OPTIONS: MEMORY_HOOK } });

function withKeep<Result>(
  zoneCount: number,
  playerCount: number,
  run: (keep: Keep) => Promise<Result>,
): Promise<Result> {
  return withSite(async (site) => {
    const zones = await Promise.all(Array.from({ length: zoneCount }, () => startZone(site)));
    const gateway = await site.cluster.startGateway({ args: QUIET });
    await untilReady(gateway);
    const players = await Promise.all(
      Array.from({ length: playerCount }, () => connect(gateway.url, { schema: keepSchema })),
    );
    try {
      return await run({ ...site, zones, players });
    } finally {
      await Promise.all(players.map((player) => player.close()));
    }
  }, NO_REWRITES);
}

function nextSpace(player: Visitor): Promise<void> {
  return new Promise((resolve) => {
    const stop = player.on('space', () => resolve(stop()));
  });
}

/** Enters a new crypt, and closes it. Returns the milliseconds from the command to the first snapshot inside. */
async function raid(player: Visitor, key: string): Promise<number> {
  const sentAt = performance.now();
  const [ms] = await Promise.all([
    nextSpace(player).then(() => performance.now() - sentAt),
    player.command('enter', { key }),
  ]);
  if (player.space.key !== key || player.entities.size < MONSTERS / 10) throw new Error('the crypt was not populated');
  await Promise.all([nextSpace(player), player.command('close')]);
  return ms;
}

/** In ticks. */
export function runEntries(): Promise<{ median: number; p99: number }> {
  return withKeep(2, 1, async ({ players: [player] }) => {
    const ticks: number[] = [];
    for (let i = 0; i < ENTRIES; i++, await setTimeout((17 * i) % TICK_MS))
      ticks.push((await raid(player, `${i}`)) / TICK_MS);
    return { median: quantile(ticks, 0.5), p99: quantile(ticks, 0.99) };
  });
}

export interface Memory {
  zoneBytes: number;
  redisBytes: number;
}

/** Memory after the first minute and after the last, each in a short pause. */
export function runChurn(): Promise<{ first: Memory; last: Memory; perSecond: number }> {
  return withKeep(2, CHURN.perSecond, async ({ zones, redis, players }) => {
    const memories: Memory[] = [];
    let [raids, seconds] = [0, 0];
    for (let minute = 0; minute < CHURN.minutes; minute++) {
      const startedAt = performance.now();
      await Promise.all(
        players.map(async (player, i) => {
          for (let second = 0; second < 60; second++) {
            await setTimeout(Math.max(0, startedAt + 1000 * (second + i / players.length) - performance.now()));
            await raid(player, `${++raids}`);
          }
        }),
      );
      seconds += (performance.now() - startedAt) / 1000;
      await waitFor(async () => (await metric(zones, 'shardless_instances')) === 0, 'every crypt to close');
      const live = await Promise.all(zones.map(memoryOf));
      memories.push({
        zoneBytes: live.reduce((sum, each) => sum + each.live, 0),
        redisBytes: await infoOf(redis, 'used_memory'),
      });
    }
    return { first: memories[0], last: memories.at(-1)!, perSecond: raids / seconds };
  });
}

/** Both worlds run at once, each on a zone that is started once the houses stand. */
export function runHouses(): Promise<{ none: ZoneCost; many: ZoneCost }> {
  return withKeep(1, 1, (empty) =>
    withKeep(1, 1, async (built) => {
      const count = HOUSES.count / HOUSES.builders;
      for (let first = 0; first < HOUSES.count; first += count)
        await built.players[0].command('build', { first, count });
      const stored = (): Promise<number> =>
        metric(built.zones, 'shardless_instance_changes_total{space="house",change="stored"}');
      while ((await stored()) < HOUSES.count) await setTimeout(2000);
      if ((await built.cluster.status()).instances.house.stored !== HOUSES.count)
        throw new Error('some houses are missing');
      const [none, many] = await Promise.all([empty, built].map(restingCost));
      return { none, many };
    }),
  );
}

async function restingCost(keep: Keep): Promise<ZoneCost> {
  const [zone, [player]] = [await startZone(keep), keep.players];
  await keep.zones[0].stop('SIGTERM');
  await player.command('visit', { n: HOUSES.count - 1 });
  if (player.entities.size !== 6) throw new Error('a house does not have its five chairs');
  await setTimeout(20_000);
  const { cpu } = await ratesOf(
    async () => ({ cpu: cpuMicros([zone.pid]) }),
    () => setTimeout(60_000),
  );
  return { cpuMs: cpu / 1000, liveBytes: (await memoryOf(zone)).live };
}
