import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { silentLogger } from '../../lib/runtime/logger.ts';
import { LIMITS } from '../../lib/store/store.ts';
import { openWorld } from '../../services/host/open-world.ts';
import { metric } from '../../test/support/cluster.ts';
import { infoOf, NO_REWRITES, withSite } from '../processes/probes.ts';
import { quantile } from '../statistics.ts';
import { CLERKS, schema } from './office-game.ts';

const GAME = fileURLToPath(new URL('office-game.ts', import.meta.url));
const BOSS = { kind: 'boss', key: 'boss' } as const;
const SECONDS = 4;
const ROUNDS = 5;

export interface StaffCosts {
  /** A zone's and Redis's CPU for each change, beyond what they take when idle. */
  micros: { plain: number; audited: number };
  storedBytes: number;
  /** For a history that is as long as one can be. */
  historyMs: number;
  outputsPerSecond: { one: number; sixteen: number };
}

export function runStaff(): Promise<StaffCosts> {
  return withSite(async ({ cluster, server, redis }) => {
    const zone = await cluster.startZone(GAME, { args: ['--log-level', 'info'] });
    const world = await openWorld(schema, { redis: server.url, world: cluster.world, logger: silentLogger });
    const cpuSeconds = async (): Promise<number> =>
      (await metric(zone, 'process_cpu_seconds_total')) +
      (await infoOf(redis, 'used_cpu_user')) +
      (await infoOf(redis, 'used_cpu_sys'));
    const cost = async (audited: boolean | null): Promise<number> => {
      const before = await cpuSeconds();
      if (audited !== null) await world.ask(BOSS, 'start', { audited, times: SECONDS });
      await sleep(1000 * (SECONDS + 1));
      return (1e6 * ((await cpuSeconds()) - before)) / (CLERKS * SECONDS);
    };
    const consumed = async (concurrency: number): Promise<number> => {
      let count = 0;
      const stop = world.consume(`${concurrency}`, 'filed', () => sleep(50).then(() => count++), { concurrency });
      await sleep(1000 * SECONDS);
      const perSecond = count / SECONDS;
      await stop();
      return perSecond;
    };
    try {
      await world.ask(BOSS, 'hire', { x: 0 });
      await cost(true);
      const [plain, audited, bytesBefore] = [[] as number[], [] as number[], await infoOf(redis, 'used_memory')];
      while (plain.length < ROUNDS) {
        const idle = await cost(null);
        plain.push((await cost(false)) - idle);
        audited.push((await cost(true)) - idle);
      }
      const storedBytes = ((await infoOf(redis, 'used_memory')) - bytesBefore) / (CLERKS * SECONDS * ROUNDS);
      const [clerk] = (await world.read(BOSS))!.clerks;
      await Promise.all(
        Array.from({ length: LIMITS.historyCalls }, () =>
          world.ask(clerk!, 'pay', { audited: true, times: 1, amount: 1 }),
        ),
      );
      const times: number[] = [];
      for (
        let startedAt;
        times.length < 21 && (startedAt = performance.now());
        times.push(performance.now() - startedAt)
      )
        await world.history(clerk!);
      await world.ask(BOSS, 'fileAll', { count: 15 });
      const outputsPerSecond = { one: await consumed(1), sixteen: await consumed(16) };
      return {
        micros: { plain: quantile(plain, 0.5), audited: quantile(audited, 0.5) },
        storedBytes,
        historyMs: quantile(times, 0.5),
        outputsPerSecond,
      };
    } finally {
      await world.close();
    }
  }, NO_REWRITES);
}
