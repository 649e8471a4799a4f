import type { Clock } from '../runtime/clock.ts';
import { clamp } from '../schema/values.ts';

/** The most that one sample moves the clock, unless it is far behind. */
const SLEW_MS = 5;
const STEP_BEYOND_MS = 100;

/** Time since the world's birth: the process's monotonic clock, slewed towards the store's. It never goes back. */
export class WorldClock {
  private offsetMs: number | null = null;
  private latestMs = 0;

  constructor(private readonly clock: Clock) {}

  /** Zero until the first sample. */
  now(): number {
    if (this.offsetMs !== null) this.latestMs = Math.max(this.latestMs, this.clock.now() + this.offsetMs);
    return this.latestMs;
  }

  /** The store said `worldMs` at some moment between two readings of the local clock. */
  sample(worldMs: number, sentAt: number, receivedAt: number): void {
    const least = worldMs - receivedAt;
    const most = worldMs + 1 - sentAt;
    // Starting low is safe: a clock that is behind can step, but one that is ahead can only slew.
    if (this.offsetMs === null || least - this.offsetMs > STEP_BEYOND_MS) this.offsetMs = least;
    else this.offsetMs += clamp(clamp(this.offsetMs, least, most) - this.offsetMs, -SLEW_MS, SLEW_MS);
  }
}
