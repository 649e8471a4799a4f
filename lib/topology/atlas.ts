import type { WorldSpec } from '../schema/spec.ts';
import { clamp } from '../schema/values.ts';

export interface Bounds {
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
}

/** The world's regions, numbered row by row. */
export class Atlas {
  readonly columns: number;
  readonly rows: number;
  readonly count: number;
  private readonly width: number;
  private readonly height: number;

  constructor(world: Pick<WorldSpec, 'width' | 'height' | 'regions'>) {
    [this.columns, this.rows] = world.regions;
    this.count = this.columns * this.rows;
    this.width = world.width / this.columns;
    this.height = world.height / this.rows;
  }

  at(x: number, y: number): number {
    const column = clamp(Math.floor(x / this.width), 0, this.columns - 1);
    return clamp(Math.floor(y / this.height), 0, this.rows - 1) * this.columns + column;
  }

  bounds(region: number): Bounds {
    const { width, height, columns } = this;
    return { x: (region % columns) * width, y: Math.floor(region / columns) * height, width, height };
  }

  /** The up to eight regions that touch this one. */
  neighbours(region: number): number[] {
    const column = region % this.columns;
    const row = Math.floor(region / this.columns);
    const found: number[] = [];
    for (let y = Math.max(0, row - 1); y <= Math.min(this.rows - 1, row + 1); y++) {
      for (let x = Math.max(0, column - 1); x <= Math.min(this.columns - 1, column + 1); x++) {
        if (x !== column || y !== row) found.push(y * this.columns + x);
      }
    }
    return found;
  }
}
