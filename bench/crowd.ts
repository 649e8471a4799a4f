import { matches } from './check.ts';
import { Rig } from './rig.ts';
import { SAMPLED_CLIENTS } from './shardless.ts';
import { quantile } from './statistics.ts';
import { Trace, type Workload } from './workloads.ts';

const NEAREST = 20;
const NEWCOMERS = 4;
const WARM_UP_TICKS = 60;

export interface CrowdRun {
  /** The largest snapshot that anyone got, from the first login on. */
  largestBytes: number;
  /** In ticks. An entity is stale from the moment that a client's copy of it is wrong. */
  nearestStaleP99: number;
  worstStale: number;
  /** From the slowest newcomer's hello until it has everyone. */
  newcomerTicks: number;
}

export async function runCrowd(workload: Workload, ticks: number): Promise<CrowdRun> {
  const trace = new Trace(workload);
  const rig = await Rig.start(trace);
  const residents = (workload.players ?? workload.size) - NEWCOMERS;
  for (let i = 0; i < residents; i++) rig.connect(i, i < SAMPLED_CLIENTS);
  for (let i = 0; i < WARM_UP_TICKS; i++) await rig.tick();

  const newcomers = Array.from({ length: NEWCOMERS }, (_, i) => rig.connect(residents + i, true));
  let newcomerTicks = 0;
  for (; newcomers.some((player) => player.latest?.versions.length !== workload.size); newcomerTicks++) {
    if (newcomerTicks > 400) throw new Error('a newcomer never got everyone');
    await rig.tick();
  }

  const sampled = rig.players.filter((player) => player.decodes);
  const stale = sampled.map(() => new Int32Array(workload.size));
  const nearest: number[] = [];
  let worstStale = 0;
  for (let tick = 0; tick < ticks; tick++) {
    await rig.tick();
    sampled.forEach((player, i) => {
      const view = rig.viewOf(player);
      const self = trace.walkers[player.index];
      const others = trace.walkers.map(({ x, y }, index) => ({ index, distance: Math.hypot(x - self.x, y - self.y) }));
      for (const { index } of others) {
        stale[i][index] = view.has(index) && matches(view.get(index)!, trace, index) ? 0 : stale[i][index] + 1;
        worstStale = Math.max(worstStale, stale[i][index]);
      }
      for (const { index } of others.sort((a, b) => a.distance - b.distance).slice(1, NEAREST + 1))
        nearest.push(stale[i][index]);
    });
  }
  const largestBytes = Math.max(...rig.players.map((player) => player.largest));
  return { largestBytes, nearestStaleP99: quantile(nearest, 0.99), worstStale, newcomerTicks };
}
