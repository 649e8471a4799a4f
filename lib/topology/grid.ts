import { firstRegionOf } from '../schema/spaces.ts';
import type { SpaceSpec } from '../schema/spec.ts';
import { clamp } from '../schema/values.ts';

export interface Bounds {
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
}

/** Some whole columns and rows of a grid, the last of each included. */
export type Block = readonly [left: number, top: number, right: number, bottom: number];

/** The regions of one seamless space, numbered row by row from `first`. */
export class Grid {
  readonly first: number;
  readonly columns: number;
  readonly rows: number;
  readonly count: number;
  private readonly width: number;
  private readonly height: number;

  constructor(
    readonly name: string,
    space: SpaceSpec,
  ) {
    this.first = firstRegionOf(name);
    [this.columns, this.rows] = space.regions;
    this.count = this.columns * this.rows;
    this.width = space.width / this.columns;
    this.height = space.height / this.rows;
  }

  at(x: number, y: number): number {
    return this.first + this.rowAt(y) * this.columns + this.columnAt(x);
  }

  bounds(region: number): Bounds {
    const { width, height, columns } = this;
    const index = region - this.first;
    return { x: (index % columns) * width, y: Math.floor(index / columns) * height, width, height };
  }

  /** The up to eight regions that touch this one. */
  neighbours(region: number): number[] {
    const column = (region - this.first) % this.columns;
    const row = Math.floor((region - this.first) / this.columns);
    const [right, bottom] = [Math.min(this.columns - 1, column + 1), Math.min(this.rows - 1, row + 1)];
    return this.regionsIn([Math.max(0, column - 1), Math.max(0, row - 1), right, bottom]).filter(
      (each) => each !== region,
    );
  }

  /** Those that come within `reach` of a point, on each axis. */
  around(x: number, y: number, reach: number): Block {
    return [this.columnAt(x - reach), this.rowAt(y - reach), this.columnAt(x + reach), this.rowAt(y + reach)];
  }

  regionsIn([left, top, right, bottom]: Block): number[] {
    const found: number[] = [];
    for (let row = top; row <= bottom; row++) {
      for (let column = left; column <= right; column++) found.push(this.first + row * this.columns + column);
    }
    return found;
  }

  private columnAt(x: number): number {
    return clamp(Math.floor(x / this.width), 0, this.columns - 1);
  }

  private rowAt(y: number): number {
    return clamp(Math.floor(y / this.height), 0, this.rows - 1);
  }
}
