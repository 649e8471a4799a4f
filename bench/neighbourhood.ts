import { CellGrid } from '../services/zone/interest/cell-grid.ts';
import { Positions } from '../services/zone/interest/positions.ts';
import { RangeSets } from '../services/zone/interest/range-sets.ts';
import { RADIUS, type Trace } from './workloads.ts';

/** An interest query for the peers, which have none. It is the zone's own, so neither has the better. */
export class Neighbourhood {
  readonly members: number[][];
  private readonly grid: CellGrid;
  private readonly positions = new Positions();
  private readonly sets = new RangeSets(RADIUS, RADIUS);

  constructor(private readonly trace: Trace) {
    const { walkers, side } = trace;
    this.members = walkers.map(() => []);
    this.grid = new CellGrid(RADIUS, side, side);
    this.positions.now = new Float64Array(2 * walkers.length);
  }

  sort(): void {
    const { walkers } = this.trace;
    const { now } = this.positions;
    for (let i = 0; i < walkers.length; i++) {
      now[2 * i] = walkers[i].x;
      now[2 * i + 1] = walkers[i].y;
    }
    this.grid.sort(this.positions, walkers.length);
  }

  update(viewer: number): RangeSets {
    const { now } = this.positions;
    this.sets.update(this.members[viewer], now[2 * viewer], now[2 * viewer + 1], this.positions, this.grid, null);
    return this.sets;
  }
}
