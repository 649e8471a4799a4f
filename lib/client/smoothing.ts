import type { Point, Units } from '../model/units.ts';
import type { AnyEntity } from '../model/state.ts';

/** An error that is being hidden shrinks to about a third in this time. */
const FADE_MS = 100;

export const ORIGIN: Readonly<Point> = { x: 0, y: 0, z: 0 };

/** `a + (b - c) × share`, which is every sum that drawing needs. */
export function shifted(a: Point, b: Point, c: Point, share = 1): Point {
  return { x: a.x + (b.x - c.x) * share, y: a.y + (b.y - c.y) * share, z: a.z + (b.z - c.z) * share };
}

export function distanceBetween(a: Point, b: Point): number {
  return Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z);
}

/** The gap between where something was drawn and where it proved to be, which fades instead of jumping. */
export class FadingError {
  private error: Point = ORIGIN;
  private at = 0;

  /** What would have been drawn at `was` is now at `is`. */
  absorb(was: Point, is: Point, now: number): void {
    this.error = shifted(this.apply(ORIGIN, now), was, is);
    this.at = now;
  }

  clear(): void {
    this.error = ORIGIN;
  }

  apply(point: Point, now: number): Point {
    return this.error === ORIGIN ? point : shifted(point, this.error, ORIGIN, Math.exp((this.at - now) / FADE_MS));
  }
}

/** `point` is in fine units. */
export function drawAt(entity: AnyEntity, point: Point, units: Units): void {
  for (const axis of units.axes) entity[axis.name] = axis.fromFine(point[axis.name]);
}
