import { CellGrid } from '../services/zone/interest/cell-grid.ts';
import { Positions } from '../services/zone/interest/positions.ts';
import { RADIUS, type Trace } from './workloads.ts';

/** An interest query for the peers, which have none. It is the zone's own grid and method, so neither has the better. */
export class Neighbourhood {
  readonly members: number[][];
  private readonly grid: CellGrid;
  private readonly positions = new Positions();
  private readonly stamps: Float64Array;
  private stamp = 0;

  constructor(private readonly trace: Trace) {
    const { walkers, side } = trace;
    this.members = walkers.map(() => []);
    this.grid = new CellGrid(RADIUS, side, side);
    this.positions.now = new Float64Array(2 * walkers.length);
    this.stamps = new Float64Array(walkers.length);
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

  update(viewer: number, entered: number[], left: number[]): void {
    const { grid, stamps } = this;
    const { now } = this.positions;
    const members = this.members[viewer];
    const stamp = ++this.stamp;
    const x = now[2 * viewer];
    const y = now[2 * viewer + 1];
    for (let i = members.length - 1; i >= 0; i--) {
      const other = members[i];
      const dx = now[2 * other] - x;
      const dy = now[2 * other + 1] - y;
      if (dx * dx + dy * dy <= RADIUS * RADIUS) stamps[other] = stamp;
      else {
        left.push(other);
        members[i] = members[members.length - 1];
        members.pop();
      }
    }
    for (let i = grid.query(x, y, RADIUS) - 1; i >= 0; i--) {
      if (stamps[grid.hits[i]] === stamp) continue;
      members.push(grid.hits[i]);
      entered.push(grid.hits[i]);
    }
  }
}
