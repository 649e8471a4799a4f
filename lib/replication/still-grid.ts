import { grown } from '../runtime/columns.ts';
import { clamp } from '../schema/values.ts';

/** Few cells to a query, since most are empty or short. */
const CELLS_PER_RADIUS = 2;
/** The cells wrap around. The least is more than any query spans, so that it never meets a cell twice. */
const MIN_SIDE = 16;
const MAX_SIDE = 1024;

/** The slots that stand still, in a linked list for each cell. They cost nothing until a query comes near. */
export class StillGrid {
  size = 0;
  private readonly cellsPerUnit: number;
  /** A power of two. */
  private readonly side: number;
  /** Each holds a slot plus one, and 0 is none. `links` has the next and the previous of each slot. */
  private readonly heads: Int32Array;
  private links = new Int32Array(0);

  constructor(radius: number, width: number, height: number) {
    this.cellsPerUnit = CELLS_PER_RADIUS / radius;
    const cells = Math.max(width, height) * this.cellsPerUnit + 1;
    this.side = clamp(2 ** Math.ceil(Math.log2(cells)), MIN_SIDE, MAX_SIDE);
    this.heads = new Int32Array(this.side * this.side);
  }

  reserve(slots: number): void {
    this.links = grown(this.links, 2 * slots);
  }

  add(slot: number, x: number, y: number): void {
    const { heads, links } = this;
    const cell = this.cellAt(x, y);
    const first = heads[cell];
    links[2 * slot] = first;
    links[2 * slot + 1] = 0;
    if (first !== 0) links[2 * first - 1] = slot + 1;
    heads[cell] = slot + 1;
    this.size++;
  }

  /** `x` and `y` are those that it was added with. */
  remove(slot: number, x: number, y: number): void {
    const { links } = this;
    const next = links[2 * slot];
    const previous = links[2 * slot + 1];
    if (next !== 0) links[2 * next - 1] = previous;
    if (previous !== 0) links[2 * previous - 2] = next;
    else this.heads[this.cellAt(x, y)] = next;
    this.size--;
  }

  /** Adds the slots within `range` to the `found` that `into` has, and returns their new number. */
  query(now: Float64Array, x: number, y: number, range: number, into: { hits: Int32Array }, found: number): number {
    const { heads, links, side, cellsPerUnit } = this;
    const mask = side - 1;
    const limit = range * range;
    const firstColumn = Math.floor((x - range) * cellsPerUnit);
    const lastColumn = Math.floor((x + range) * cellsPerUnit);
    const lastRow = Math.floor((y + range) * cellsPerUnit);
    let count = found;
    for (let row = Math.floor((y - range) * cellsPerUnit); row <= lastRow; row++) {
      for (let column = firstColumn; column <= lastColumn; column++) {
        for (let slot = heads[(row & mask) * side + (column & mask)] - 1; slot >= 0; slot = links[2 * slot] - 1) {
          const dx = now[2 * slot] - x;
          const dy = now[2 * slot + 1] - y;
          if (count >= into.hits.length) into.hits = grown(into.hits, 2 * count + 64);
          into.hits[count] = slot;
          count += +(dx * dx + dy * dy <= limit);
        }
      }
    }
    return count;
  }

  private cellAt(x: number, y: number): number {
    const mask = this.side - 1;
    return (Math.floor(y * this.cellsPerUnit) & mask) * this.side + (Math.floor(x * this.cellsPerUnit) & mask);
  }
}
