import { setTimeout } from 'node:timers/promises';
import { mapValues } from '../../lib/schema/spec.ts';
import { metric } from '../../test/support/cluster.ts';
import { waitFor } from '../../test/support/wait.ts';
import { cpuMicros, infoOf, memoryOf, NO_REWRITES, withSite, type Site } from '../processes/probes.ts';
import type { Forest } from './forest.ts';
import { startForestZone } from './services.ts';

/** Until the compiler and the collector have finished with the start. */
const SETTLE_MS = 20_000;
const WATCH_MS = 40_000;

/** For one second. */
export interface IdleCost {
  /** The zone's and Redis's. */
  cpuMs: number;
  commands: number;
  aofBytes: number;
}

/** Runs two worlds at once, so that the machine's moods touch both alike. */
function sideBySide(first: Forest, second: Forest): Promise<IdleCost[]> {
  return withSite(
    (a) =>
      withSite(async (b) => {
        const meters = [await meterOf(a, first), await meterOf(b, second)];
        await setTimeout(SETTLE_MS);
        const before = await Promise.all(meters.map((read) => read()));
        await setTimeout(WATCH_MS);
        const after = await Promise.all(meters.map((read) => read()));
        return after.map(
          (cost, i) =>
            mapValues(
              cost,
              (value, name) => (value - before[i][name as keyof IdleCost]) / (WATCH_MS / 1000),
            ) as unknown as IdleCost,
        );
      }, NO_REWRITES),
    NO_REWRITES,
  );
}

async function meterOf(
  { cluster, redis }: Site,
  forest: Forest,
): Promise<() => Promise<Record<keyof IdleCost, number>>> {
  const zone = await startForestZone(cluster, forest);
  const trees = forest.grid ** 2 * forest.trees;
  await waitFor(async () => (await metric(zone, 'shardless_entities')) >= trees, 'the trees', 60_000);
  const pids = [zone.pid, await infoOf(redis, 'process_id')];
  return async () => ({
    cpuMs: cpuMicros(pids) / 1000,
    commands: await infoOf(redis, 'total_commands_processed'),
    aofBytes: await infoOf(redis, 'aof_current_size'),
  });
}

export async function runEmptyWorlds(): Promise<{ small: IdleCost; large: IdleCost }> {
  const [small, large] = await sideBySide({ grid: 4, trees: 0 }, { grid: 64, trees: 0 });
  return { small, large };
}

/** 100,000 trees with a timer each, and with none. Their gardeners keep every region ticking. */
export async function runTimers(): Promise<{ none: IdleCost; waiting: IdleCost }> {
  const forest = { grid: 4, trees: 6250 };
  const [none, waiting] = await sideBySide({ ...forest, timers: 0 }, { ...forest, timers: 1 });
  return { none, waiting };
}

/** What each of a million trees adds to a zone that has made them, and to one that has loaded them, in bytes. */
export async function runIdleMemory(): Promise<Record<'made' | 'loaded', { live: number; resident: number }>> {
  const forest = { grid: 4, trees: 62_500 };
  const measure = async ({ cluster }: Site, trees: number): ReturnType<typeof memoryOf> => {
    const zone = await startForestZone(cluster, { ...forest, trees });
    await setTimeout(3000);
    const memory = await memoryOf(zone);
    if ((await metric(zone, 'shardless_entities')) !== 16 * trees) throw new Error('the zone lacks some trees');
    await zone.stop();
    return memory;
  };
  const empty = await withSite((site) => measure(site, 0));
  return withSite(async (site) => {
    const each = async (): ReturnType<typeof memoryOf> => {
      const { live, resident } = await measure(site, forest.trees);
      return { live: (live - empty.live) / 1e6, resident: (resident - empty.resident) / 1e6 };
    };
    return { made: await each(), loaded: await each() };
  });
}
