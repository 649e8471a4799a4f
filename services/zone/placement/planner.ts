import { type LiveZone, takersAmong } from '../../../lib/cluster/members.ts';
import { groupBy } from '../../../lib/runtime/arrays.ts';
import type { Atlas } from '../../../lib/topology/atlas.ts';
import { balance, place, type Plan } from '../../../lib/topology/placement.ts';

/** While no zone takes this share of a tick, load is mostly noise, and regions are shared out by number. */
const LIGHT = 0.02;
/** Regions move when the busiest zone has been this far above the mean for this long, and the move would help. */
const UNEVEN = 1.2;
const PATIENCE_MS = 4000;
const WORTHWHILE = 0.93;
/** Balancing needs every region to weigh something. */
const LEAST_WEIGHT = 1e-5;

/** Decides when regions move. The gap between the load that starts a move and the load that it aims at is what ends it. */
export class Planner {
  /** By a region's place in the plan: its load when it was last reported. An idle one is absent. */
  private readonly loads = new Map<number, number>();
  /** The zones' details that have been taken in under a plan, and each zone's places in it. */
  private observed = { plan: [] as Plan, places: new Map<string | null, number[]>(), zones: new WeakSet<LiveZone>() };
  private unevenSince: number | null = null;
  /** The last plan that was found to cover these zones. */
  private covering: { plan: Plan; takers: string } | null = null;

  constructor(private readonly grid: Atlas) {}

  /** Every zone takes in the loads, so that it can forecast, and can take the planner's place. */
  observe(zones: readonly LiveZone[], plan: Plan): void {
    if (plan !== this.observed.plan)
      this.observed = { plan, places: groupBy(plan.keys(), (place) => plan[place]), zones: new WeakSet() };
    const changed = zones.filter((zone) => !this.observed.zones.has(zone) && this.observed.zones.add(zone));
    for (const { id } of changed.filter(({ settling }) => !settling)) {
      for (const place of this.observed.places.get(id) ?? []) this.loads.delete(place);
    }
    for (const { regionLoads = {} } of changed) {
      for (const [region, load] of Object.entries(regionLoads)) this.loads.set(this.grid.placeOf(Number(region)), load);
    }
  }

  /** Whether every region has one of these zones, and each of them has a region if there are enough. */
  covers(takers: readonly string[], plan: Plan): boolean {
    const names = JSON.stringify(takers);
    if (this.covering?.plan === plan && this.covering.takers === names) return true;
    const used = new Set(plan);
    const complete = plan.length === this.grid.count && [...used].every((zone) => takers.includes(zone!));
    if (!complete || used.size !== Math.min(takers.length, this.grid.count)) return false;
    this.covering = { plan, takers: names };
    return true;
  }

  /** What would follow a plan, if only these zones took regions. */
  forecast(takers: readonly string[], plan: Plan): Plan {
    const { grid } = this;
    return this.busiestUnder(plan) < LIGHT ? place(grid, takers, plan) : balance(grid, takers, plan, this.weights());
  }

  /** The same `plan`, unless regions should move. */
  next(zones: readonly LiveZone[], plan: Plan, now: number): Plan {
    const { grid } = this;
    const takers = takersAmong(zones);
    if (!this.covers(takers, plan)) {
      this.unevenSince = null;
      return this.forecast(takers, plan);
    }

    const busiest = this.busiestUnder(plan);
    const mean = [...this.loads.values()].reduce((sum, load) => sum + load, 0) / Math.min(takers.length, grid.count);
    const uneven = zones.every(({ settling }) => !settling) && busiest >= LIGHT && busiest > UNEVEN * mean;
    this.unevenSince = uneven ? (this.unevenSince ?? now) : null;
    if (this.unevenSince === null || now - this.unevenSince < PATIENCE_MS) return plan;
    this.unevenSince = null;
    const balanced = balance(grid, takers, plan, this.weights());
    return this.busiestUnder(balanced) <= WORTHWHILE * busiest ? balanced : plan;
  }

  private busiestUnder(plan: Plan): number {
    const sums = new Map<string | null, number>();
    for (const [region, load] of this.loads) sums.set(plan[region], (sums.get(plan[region]) ?? 0) + load);
    return Math.max(0, ...sums.values());
  }

  private weights(): number[] {
    return Array.from({ length: this.grid.count }, (_, region) => Math.max(LEAST_WEIGHT, this.loads.get(region) ?? 0));
  }
}
