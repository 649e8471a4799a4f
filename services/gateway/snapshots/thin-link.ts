import { clamp } from '../../../lib/schema/values.ts';

/** About what IP, TCP or UDP, and the encryption add to each message. */
export const PACKET_BYTES = 80;
/** Below this budget snapshots get rarer, not smaller. */
const LEAST_BUDGET_BYTES = 150;
const LEAST_BYTES_PER_MS = 0.4;
/** The share of the link that the stream takes. The rest drains any queue. */
const PACE = 0.8;
/** A snapshot holds two ticks' worth, which halves the headers, but no more than this unless one tick is longer. */
const LONGEST_SHARE_MS = 100;
/** However large a snapshot or a queue was, the next is due within this. */
const LONGEST_PAUSE_MS = 1000;
/** The delay that a pulse adds. It must stand out from the jitter, so it grows by this many times that. */
const PULSE_MS = 120;
const PULSE_JITTERS = 6;
const LONGEST_PULSE_MS = 300;
/** The share of that delay which a snapshot must meet for its ACK to count. */
const TELLING = 0.6;
/** The time between pulses, unless one may have been lost or the last left no trace. */
const REST_MS = 300;
/** A stream that has run free for this long without a queue fits the link. */
const FITS_MS = 1000;
/** What the rate is multiplied by, for each further pulse in a row that leaves no trace. Sure evidence starts at `SURE`. */
const LEAPS = [1.2, 1.4, 2, 4, 16];
const SURE = 3;
/** Two round trips that differ by less than this are the same. */
const NOISE_MS = 10;
/** A snapshot that should take this long to send shows a wider link by itself, with no pulse. */
const LEAST_DUE_MS = 50;
/** What a shaper may let through at once, and what may be sent for that much to reach it. */
const BURST_BYTES = 2000;
const LOSSY_BURST_BYTES = 5000;
/** A link on which a burst is sent and ACKed within this time loses little by being taken for a shaper. */
const BRIEF_BURST_MS = 900;
/** The most that the rate grows by for a pulse that left a smaller trace than it should. */
const MOST_TRIM = 1.15;

/** What a message should meet on its way, if the link is as thin as it is taken to be. */
export interface Forecast {
  /** The rate that this rests on. */
  readonly bytesPerMs: number;
  /** The time until it is through, and the part of that which is spent behind others. */
  readonly waitMs: number;
  readonly queueMs: number;
  /** What a pulse added to its wait, and how long before it that pulse began. */
  readonly pulseMs: number;
  readonly sinceMs: number;
  /** What the pulse added would stand out from the jitter. */
  readonly telling: boolean;
  /** What the link would hold, with this message, at the rate from before the present run of leaps. */
  readonly surplusBytes: number;
}

/** What is known of the path, beside its rate. */
interface Conditions {
  readonly routeMs: number;
  readonly jitterMs: number;
  readonly lossy: boolean;
}

/**
 * Paces a stream to a link that can't carry all of it. About twice a second it lets the stream run free, for a pulse that
 * should add a short delay. If the ACK shows less of one, the link is wider.
 */
export class ThinLink {
  bytesPerMs = 0;
  /** When the link will have sent all that it has been given. */
  private freeAt = 0;
  private nextAt = 0;
  private pulsing = false;
  private pulsedAt: number | null = null;
  private restedAt: number | null = null;
  /** Messages in a row, in this pulse, that met no queue. */
  private unqueued = 0;
  /** The last two ACKs of snapshots that should have met no queue. */
  private rests: { lagMs: number; waitMs: number }[] = [];
  /** The index in `LEAPS` of the last pulse's leap, or -1. */
  private leap = -1;
  private leaptFar = false;

  /** The rate before the present run of leaps, and when a link of that rate would be free. */
  private borne = { bytesPerMs: 0, freeAt: 0 };
  /** How much of the route's round trip was spent in this link, by the snapshot that measured it. */
  private routeWaitMs = 0;

  constructor(
    private readonly tickMs: number,
    private readonly fullBudget: number,
    private readonly conditions: Conditions,
    /** The link may be a shaper that lets short bursts through, so leaps stay small until more than a burst has passed. */
    private wary: boolean,
  ) {}

