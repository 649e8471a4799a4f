import { checkView } from './check.ts';
import { Rig, noCosts, type Costs } from './rig.ts';
import { Trace, type Workload } from './workloads.ts';

export const WARM_UP_TICKS = 150;
export const SAMPLED_CLIENTS = 8;

/** For one client and one tick. */
export interface Measured {
  bytes: number;
  micros: number;
}

export interface ShardlessRun extends Measured {
  /** Microseconds for one client and one tick. `micros` is publish, replicate and frames. */
  phases: Costs;
  /** The zone's whole work in each measured tick. */
  zoneTickMs: number[];
}

export interface RunOptions {
  ticks: number;
  gateways?: number;
  affinity?: boolean;
}

export async function runShardless(
  workload: Workload,
  { ticks, gateways, affinity }: RunOptions,
): Promise<ShardlessRun> {
  const trace = new Trace(workload);
  const rig = await Rig.start(trace, gateways, affinity);
  const count = workload.players ?? workload.size;
  for (let i = 0; i < count; i++) rig.connect(i, i < SAMPLED_CLIENTS);
  for (let i = 0; i < 20; i++) await rig.tick(false);
  for (let i = 0; i < WARM_UP_TICKS; i++) await rig.tick();
  for (const player of rig.players) player.bytes = 0;

  const phases = noCosts();
  const zoneTickMs: number[] = [];
  for (let i = 0; i < ticks; i++) {
    const costs = await rig.tick();
    for (const phase of Object.keys(costs) as (keyof Costs)[]) phases[phase] += (1000 * costs[phase]) / count / ticks;
    zoneTickMs.push(costs.receive + costs.runRules + costs.publish + costs.commit + costs.replicate);
    const sampled = rig.players[i % SAMPLED_CLIENTS];
    checkView(trace, sampled.index, rig.viewOf(sampled));
  }
  const bytes = rig.players.reduce((sum, player) => sum + player.bytes, 0) / count / ticks;
  return { bytes, micros: phases.publish + phases.replicate + phases.frames, phases, zoneTickMs };
}
