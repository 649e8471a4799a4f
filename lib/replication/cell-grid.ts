/** Smaller cells fit a circle better, but make more rows to visit. */
const CELLS_PER_RADIUS = 3;
/** More than any query spans, so that it never meets a cell twice. */
const MIN_SIDE = 16;

/**
 * Slots sorted by cell, so that a query reads a few runs of consecutive memory. The cells wrap around, which keeps
 * their number in proportion to the entities however large the world is.
 */
export class CellGrid {
  /** The slots that the last query found. */
  hits = new Int32Array(0);
  private readonly cellsPerUnit: number;
  private readonly worldSide: number;
  /** A power of two. */
  private side = MIN_SIDE;
  /** Where each cell starts in `slots` and `points`. */
  private starts = new Int32Array(0);
  private cellOfMember = new Int32Array(0);
  private slots = new Int32Array(0);
  private points = new Float64Array(0);

  constructor(radius: number, width: number, height: number) {
    this.cellsPerUnit = CELLS_PER_RADIUS / radius;
    this.worldSide = Math.max(width, height) * this.cellsPerUnit + 1;
  }

  /** A counting sort of some slots. `now` has x and y of each slot. */
  sort(now: Float64Array, members: Int32Array, count: number): void {
    this.fit(count);
    const { side, starts, cellOfMember, slots, points, cellsPerUnit } = this;
    const mask = side - 1;
    starts.fill(0);
    for (let i = 0; i < count; i++) {
      const slot = members[i];
      const x = now[2 * slot];
      const cell = (Math.floor(now[2 * slot + 1] * cellsPerUnit) & mask) * side + (Math.floor(x * cellsPerUnit) & mask);
      cellOfMember[i] = cell;
      starts[cell]++;
    }
    // Each cell's end, which the scatter below counts down to its start.
    for (let cell = 1; cell < starts.length; cell++) starts[cell] += starts[cell - 1];
    for (let i = 0; i < count; i++) {
      const slot = members[i];
      const at = --starts[cellOfMember[i]];
      slots[at] = slot;
      points[2 * at] = now[2 * slot];
      points[2 * at + 1] = now[2 * slot + 1];
    }
  }

  /** Fills `hits` with the slots within `range`, and returns their number. */
  query(x: number, y: number, range: number): number {
    const { side, starts, cellsPerUnit } = this;
    const mask = side - 1;
    const lastRow = Math.floor((y + range) * cellsPerUnit);
    let count = 0;
    for (let row = Math.floor((y - range) * cellsPerUnit); row <= lastRow; row++) {
      // Half the circle's width where it is widest in this row, and a hair more against rounding.
      const away = Math.max(0, row / cellsPerUnit - y, y - (row + 1) / cellsPerUnit);
      const half = Math.sqrt(Math.max(0, range * range - away * away)) + range * 1e-6;
      const first = Math.floor((x - half) * cellsPerUnit) & mask;
      const last = Math.floor((x + half) * cellsPerUnit) & mask;
      const base = (row & mask) * side;
      const wraps = last < first;
      if (wraps) count = this.scan(starts[base + first], starts[base + side], x, y, range, count);
      count = this.scan(starts[wraps ? base : base + first], starts[base + last + 1], x, y, range, count);
    }
    return count;
  }

  private scan(from: number, to: number, x: number, y: number, range: number, found: number): number {
    const { points, slots, hits } = this;
    const limit = range * range;
    let count = found;
    for (let at = from; at < to; at++) {
      const dx = points[2 * at] - x;
      const dy = points[2 * at + 1] - y;
      // No branch, because half of the candidates are hits and no predictor can tell which.
      hits[count] = slots[at];
      count += +(dx * dx + dy * dy <= limit);
    }
    return count;
  }

  private fit(slotCount: number): void {
    if (slotCount < this.slots.length) return;
    const capacity = 2 * slotCount + 64;
    while (this.side < this.worldSide && this.side * this.side < capacity) this.side *= 2;
    this.starts = new Int32Array(this.side * this.side + 1);
    this.cellOfMember = new Int32Array(capacity);

    this.hits = new Int32Array(capacity);
    this.points = new Float64Array(2 * capacity);
    // Last, so that this is done again if the rule that asked for it is stopped halfway.
    this.slots = new Int32Array(capacity);
  }
}
