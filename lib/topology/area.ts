import type { Point } from '../model/units.ts';
import type { Bounds } from './grid.ts';

/** A rectangle in fine units. */
export class Area {
  private readonly left: number;
  private readonly top: number;
  private readonly right: number;
  private readonly bottom: number;

  constructor({ x, y, width, height }: Bounds, grownBy: number, finePerUnit: number) {
    this.left = (x - grownBy) * finePerUnit;
    this.top = (y - grownBy) * finePerUnit;
    this.right = (x + width + grownBy) * finePerUnit;
    this.bottom = (y + height + grownBy) * finePerUnit;
  }

  contains({ x, y }: Point): boolean {
    return x >= this.left && x <= this.right && y >= this.top && y <= this.bottom;
  }
}
