import { CellGrid } from '../lib/replication/cell-grid.ts';
import type { Finder } from '../lib/replication/places.ts';
import { RangeSets } from '../services/zone/subscriptions/range-sets.ts';
import { RADIUS, type Trace } from './workloads.ts';

/** An interest query for the peers, which have none. It is the zone's own, so neither has the better. */
export class Neighbourhood {
  readonly members: number[][];
  private readonly grid: CellGrid;
  private readonly finder: Finder;
  private readonly everyone: Int32Array;
  private readonly sets = new RangeSets(RADIUS, RADIUS);

  constructor(private readonly trace: Trace) {
    const { walkers, side } = trace;
    this.members = walkers.map(() => []);
    this.everyone = Int32Array.from(walkers.keys());
    const grid = (this.grid = new CellGrid(RADIUS, side, side));
    this.finder = {
      now: new Float64Array(2 * walkers.length),
      get hits() {
        return grid.hits;
      },
      query: (x, y, range) => grid.query(x, y, range),
    };
  }

  sort(): void {
    const { walkers } = this.trace;
    const { now } = this.finder;
    for (let i = 0; i < walkers.length; i++) {
      now[2 * i] = walkers[i].x;
      now[2 * i + 1] = walkers[i].y;
    }
    this.grid.sort(now, this.everyone, walkers.length);
  }

  update(viewer: number): RangeSets {
    const { now } = this.finder;
    this.sets.update(this.members[viewer], now[2 * viewer], now[2 * viewer + 1], this.finder, null);
    return this.sets;
  }
}
