import type { Atlas } from './atlas.ts';
import { Frontiers } from './frontiers.ts';
import { Ranking } from './ranking.ts';

const NEAR_MEAN = 1.08;
/** As a share of the mean region's weight. */
const WORTH_MOVING = 0.5;
/** The most that a moved region may weigh, as a share of the gap between its two zones. */
const MOST_OF_GAP = 0.75;

/** For each of the Atlas's regions, in its order: the zone that should own it. */
export type Plan = readonly (string | null)[];

/**
 * Shares the regions out evenly among `zones`. It starts from the current plan and moves as few as it can, each to a
 * zone that has its neighbours where possible.
 */
export function place(grid: Atlas, zones: readonly string[], current: Plan): Plan {
  const nobody = zones.length;
  const owners = ownersIn(grid, zones, current);
  if (zones.length === 0) return planOf(zones, owners);
  const frontiers = new Frontiers(grid, owners, nobody);
  const counts = new Ranking(sumsBy(owners, zones.length, () => 1));
  const share = Math.floor(grid.count / zones.length);
  let unowned = owners.filter((owner) => owner === nobody).length;
  for (let short = 0; ;) {
    const giver = unowned > 0 ? nobody : counts.at(zones.length - 1);
    if (giver !== nobody && counts.loadOf(giver) - counts.loadOf(counts.at(0)) <= 1) return planOf(zones, owners);
    // Each takes its whole share before the next begins. Taking turns would weave their regions together.
    while (short < zones.length && counts.loadOf(short) >= share) short++;
    const taker = short < zones.length ? short : counts.at(0);
    const region = frontiers.best(giver, taker);
    frontiers.move(region, taker);
    owners[region] = taker;
    counts.add(taker, 1);
    if (giver === nobody) unowned--;
    else counts.add(giver, -1);
  }
}

/**
 * The same by weight, where every weight is above zero. Each move narrows the gap between the two zones that it
 * concerns, so it ends, and it stops early once the busiest is near the mean.
 */
export function balance(grid: Atlas, zones: readonly string[], current: Plan, weights: readonly number[]): Plan {
  const nobody = zones.length;
  const owners = ownersIn(grid, zones, current);
  if (zones.length === 0) return planOf(zones, owners);
  const frontiers = new Frontiers(grid, owners, nobody);
  const mean = weights.reduce((sum, weight) => sum + weight) / zones.length;
  /** By owner: its regions that weigh enough to be worth a move. */
  const worthy = Array.from({ length: nobody + 1 }, () => new Set<number>());
  const leastWorthy = (WORTH_MOVING * mean * zones.length) / grid.count;
  owners.forEach((owner, region) => weights[region] >= leastWorthy && worthy[owner].add(region));

  const nextMove = (loads: Ranking): number => {
    const taker = loads.at(0);
    const least = loads.loadOf(taker);
    let region = frontiers.best(nobody, taker);
    for (let rank = zones.length - 1; rank > 0 && region < 0; rank--) {
      const giver = loads.at(rank);
      if (loads.loadOf(giver) <= NEAR_MEAN * mean && least > 0) break;
      // The gap is over 7% of the giver's load, so fewer than 20 of its regions can be too heavy, and no search is long.
      const limit = MOST_OF_GAP * (loads.loadOf(giver) - least);
      const fits = (each: number): boolean => weights[each] <= limit;
      // Regions that weigh next to nothing move only on the way to one that counts, or if the taker has none. Passing
      // over them would leave islands.
      if (least === 0 || someOf(worthy[giver], fits)) region = frontiers.best(giver, taker, fits);
    }
    return region;
  };

  // Running sums gather rounding errors, so it ends only when fresh ones call for no move, as the next call's will.
  for (let moved = true; moved;) {
    moved = false;
    const loads = new Ranking(sumsBy(owners, zones.length, (region) => weights[region]));
    for (let region = nextMove(loads); region >= 0; region = nextMove(loads)) {
      const giver = owners[region];
      const taker = loads.at(0);
      frontiers.move(region, taker);
      owners[region] = taker;
      if (worthy[giver].delete(region)) worthy[taker].add(region);
      loads.add(taker, weights[region]);
      if (giver !== nobody) loads.add(giver, -weights[region]);
      moved = true;
    }
  }
  return planOf(zones, owners);
}

/** By region: its zone's place in `zones`, or their count if it has none of them. */
function ownersIn(grid: Atlas, zones: readonly string[], plan: Plan): number[] {
  const numbers = new Map<string | null, number>(zones.map((zone, i) => [zone, i]));
  return Array.from({ length: grid.count }, (_, region) => numbers.get(plan[region]) ?? zones.length);
}

function planOf(zones: readonly string[], owners: readonly number[]): Plan {
  return owners.map((owner) => zones[owner] ?? null);
}

function sumsBy(owners: readonly number[], zoneCount: number, weightOf: (region: number) => number): number[] {
  const sums = new Array<number>(zoneCount + 1).fill(0);
  owners.forEach((owner, region) => (sums[owner] += weightOf(region)));
  return sums.slice(0, zoneCount);
}

function someOf(regions: Iterable<number>, test: (region: number) => boolean): boolean {
  for (const region of regions) if (test(region)) return true;
  return false;
}
