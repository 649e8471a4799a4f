import type { RegionGrid } from './region-grid.ts';

/** By region: the zone that should own it. */
export type Plan = readonly (string | null)[];

/**
 * Shares the regions out evenly among `zones`. It starts from the current plan and moves as few as it can, each to a
 * zone that has its neighbours where possible.
 */
export function place(grid: RegionGrid, zones: readonly string[], current: Plan): Plan {
  const plan = Array.from({ length: grid.count }, (_, region) => {
    const zone = current[region] ?? null;
    return zone !== null && zones.includes(zone) ? zone : null;
  });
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

/** The giver's region that has most border with the taker, and least with the giver. */
function bestToMove(grid: RegionGrid, plan: Plan, giver: string | null, taker: string): number {
  const rowOf = (region: number): number => Math.floor(region / grid.columns);
  let best = -1;
  let bestScore = -Infinity;
  plan.forEach((owner, region) => {
    if (owner !== giver) return;
    let score = 0;
    for (const neighbour of grid.neighbours(region)) {
      const sharesSide = neighbour % grid.columns === region % grid.columns || rowOf(neighbour) === rowOf(region);
      score += (sharesSide ? 3 : 1) * (plan[neighbour] === taker ? 2 : plan[neighbour] === giver ? -1 : 0);
    }
    if (score > bestScore) [best, bestScore] = [region, score];
  });
  return best;
}
