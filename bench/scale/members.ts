import { setTimeout as sleep } from 'node:timers/promises';
import { silentLogger } from '../../lib/runtime/logger.ts';
import { beatArguments } from '../../lib/store/codec.ts';
import { openRedisHost } from '../../lib/store/redis-store.ts';
import type { BeatScriptReply } from '../../lib/store/report.ts';
import { ScriptStore } from '../../lib/store/script-store.ts';
import type { ClusterState } from '../../lib/store/store.ts';
import { cpuMicros, infoOf, withSite } from '../processes/probes.ts';

const BEAT_MS = 200;
const [SETTLING_ROUNDS, MEASURED_ROUNDS] = [15, 50];
/** In each round, as at 40 a second. */
const CHANGES = 8;

/** Redis's CPU for one beat in partition 0, in µs. The members are stand-ins, each with a zone's details for 35 regions. */
export function runMembers(count: number): Promise<number> {
  return withSite(async ({ server, redis }) => {
    const host = await openRedisHost({ url: server.url, world: 'bench', logger: silentLogger });
    const store = new ScriptStore(host);
    const pid = await infoOf(redis, 'process_id');
    const detailsOf = (): string =>
      JSON.stringify(
        Object.fromEntries(Array.from({ length: 35 }, (_, region) => [1000 + region, +Math.random().toFixed(5)])),
      );
    const members = Array.from({ length: count }, (_, i) => ({
      member: { id: `zone-${i}`, role: 'zone' as const, details: detailsOf() },
      known: undefined as ClusterState | undefined,
    }));
    await store.writeSchema({ hash: 'bench', text: '{}' }, null);
    const beat = async (own: (typeof members)[number]): Promise<void> => {
      const [report] = await store.runner.run<BeatScriptReply>(
        0,
        'beat',
        beatArguments({ ...own, schemaHash: 'bench', worldMs: 0 }),
      );
      own.known = { change: report[5] } as ClusterState;
    };
    let [turn, joined, before] = [0, 0, 0];
    for (let round = 0; joined < count || round < SETTLING_ROUNDS + MEASURED_ROUNDS; round++) {
      // A first beat reads everyone, so they join a few at a time.
      if (joined < count) [joined, round] = [Math.min(count, joined + 25), 0];
      if (round === SETTLING_ROUNDS) before = cpuMicros([pid]);
      for (let i = 0; i < CHANGES; i++) members[turn++ % count].member.details = detailsOf();
      await Promise.all([sleep(BEAT_MS), ...members.slice(0, joined).map(beat)]);
    }
    const micros = (cpuMicros([pid]) - before) / MEASURED_ROUNDS / count;
    await host.close();
    return micros;
  });
}
