import type { Atlas } from './atlas.ts';
import { MaxHeap } from './max-heap.ts';

/** The owner of the cells around the grid, which spare every lookup a test for the edge. */
const OUTSIDE = -1;
/** Of the eight neighbours, the first four share a side. */
const SIDES = 4;
const SIDE_WEIGHT = 3;
const CORNER_WEIGHT = 1;
/** Added to a score, so that no key is negative. */
const SCORE_OFFSET = SIDES * (SIDE_WEIGHT + CORNER_WEIGHT);

/**
 * Who has each region, kept so that the best one to pass between two owners is found without a search of the grid.
 * Owners are numbered from 0.
 *
 * A region waits in a heap for each other owner that it touches, and in one for those that it does not. It is pushed again
 * when a score of its rises. An entry whose score has fallen, or whose region has moved, is mended when it comes to the top.
 */
export class Frontiers {
  /** Each grid with a rim, row by row. */
  private readonly cells: Int32Array;
  /** By region, which is here a place in the Atlas's list; and the other way. */
  private readonly cellOf: Int32Array;
  private readonly regionOf: Int32Array;
  /** By cell: the steps to its neighbours. */
  private readonly steps: Int32Array[];
  /** By giver, and then by taker. Under the giver's own number are all of its regions, scored as for a far taker. */
  private readonly heaps: (MaxHeap | undefined)[][];

  constructor(
    { grids, count }: Atlas,
    owners: readonly number[],
    /** The highest number. It stands for nobody, and never takes. */
    private readonly nobody: number,
  ) {
    const size = grids.reduce((sum, { columns, rows }) => sum + (columns + 2) * (rows + 2), 0);
    this.cells = new Int32Array(size).fill(OUTSIDE);
    this.cellOf = new Int32Array(count);
    this.regionOf = new Int32Array(size);
    this.steps = new Array<Int32Array>(size);
    this.heaps = Array.from({ length: nobody + 1 }, () => new Array<MaxHeap | undefined>(nobody + 1));
    let [region, start] = [0, 0];
    for (const { columns, rows } of grids) {
      const stride = columns + 2;
      const steps = Int32Array.of(-stride, -1, 1, stride, -stride - 1, -stride + 1, stride - 1, stride + 1);
      for (let i = 0; i < columns * rows; i++, region++) {
        const cell = (this.cellOf[region] = start + i + 2 * Math.floor(i / columns) + stride + 1);
        this.regionOf[cell] = region;
        this.steps[cell] = steps;
        this.cells[cell] = owners[region];
      }
      start += stride * (rows + 2);
    }
    for (const cell of this.cellOf) this.offerToAll(cell);
  }

  /** The giver's region that has most border with the taker, and least with the giver. -1 if it has none that fits. */
  best(giver: number, taker: number, fits?: (region: number) => boolean): number {
    const key = Math.max(this.topOf(giver, taker, fits), this.topOf(giver, giver, fits));
    return key < 0 ? -1 : this.regionOf[this.cellIn(key)];
  }

  move(region: number, taker: number): void {
    const { cells } = this;
    const cell = this.cellOf[region];
    const steps = this.steps[cell];
    const giver = cells[cell];
    cells[cell] = taker;
    this.offerToAll(cell);
    for (let i = 0; i < steps.length; i++) {
      const neighbour = cell + steps[i];
      const owner = cells[neighbour];
      if (owner === giver) this.offerToAll(neighbour);
      else if (owner !== taker && owner !== OUTSIDE) this.offer(neighbour, taker);
    }
  }

  /** The highest key of a region that fits, or -1. */
  private topOf(giver: number, taker: number, fits?: (region: number) => boolean): number {
    const heap = this.heaps[giver][taker];
    let unfit: Set<number> | undefined;
    let found = -1;
    while (heap && heap.size > 0 && found < 0) {
      const cell = this.cellIn(heap.top);
      const key = this.cells[cell] === giver ? this.keyOf(cell, taker) : -1;
      if (key === heap.top && fits?.(this.regionOf[cell]) !== false) found = key;
      else if (key === heap.pop()) (unfit ??= new Set()).add(key);
      else if (key >= 0) heap.push(key);
    }
    if (unfit) for (const key of unfit) heap!.push(key);
    return found;
  }

  private offerToAll(cell: number): void {
    const [cells, steps] = [this.cells, this.steps[cell]];
    const owner = cells[cell];
    this.offer(cell, owner);
    for (let i = 0; i < steps.length; i++) {
      const other = cells[cell + steps[i]];
      if (other === owner || other === OUTSIDE || other === this.nobody) continue;
      let first = 0;
      while (cells[cell + steps[first]] !== other) first++;
      if (first === i) this.offer(cell, other);
    }
  }

  private offer(cell: number, taker: number): void {
    (this.heaps[this.cells[cell]][taker] ??= new MaxHeap()).push(this.keyOf(cell, taker));
  }

  /** Orders by score, and then puts the earlier cell first. */
  private keyOf(cell: number, taker: number): number {
    const [cells, steps] = [this.cells, this.steps[cell]];
    const giver = cells[cell];
    let score = SCORE_OFFSET;
    for (let i = 0; i < steps.length; i++) {
      const other = cells[cell + steps[i]];
      const weight = i < SIDES ? SIDE_WEIGHT : CORNER_WEIGHT;
      if (other === giver) score -= weight;
      else if (other === taker) score += 2 * weight;
    }
    return (score + 1) * cells.length - 1 - cell;
  }

  private cellIn(key: number): number {
    return this.cells.length - 1 - (key % this.cells.length);
  }
}
