import { takersAmong, type ZoneDetails } from '../../../lib/cluster/members.ts';
import { balance, loadsOf, place, type Plan } from '../../../lib/topology/placement.ts';
import type { Atlas } from '../../../lib/topology/atlas.ts';

/** While no zone takes this share of a tick, load is mostly noise, and regions are shared out by number. */
const LIGHT = 0.02;
/** Regions move when the busiest zone has been this far above the mean for this long, and the move would help. */
const UNEVEN = 1.2;
const PATIENCE_MS = 4000;
const WORTHWHILE = 0.93;
/** Balancing needs every region to weigh something. */
const LEAST_WEIGHT = 1e-5;

/** Whether every region has one of these zones, and each of them has a region if there are enough. */
export function covers(grid: Atlas, zones: readonly string[], plan: Plan): boolean {
  const used = new Set(plan);
  const complete = plan.length === grid.count && [...used].every((zone) => zone !== null && zones.includes(zone));
  return complete && used.size === Math.min(zones.length, grid.count);
}

/** Decides when regions move. The gap between the load that starts a move and the load that it aims at is what ends it. */
export class Planner {
  /** By region: its load when it was last reported. */
  private readonly weights: number[];
  private unevenSince: number | null = null;

  constructor(private readonly grid: Atlas) {
    this.weights = new Array<number>(grid.count).fill(LEAST_WEIGHT);
  }

  next(zones: readonly (ZoneDetails & { id: string })[], plan: Plan, now: number): Plan {
    const { grid, weights } = this;
    const takers = takersAmong(zones);
    let settledRegions = 0;
    for (const { id, regionLoads = {} } of zones) {
      for (const [region, load] of Object.entries(regionLoads)) {
        weights[Number(region)] = Math.max(LEAST_WEIGHT, load);
        if (plan[Number(region)] === id) settledRegions++;
      }
    }
    const busiestUnder = (some: Plan): number => Math.max(...loadsOf([...new Set(some)] as string[], some, weights));
    const busiest = busiestUnder(plan);
    if (!covers(grid, takers, plan)) {
      this.unevenSince = null;
      return busiest < LIGHT ? place(grid, takers, plan) : balance(grid, takers, plan, weights);
    }

    const mean = weights.reduce((sum, weight) => sum + weight) / Math.min(takers.length, grid.count);
    const uneven = settledRegions === grid.count && busiest >= LIGHT && busiest > UNEVEN * mean;
    this.unevenSince = uneven ? (this.unevenSince ?? now) : null;
    if (this.unevenSince === null || now - this.unevenSince < PATIENCE_MS) return plan;
    this.unevenSince = null;
    const balanced = balance(grid, takers, plan, weights);
    return busiestUnder(balanced) <= WORTHWHILE * busiest ? balanced : plan;
  }
}
