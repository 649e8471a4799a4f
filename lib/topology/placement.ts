import type { Atlas } from './atlas.ts';

const NEAR_MEAN = 1.08;
/** As a share of the mean region's weight. */
const WORTH_MOVING = 0.5;

/** By region: the zone that should own it. */
export type Plan = readonly (string | null)[];

/**
 * Shares the regions out evenly among `zones`. It starts from the current plan and moves as few as it can, each to a
 * zone that has its neighbours where possible.
 */
export function place(grid: Atlas, zones: readonly string[], current: Plan): Plan {
  const plan = withoutStrangers(grid, zones, current);
  if (zones.length === 0) return plan;
  const counts = new Map(zones.map((zone) => [zone, plan.filter((owner) => owner === zone).length]));
  const share = Math.floor(grid.count / zones.length);
  for (;;) {
    const byCount = zones.toSorted((a, b) => counts.get(a)! - counts.get(b)!);
    const giver = plan.includes(null) ? null : byCount.at(-1)!;
    // Each takes its whole share before the next begins. Taking turns would weave their regions together.
    const taker = zones.find((zone) => counts.get(zone)! < share) ?? byCount[0];
    if (giver !== null && counts.get(giver)! - counts.get(byCount[0])! <= 1) return plan;
    plan[bestToMove(grid, plan, giver, taker)] = taker;
    counts.set(taker, counts.get(taker)! + 1);
    if (giver !== null) counts.set(giver, counts.get(giver)! - 1);
  }
}

export function loadsOf(zones: readonly string[], plan: Plan, weights: readonly number[]): number[] {
  return zones.map((zone) => plan.reduce((sum, owner, region) => sum + (owner === zone ? weights[region] : 0), 0));
}

/**
 * The same by weight, where every weight is above zero. Each move narrows the gap between the two zones that it
 * concerns, so it ends, and it stops early once the busiest is near the mean.
 */
export function balance(grid: Atlas, zones: readonly string[], current: Plan, weights: readonly number[]): Plan {
  const plan = withoutStrangers(grid, zones, current);
  if (zones.length === 0) return plan;
  const mean = weights.reduce((sum, weight) => sum + weight) / zones.length;
  for (;;) {
    const loads = loadsOf(zones, plan, weights);
    const [lightest, ...givers] = zones.map((zone, i) => ({ zone, load: loads[i] })).sort((a, b) => a.load - b.load);
    let region = bestToMove(grid, plan, null, lightest.zone);
    for (const { zone, load } of givers.reverse()) {
      if (region >= 0 || (load <= NEAR_MEAN * mean && lightest.load > 0)) break;
      const gap = load - lightest.load;
      const fits = (each: number): boolean => weights[each] <= 0.75 * gap;
      const counts = (each: number): boolean => weights[each] >= (WORTH_MOVING * mean * zones.length) / grid.count;
      // Regions that weigh next to nothing move only on the way to one that counts, or if the taker has none. Passing
      // over them would leave islands.
      if (lightest.load === 0 || plan.some((owner, each) => owner === zone && fits(each) && counts(each))) {
        region = bestToMove(grid, plan, zone, lightest.zone, fits);
      }
    }
    if (region < 0) return plan;
    plan[region] = lightest.zone;
  }
}

function withoutStrangers(grid: Atlas, zones: readonly string[], current: Plan): (string | null)[] {
  return Array.from({ length: grid.count }, (_, region) => {
    const zone = current[region] ?? null;
    return zone !== null && zones.includes(zone) ? zone : null;
  });
}

/** The giver's region that has most border with the taker, and least with the giver. -1 if it has none that fits. */
function bestToMove(
  grid: Atlas,
  plan: Plan,
  giver: string | null,
  taker: string,
  fits?: (region: number) => boolean,
): number {
  const rowOf = (region: number): number => Math.floor(region / grid.columns);
  let best = -1;
  let bestScore = -Infinity;
  plan.forEach((owner, region) => {
    if (owner !== giver || fits?.(region) === false) return;
    let score = 0;
    for (const neighbour of grid.neighbours(region)) {
      const sharesSide = neighbour % grid.columns === region % grid.columns || rowOf(neighbour) === rowOf(region);
      score += (sharesSide ? 3 : 1) * (plan[neighbour] === taker ? 2 : plan[neighbour] === giver ? -1 : 0);
    }
    if (score > bestScore) [best, bestScore] = [region, score];
  });
  return best;
}
