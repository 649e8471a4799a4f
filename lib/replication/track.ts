import { FINE_PER_TRACK, TRACK_PER_STEP, type Point } from '../model/units.ts';

/** The nearest whole step to a number of track units. */
export const toSteps = (value: number): number => Math.floor(value / TRACK_PER_STEP + 0.5);

/** Teleports are counted in this many bits. */
export const LEAP_BITS = 3;
export const LEAPS = 2 ** LEAP_BITS;

/** A straight line through time, in track units. While an entity keeps near it, its position does not change. */
export class Track {
  constructor(
    /** The tick at which it is at x, y, z. */
    readonly since: number,
    readonly x: number,
    readonly y: number,
    readonly z: number,
    readonly vx: number,
    readonly vy: number,
    readonly vz: number,
    /** How often its entity has called `teleport`, modulo `LEAPS`. No move is drawn between two tracks that differ in it. */
    readonly leaps = 0,
  ) {}

  static scratch(): Track {
    return new Track(0, 0, 0, 0, 0, 0, 0);
  }

  /** A track that stands at a fine position. */
  static still(tick: number, at: Point, leaps = 0): Track {
    return new Track(tick, toOrigin(at.x), toOrigin(at.y), toOrigin(at.z), 0, 0, 0, leaps);
  }

  // Only a scratch track, which nobody else holds, may become another.

  /** Becomes the track that `store` put there. */
  load(numbers: Float64Array, at: number): this {
    const track = this as Writable<Track>;
    track.since = Math.floor(numbers[at]);
    track.leaps = ((numbers[at] - track.since) * LEAPS) | 0;
    track.x = numbers[at + 1];
    track.y = numbers[at + 2];
    track.z = numbers[at + 3];
    track.vx = numbers[at + 4];
    track.vy = numbers[at + 5];
    track.vz = numbers[at + 6];
    return this;
  }

  /**
   * Becomes what a residual makes of `old`, which may be this very track. The residual is how far the entity is from
   * where `old` expected it, in grains, and it corrects both the position and the velocity.
   */
  correct(old: Track, tick: number, residual: Point, grain: number): this {
    const track = this as Writable<Track>;
    const [x, y, z] = [old.xAt(tick), old.yAt(tick), old.zAt(tick)];
    track.since = tick;
    track.leaps = old.leaps;
    track.x = TRACK_PER_STEP * (toSteps(x) + residual.x * grain);
    track.y = TRACK_PER_STEP * (toSteps(y) + residual.y * grain);
    track.z = TRACK_PER_STEP * (toSteps(z) + residual.z * grain);
    track.vx = TRACK_PER_STEP * (toSteps(old.vx) + push(residual.x, grain));
    track.vy = TRACK_PER_STEP * (toSteps(old.vy) + push(residual.y, grain));
    track.vz = TRACK_PER_STEP * (toSteps(old.vz) + push(residual.z, grain));
    return this;
  }

  /** Takes seven numbers, since the leaps fit in the fraction of the first. */
  store(numbers: Float64Array, at: number): void {
    numbers[at] = this.since + this.leaps / LEAPS;
    numbers[at + 1] = this.x;
    numbers[at + 2] = this.y;
    numbers[at + 3] = this.z;
    numbers[at + 4] = this.vx;
    numbers[at + 5] = this.vy;
    numbers[at + 6] = this.vz;
  }

  get moving(): boolean {
    return this.vx !== 0 || this.vy !== 0 || this.vz !== 0;
  }

  xAt(tick: number): number {
    return this.x + this.vx * (tick - this.since);
  }

  yAt(tick: number): number {
    return this.y + this.vy * (tick - this.since);
  }

  zAt(tick: number): number {
    return this.z + this.vz * (tick - this.since);
  }

  /** Where it is at a tick, in fine units. */
  fineAt(tick: number): Point {
    return {
      x: this.xAt(tick) * FINE_PER_TRACK,
      y: this.yAt(tick) * FINE_PER_TRACK,
      z: this.zAt(tick) * FINE_PER_TRACK,
    };
  }

  /** Whether both are at the same place at every tick, after as many leaps. */
  equals(other: Track): boolean {
    if (this === other) return true;
    if (this.vx !== other.vx || this.vy !== other.vy || this.vz !== other.vz || this.leaps !== other.leaps)
      return false;
    return this.xAt(other.since) === other.x && this.yAt(other.since) === other.y && this.zAt(other.since) === other.z;
  }
}

export type Writable<Shape> = { -readonly [Key in keyof Shape]: Shape[Key] };

/** A new track starts on a whole step. */
export function toOrigin(fine: number): number {
  return TRACK_PER_STEP * toSteps(fine / FINE_PER_TRACK);
}

/** What a residual adds to a velocity, in steps. Its last grain has built up over several ticks, so most of that is left out. */
function push(residual: number, grain: number): number {
  return residual * grain - Math.sign(residual) * ((3 * grain) >>> 2);
}