  get fits(): boolean {
    const mostPerMs = (this.fullBudget + PACKET_BYTES) / this.tickMs;
    return PACE * this.bytesPerMs > mostPerMs || this.unqueued > Math.max(3, FITS_MS / this.tickMs);
  }

  /** The time between two paced snapshots that fill their budget. */
  get intervalMs(): number {
    return Math.max(this.tickMs, this.pacedBytes / (PACE * this.bytesPerMs));
  }

  budgetAt(now: number): number {
    const room = this.pulsing ? Math.max(0, this.pulseMs - Math.max(0, this.freeAt - now)) * this.bytesPerMs : 0;
    return Math.min(this.fullBudget, Math.floor(this.pacedBytes + room) - PACKET_BYTES);
  }

  permits(now: number): boolean {
    return now >= this.nextAt;
  }

  /** A queue has shown the link's rate. */
  cut(bytesPerMs: number): void {
    this.bytesPerMs = Math.max(LEAST_BYTES_PER_MS, bytesPerMs);
    this.wary ||= this.leaptFar;
    this.leap = -1;
    this.rests = [];
    this.rest();
  }

  /** Nothing is sent until a queue has drained. */
  waitUntil(drainedAt: number, now: number): void {
    this.freeAt = this.nextAt = Math.min(drainedAt, now + LONGEST_PAUSE_MS);
  }

  /** `bytes` includes the packet's headers. */
  noteSent(bytes: number, now: number): Forecast {
    const { bytesPerMs, pulsing } = this;
    const queueMs = Math.max(0, this.freeAt - now);
    const waitMs = queueMs + bytes / bytesPerMs;
    const pulseMs = queueMs + (pulsing ? Math.max(0, bytes - this.pacedBytes) / bytesPerMs : 0);
    const sinceMs = pulsing ? now - (this.pulsedAt ??= now) : 0;
    const telling = pulsing && pulseMs >= TELLING * this.pulseMs;
    this.freeAt = now + waitMs;
    const { borne } = this;
    if (this.leap < 0) Object.assign(borne, { bytesPerMs, freeAt: this.freeAt });
    else borne.freeAt = Math.max(borne.freeAt, now) + bytes / borne.bytesPerMs;
    const surplusBytes = (borne.freeAt - now) * borne.bytesPerMs;
    if (!pulsing) {
      this.pause(Math.max(this.nextAt, now - this.tickMs) + bytes / (PACE * bytesPerMs), now);
      const restMs = this.leap >= 0 || this.conditions.lossy ? 0 : REST_MS;
      this.pulsing = queueMs === 0 && now - (this.restedAt ??= now) >= restMs;
    } else if (pulseMs < PACE * this.pulseMs) this.unqueued = pulseMs === 0 ? this.unqueued + 1 : 0;
    else {
      this.rest();
      this.pause(now + waitMs / PACE, now);
    }
    return { bytesPerMs, waitMs, queueMs, pulseMs, sinceMs, telling, surplusBytes };
  }

