import { capacityFor, grown } from '../runtime/columns.ts';
import { CellGrid } from './cell-grid.ts';

/** Up to this many are looked at one by one, which is quicker than sorting them. */
const FEW = 24;

/** The places where something has appeared, vanished, or moved faster than the pace that rings allow for. */
export class Disturbances {
  /** The slots that the last query found. */
  readonly hits: number[] = [];
  private count = 0;
  private slots = new Int32Array(0);
  private points = new Float64Array(0);
  /** 0, 1, 2 and so on. */
  private indices = new Int32Array(0);
  private sorted = false;
  private readonly grid: CellGrid;

  constructor(radius: number, width: number, height: number) {
    this.grid = new CellGrid(radius, width, height);
  }

  add(slot: number, x: number, y: number): void {
    if (Number.isNaN(x)) return;
    if (this.count === this.slots.length) this.grow(capacityFor(this.count + 1));
    this.points[2 * this.count] = x;
    this.points[2 * this.count + 1] = y;
    this.slots[this.count++] = slot;
    this.sorted = false;
  }

  clear(): void {
    this.count = 0;
  }

  /** Fills `hits`, which may name a slot twice, and returns their number. */
  query(x: number, y: number, range: number): number {
    const { count, points, slots, hits, grid } = this;
    let found = 0;
    if (count <= FEW) {
      for (let i = 0; i < count; i++) {
        if ((points[2 * i] - x) ** 2 + (points[2 * i + 1] - y) ** 2 <= range * range) hits[found++] = slots[i];
      }
      return found;
    }
    if (!this.sorted) grid.sort(points, this.indices, count);
    this.sorted = true;
    for (const end = grid.query(x, y, range); found < end; found++) hits[found] = slots[grid.hits[found]];
    return found;
  }

  private grow(capacity: number): void {
    this.slots = grown(this.slots, capacity);
    this.points = grown(this.points, 2 * capacity);
    this.indices = new Int32Array(capacity).map((_, i) => i);
  }
}
