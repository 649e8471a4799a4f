import { FINE_PER_STEP, FINE_PER_TRACK, TRACK_PER_STEP, type Point } from '../model/space.ts';

/** A track that is replaced sooner than this is following a curve, where a fine velocity would be wasted bits. */
const SHORT_LIVED_TICKS = 8;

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
  ) {}

  static scratch(): Track {
    return new Track(0, 0, 0, 0, 0, 0, 0);
  }

  /** A track that stands at a fine position. */
  static still(tick: number, at: Point): Track {
    return new Track(tick, toOrigin(at.x), toOrigin(at.y), toOrigin(at.z), 0, 0, 0);
  }

  /** Becomes the track that `store` put there. Only a scratch track may, which nobody else holds. */
  load(numbers: Float64Array, at: number): this {
    const track = this as { -readonly [Key in keyof Track]: Track[Key] };
    track.since = numbers[at];
    track.x = numbers[at + 1];
    track.y = numbers[at + 2];
    track.z = numbers[at + 3];
    track.vx = numbers[at + 4];
    track.vy = numbers[at + 5];
    track.vz = numbers[at + 6];
    return this;
  }

  /** Takes seven numbers. */
  store(numbers: Float64Array, at: number): void {
    numbers[at] = this.since;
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

  /** Whether both are at the same place at every tick. */
  equals(other: Track): boolean {
    if (this === other) return true;
    if (this.vx !== other.vx || this.vy !== other.vy || this.vz !== other.vz) return false;
    return this.xAt(other.since) === other.x && this.yAt(other.since) === other.y && this.zAt(other.since) === other.z;
  }

  /** Whether it is within the precision of a fine position, on every axis. */
  fits(tick: number, at: Point): boolean {
    return (
      Math.abs(this.xAt(tick) * FINE_PER_TRACK - at.x) < FINE_PER_STEP &&
      Math.abs(this.yAt(tick) * FINE_PER_TRACK - at.y) < FINE_PER_STEP &&
      Math.abs(this.zAt(tick) * FINE_PER_TRACK - at.z) < FINE_PER_STEP
    );
  }

  /** The track that replaces this one, for an entity that has just moved between two fine positions. */
  successor(tick: number, from: Point, to: Point): Track {
    const vx = (to.x - from.x) / FINE_PER_TRACK;
    const vy = (to.y - from.y) / FINE_PER_TRACK;
    const vz = (to.z - from.z) / FINE_PER_TRACK;
    const turned =
      Math.max(Math.abs(vx - this.vx), Math.abs(vy - this.vy), Math.abs(vz - this.vz)) > TRACK_PER_STEP / 2;
    const unit = turned && tick - this.since < SHORT_LIVED_TICKS ? TRACK_PER_STEP : 1;
    const [x, y, z] = [toOrigin(to.x), toOrigin(to.y), toOrigin(to.z)];
    return new Track(tick, x, y, z, roundTo(vx, unit), roundTo(vy, unit), roundTo(vz, unit));
  }
}

function roundTo(value: number, unit: number): number {
  return Math.floor(value / unit + 0.5) * unit;
}

/** A new track starts on a whole step. */
function toOrigin(fine: number): number {
  return roundTo(fine / FINE_PER_TRACK, TRACK_PER_STEP);
}
