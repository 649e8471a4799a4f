import { clamp } from '../schema/values.ts';

/** The delay covers the worst gap in this long, and among this many snapshots at least. */
const WINDOW_MS = 5000;
const LEAST_SNAPSHOTS = 10;
/** The best case is that of this long, so that it soon follows a longer route. */
const BEST_WITHIN_MS = 1000;
const MARGIN_TICKS = 0.2;
/** However bad the network, the delay stays within this of the best case, so that shots stay within the look-back. */
const MAX_EXTRA_MS = 150;
/** Drawn time runs at most this much faster or slower than real time. */
const MAX_SLEW = 0.1;
const SNAP_BEYOND_MS = 500;

/** Works out which tick to draw: as late a one as lets the next snapshot nearly always arrive in time. */
export class Timeline {
  /** For each recent snapshot: the local time of its arrival, less the world time of the one before it. */
  private readonly lags: { at: number; ms: number }[] = [];
  private lagMs: number | null = null;
  private latestTick = -1;
  private readAt = 0;

  constructor(private readonly tickMs: number) {}

  /** The gap before one that has `moved` to another space says nothing of the network. */
  observe(tick: number, now: number, moved = false): void {
    const follows = tick > this.latestTick && (tick - this.latestTick) * this.tickMs < 10 * SNAP_BEYOND_MS;
    if (!follows) this.lags.length = 0;
    const before = follows && !moved && this.latestTick >= 0 ? this.latestTick : tick - 1;
    this.lags.push({ at: now, ms: now - before * this.tickMs });
    // The count also bounds a burst, in which no time passes.
    const most = Math.max(LEAST_SNAPSHOTS, WINDOW_MS / this.tickMs);
    while (this.lags.length > most || (this.lags.length > LEAST_SNAPSHOTS && this.lags[0].at < now - WINDOW_MS))
      this.lags.shift();
    this.latestTick = tick;
  }

  /** The fractional tick to draw now. It goes back only if the world's clock has jumped. */
  tickAt(now: number): number {
    const target = this.wantedLagMs();
    const slew = (now - this.readAt) * MAX_SLEW;
    const off = target - (this.lagMs ?? Infinity);
    this.lagMs = Math.abs(off) > SNAP_BEYOND_MS ? target : this.lagMs! + clamp(off, -slew, slew);
    this.readAt = now;
    return (now - this.lagMs) / this.tickMs;
  }

  private wantedLagMs(): number {
    const { lags } = this;
    let worstMs = -Infinity;
    let bestMs = Infinity;
    for (let i = 0; i < lags.length; i++) {
      const recent = lags.length - i <= LEAST_SNAPSHOTS || lags[lags.length - 1].at - lags[i].at <= BEST_WITHIN_MS;
      worstMs = Math.max(worstMs, lags[i].ms);
      if (recent) bestMs = Math.min(bestMs, lags[i].ms);
    }
    return Math.min(worstMs, bestMs + MAX_EXTRA_MS) + MARGIN_TICKS * this.tickMs;
  }
}
