import { clamp } from '../schema/values.ts';

/** The delay covers the worst gap among this many snapshots. */
const WINDOW = 100;
const MARGIN_TICKS = 0.2;
/** However bad the network, the delay stays within this of the best case, so that shots stay within the look-back. */
const MAX_EXTRA_MS = 150;
/** Drawn time runs at most this much faster or slower than real time. */
const MAX_SLEW = 0.1;
const SNAP_BEYOND_MS = 500;

/** Works out which tick to draw: as late a one as lets the next snapshot nearly always arrive in time. */
export class Timeline {
  /** For each recent snapshot: the local time of its arrival, less the world time of the one before it. */
  private readonly lags: number[] = [];
  private lagMs: number | null = null;
  private latestTick = -1;
  private readAt = 0;

  constructor(private readonly tickMs: number) {}

  observe(tick: number, now: number): void {
    const follows = tick > this.latestTick && (tick - this.latestTick) * this.tickMs < 10 * SNAP_BEYOND_MS;
    if (!follows) this.lags.length = 0;
    const before = follows && this.latestTick >= 0 ? this.latestTick : tick - 1;
    if (this.lags.push(now - before * this.tickMs) > WINDOW) this.lags.shift();
    this.latestTick = tick;
  }

  /** The fractional tick to draw now. It goes back only if the world's clock has jumped. */
  tickAt(now: number): number {
    const target = Math.min(Math.max(...this.lags), Math.min(...this.lags) + MAX_EXTRA_MS) + MARGIN_TICKS * this.tickMs;
    const slew = (now - this.readAt) * MAX_SLEW;
    const off = target - (this.lagMs ?? Infinity);
    this.lagMs = Math.abs(off) > SNAP_BEYOND_MS ? target : this.lagMs! + clamp(off, -slew, slew);
    this.readAt = now;
    return (now - this.lagMs) / this.tickMs;
  }
}