  noteAck(forecast: Forecast, lagMs: number, now: number): void {
    const { bytesPerMs, waitMs, queueMs, pulseMs, sinceMs, telling, surplusBytes } = forecast;
    const { routeMs, jitterMs, lossy } = this.conditions;
    const rest = this.rests.toSorted((a, b) => a.lagMs - b.lagMs).at(0);
    if (pulseMs === 0) this.rests = [{ lagMs, waitMs }, ...this.rests.slice(0, 1)];
    if (this.bytesPerMs > MOST_TRIM * bytesPerMs) return;
    const ownMs = waitMs - queueMs;
    if (lagMs <= routeMs - NOISE_MS) this.routeWaitMs = waitMs;
    else if (!this.wary) {
      // Neither loss nor jitter shortens the time that the link takes to send this one snapshot.
      const dueMs = ownMs - this.routeWaitMs;
      const tookMs = lagMs - routeMs;
      if (dueMs > LEAST_DUE_MS && tookMs < dueMs / 2)
        return this.leapFrom(tookMs + NOISE_MS < dueMs / 6 ? SURE + 1 : SURE, lagMs, now);
    }
    // It was back before the link could have sent it.
    if (!this.wary && lagMs < ownMs / 3) return this.leapFrom(SURE, lagMs, now);
    if (!rest) return;
    const traceMs = lagMs - rest.lagMs;
    // No width explains such a fall: a queue has drained, or the route is shorter.
    if (-traceMs > 1.5 * rest.waitMs + PULSE_JITTERS * jitterMs + PULSE_MS / 4) return;
    if (pulseMs === 0) {
      // Even a paced snapshot takes a while on a thin link, which tells sooner than a pulse when most of those are lost.
      const savedMs = waitMs - rest.waitMs - traceMs;
      const quick = !this.wary && lagMs - routeMs < waitMs / 3 + 2 * jitterMs;
      if (quick && savedMs > Math.max(waitMs / 2, PULSE_MS / 3) + 2 * jitterMs) this.leapFrom(SURE - 1, lagMs, now);
    } else if (telling) {
      if (traceMs < pulseMs / 3) {
        if (lagMs - routeMs > waitMs - pulseMs / 2 + 4 * jitterMs) return;
        if (this.wary)
          return this.leapFrom(surplusBytes > (lossy ? LOSSY_BURST_BYTES : BURST_BYTES) ? SURE : 0, lagMs, now);
        if (!lossy || queueMs < pulseMs / 3) return this.leapFrom(SURE, lagMs, now);
        // Those before it in the pulse may have been lost before they reached the link, which is likely if they were few.
        return this.leapFrom(queueMs > 2 * (waitMs - queueMs) ? SURE - 1 : 0, lagMs, now);
      }
      this.leap = -1;

      const trim = Math.sqrt((sinceMs + pulseMs) / (sinceMs + traceMs));
      this.setRate(bytesPerMs * clamp(trim, 1 / 2, MOST_TRIM), now);
    }
  }

  /** The delay has settled at a higher level. If that is a queue after all, this drains it. */
  noteLongerRoute(now: number): void {
    this.setRate(this.bytesPerMs / MOST_TRIM, now);
  }

  private get pacedBytes(): number {
    const shareMs = clamp(LONGEST_SHARE_MS, this.tickMs, 2 * this.tickMs);
    const budget = Math.max(LEAST_BUDGET_BYTES, shareMs * PACE * this.bytesPerMs - PACKET_BYTES);
    return Math.min(this.fullBudget, budget) + PACKET_BYTES;
  }

  private get pulseMs(): number {
    return Math.min(LONGEST_PULSE_MS, PULSE_MS + PULSE_JITTERS * this.conditions.jitterMs);
  }

  private pause(until: number, now: number): void {
    this.nextAt = Math.min(until, now + LONGEST_PAUSE_MS);
  }

  private rest(): void {
    this.pulsing = false;
    this.pulsedAt = this.restedAt = null;
    this.unqueued = 0;
  }

  private leapFrom(least: number, lagMs: number, now: number): void {
    // A paced stream leaves a shaper a burst to spare, so a link that seems wide may be one.
    const { lossy, routeMs } = this.conditions;
    const suspect = !this.wary && !lossy && BURST_BYTES / this.bytesPerMs + routeMs < BRIEF_BURST_MS;
    this.wary ||= suspect;
    this.leap = suspect || (this.wary && least === 0) ? 0 : clamp(this.leap + 1, least, LEAPS.length - 1);
    this.leaptFar ||= this.leap >= SURE;
    this.setRate(this.bytesPerMs * LEAPS[this.leap], now);
    this.rests = this.rests.map((rest) => ({ ...rest, lagMs: Math.min(lagMs, rest.lagMs) }));
    this.nextAt = this.freeAt;
    this.rest();
    this.pulsing = true;
  }

  private setRate(bytesPerMs: number, now: number): void {
    const queuedBytes = Math.max(0, this.freeAt - now) * this.bytesPerMs;
    this.bytesPerMs = Math.max(LEAST_BYTES_PER_MS, bytesPerMs);
    this.freeAt = now + queuedBytes / this.bytesPerMs;
  }
}
