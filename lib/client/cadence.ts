/** After a gap, the client says for this long that snapshots may be lost. */
const DOUBT_MS = 5000;
/** A snapshot is late when it took this much longer than the quickest of the last while. */
const LATE_MS = 100;
const BEST_WITHIN_MS = 4000;
/** After a sign that its link is filling, the client ACKs every tick for this long. The gateway needs that to pace it. */
const UNEASY_MS = 2000;

/** Decides, in protocol 2, whether a client's link is sound enough to be ACKed only now and then. */
export class Cadence {
  private doubtUntil = -Infinity;
  private uneasyUntil = -Infinity;
  /** The least lag of this while and of the one before, and when this one ends. A lag is arrival less the tick's time. */
  private bestMs = Infinity;
  private earlierBestMs = Infinity;
  private turnsAt = 0;
  private lastMs = Infinity;

  constructor(private readonly tickMs: number) {}

  isLossless(now: number): boolean {
    return now >= this.doubtUntil;
  }

  isCalm(now: number): boolean {
    return now >= this.uneasyUntil;
  }

  noteGap(now: number): void {
    this.doubtUntil = now + DOUBT_MS;
  }

  noteSnapshot(tick: number, afterSkip: boolean, now: number): void {
    const lagMs = now - tick * this.tickMs;
    if (now >= this.turnsAt)
      [this.earlierBestMs, this.bestMs, this.turnsAt] = [this.bestMs, Infinity, now + BEST_WITHIN_MS];
    this.bestMs = Math.min(this.bestMs, lagMs);
    // A queue makes each later than the last. After a stall, all but the first are less late.
    const lateMs = Math.min(this.bestMs, this.earlierBestMs) + LATE_MS;
    if (afterSkip || (this.lastMs > lateMs && lagMs >= this.lastMs)) this.uneasyUntil = now + UNEASY_MS;
    this.lastMs = lagMs;
  }
}
