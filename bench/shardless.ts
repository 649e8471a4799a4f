import { checkView } from './check.ts';
import { Rig, noCosts, type Costs } from './rig.ts';
import { Trace, type Workload } from './workloads.ts';

export const WARM_UP_TICKS = 150;
export const SAMPLED_CLIENTS = 8;
const LEAST_CHECKED = 0.9;

/** For one client and one tick. */
export interface Measured {
  bytes: number;
  micros: number;
}

export interface ShardlessRun extends Measured {
  upstreamBytes: number;
  /** Microseconds for one client and one tick. `micros` is publish, replicate and frames. */
  phases: Costs;
  /** The zone's whole work in each measured tick. */
  zoneTickMs: number[];
}

export interface RunOptions {
  ticks: number;
  gateways?: number;
  affinity?: boolean;
  /** Each way, as on UDP. */
  loss?: number;
}

export async function runShardless(
  workload: Workload,
  { ticks, gateways, affinity, loss }: RunOptions,
): Promise<ShardlessRun> {
  const trace = new Trace(workload);
  const rig = await Rig.start(trace, { gateways, affinity });
  const count = workload.players ?? workload.size;
  for (let i = 0; i < count; i++) rig.connect(i, i < SAMPLED_CLIENTS, loss);
  for (let i = 0; i < 20; i++) await rig.tick(false);
  for (let i = 0; i < WARM_UP_TICKS; i++) await rig.tick();
  for (const player of rig.players) player.bytes = player.upstreamBytes = 0;

  const phases = noCosts();
  const zoneTickMs: number[] = [];
  let checked = 0;
  for (let i = 0; i < ticks; i++) {
    const costs = await rig.tick();
    for (const phase of Object.keys(costs) as (keyof Costs)[]) phases[phase] += (1000 * costs[phase]) / count / ticks;
    zoneTickMs.push(costs.receive + costs.runRules + costs.publish + costs.commit + costs.replicate);
    const sampled = rig.players[i % SAMPLED_CLIENTS];
    // Its snapshot may have been lost, or may not have had room for all that a teleport brought into view.
    if (sampled.latest?.tick !== rig.lastTick || sampled.latest.partial || trace.sinceJump[sampled.index] === 0)
      continue;
    checkView(trace, sampled.index, rig.viewOf(sampled));
    checked++;
  }
  if (checked < LEAST_CHECKED * ticks) throw new Error(`only ${checked} of ${ticks} sampled views could be checked`);
  const mean = (name: 'bytes' | 'upstreamBytes'): number =>
    rig.players.reduce((sum, player) => sum + player[name], 0) / count / ticks;
  return {
    bytes: mean('bytes'),
    upstreamBytes: mean('upstreamBytes'),
    micros: phases.publish + phases.replicate + phases.frames,
    phases,
    zoneTickMs,
  };
}
