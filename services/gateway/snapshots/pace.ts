/** Snapshots that may be unacknowledged beyond a round trip's, which covers jitter and a few lost ACKs. */
const SLACK = 5;
/** Until the first ACK. */
const ASSUMED_ROUND_TRIP_MS = 100;
/** The best round trip is that of the last one or two spans, so that it follows a route that has become longer. */
const SPAN_MS = 5000;

/**
 * Slows the snapshots of a client that is falling behind. Left alone, its baseline would age, its deltas would grow,
 * and it would fall further behind.
 */
export class Pace {
  private bestMs = Infinity;
  private earlierBestMs = Infinity;
  private spanEndsAt = 0;
  private allowed: number;

  constructor(private readonly tickMs: number) {
    this.allowed = Math.ceil(ASSUMED_ROUND_TRIP_MS / tickMs) + SLACK;
  }

  noteRoundTrip(ms: number, now: number): void {
    if (now >= this.spanEndsAt) {
      this.earlierBestMs = this.bestMs;
      this.bestMs = Infinity;
      this.spanEndsAt = now + SPAN_MS;
    }
    this.bestMs = Math.min(this.bestMs, ms);
    this.allowed = Math.ceil(Math.min(this.bestMs, this.earlierBestMs) / this.tickMs) + SLACK;
  }

  /** Each snapshot beyond those allowed waits a tick longer than the one before it. */
  permits(inFlight: number, ticksSinceLast: number): boolean {
    return ticksSinceLast > inFlight - this.allowed;
  }
}
