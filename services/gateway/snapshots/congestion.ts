import { Route, bytesBetween, type Sample } from './route.ts';
import { PACKET_BYTES, ThinLink, type Forecast } from './thin-link.ts';

/** A growing queue is borne up to this long. */
const QUEUED_MS = 120;
/** A stream this light seldom fills a link. Its delay is more likely a busy machine's, so the first cut needs more. */
const LIGHT_BYTES_PER_MS = 6;
const LIGHT_QUEUED_MS = 250;
/** A cut is taken back if the delay should have climbed this much further, and climbs by less than this share of that. */
const EXPECTED_CLIMB_MS = 100;
const REFUTING_SHARE = 1 / 6;
/** A snapshot that left sooner than this after the cut's may be on the same stair of a climb, and shows nothing. */
const STAIR_MS = 75;
/** A queue this soon after a limit was lifted shows that it should not have been. */
const RELAPSE_MS = 10_000;
/** Until the first ACK. */
const ASSUMED_ROUND_TRIP_MS = 100;
/** An ACK may be this late before snapshots stop, and at least this many ticks. */
export const OVERDUE_MS = 350;
const OVERDUE_TICKS = 7;
/** A slow stream can queue little and takes long to restart, so it waits out a longer run of losses. */
const SLOW_TICK_MS = 100;
const OVERDUE_SLOW_TICKS = 14;
/** Under loss it may be this many of the usual gaps between ACKs late, up to this many times the above. */
const OVERDUE_GAPS = 6;
const MOST_PATIENCE = 4;
const OVERDUE_JITTERS = 4;
/** The usual gap and the stream's rate are means over about this many. */
const MEAN_OF = 8;
const LOSSY_SNAPSHOTS_PER_ACK = 1.02;

/** When a message left, and what it should meet. */
export interface Departure {
  readonly sentAt: number;
  /** With its headers; and of the whole stream, up to and with this message. */
  readonly bytes: number;
  readonly sentBytes: number;
  /** Null on a link that carries the whole stream. */
  readonly forecast: Forecast | null;
}

/** The last time that a queue was found, the ACK that showed it, and whether the stream ran free until then. */
interface Cut {
  readonly at: number;
  readonly sample: Sample;
  readonly first: boolean;
}

/** Decides how much one client's link is given, from how late its ACKs are. Loss alone never counts against a link. */
export class Congestion {
  private readonly route = new Route();
  /** Null while the link carries the whole stream. */
  private thin: ThinLink | null = null;
  /** With the packets' headers. */
  private sentBytes = 0;
  private ackedBytes = 0;
  private meanBytes = 0;
  private freedAt = -Infinity;
  private cut: Cut | null = null;
  private snapshotsPerAck = 1;

  constructor(
    private readonly tickMs: number,
    private readonly fullBudget: number,
  ) {}

  get throttled(): boolean {
    return this.thin !== null;
  }

  get routeMs(): number {
    return this.route.ms;
  }

  get jitterMs(): number {
    return this.route.jitterMs;
  }

  get lossy(): boolean {
    return this.snapshotsPerAck > LOSSY_SNAPSHOTS_PER_ACK;
  }

  /** How long after a snapshot left its ACK is overdue. */
  get overdueMs(): number {
    const { route, tickMs } = this;
    const leastMs = Math.max(
      OVERDUE_MS,
      (tickMs >= SLOW_TICK_MS && !this.thin ? OVERDUE_SLOW_TICKS : OVERDUE_TICKS) * tickMs,
    );
    const gapMs = this.snapshotsPerAck * (this.thin?.intervalMs ?? tickMs);
    const patienceMs = Math.min(MOST_PATIENCE * leastMs, Math.max(leastMs, OVERDUE_GAPS * gapMs));
    return (route.ms === Infinity ? ASSUMED_ROUND_TRIP_MS : route.ms) + patienceMs + OVERDUE_JITTERS * route.jitterMs;
  }

  /** Probes are spaced at least this far apart, so that they do not fill a thin link themselves. */
  get probeGapMs(): number {
    return this.thin ? 2 * this.thin.intervalMs : 0;
  }

  budgetAt(now: number): number {
    return this.thin?.budgetAt(now) ?? this.fullBudget;
  }

  permits(now: number): boolean {
    return this.thin?.permits(now) ?? true;
  }

  /** Charges one message to the link, be it a snapshot or not. */
  noteSent(bytes: number, now: number): Departure {
    this.sentBytes += bytes + PACKET_BYTES;
    this.meanBytes += (bytes + PACKET_BYTES - this.meanBytes) / MEAN_OF;
    const forecast = this.thin?.noteSent(bytes + PACKET_BYTES, now) ?? null;
    if (this.thin?.fits) {
      this.thin = null;
      this.freedAt = now;
    }
    return { sentAt: now, bytes: bytes + PACKET_BYTES, sentBytes: this.sentBytes, forecast };
  }

  /** A probe joins any queue that there is, but is not paced. */
  noteProbe(bytes: number): void {
    this.sentBytes += bytes + PACKET_BYTES;
  }

  /** An ACK has settled this many snapshots, so all but one of them, or their ACKs, were lost or overtaken. */
  noteSettled(snapshots: number): void {
    this.snapshotsPerAck += (snapshots - this.snapshotsPerAck) / MEAN_OF;
  }

  noteAck({ sentAt, bytes, sentBytes, forecast }: Departure, lagMs: number, now: number): void {
    const { route, thin, cut } = this;
    const ackedBytes = (this.ackedBytes += bytes);
    const sample = { sentAt, sentBytes, ackedBytes, lagMs, delayMs: lagMs - (forecast?.waitMs ?? 0) };
    if (thin && cut && sentAt <= cut.at) return this.followQueue(thin, cut, sample, now);
    if (forecast) thin?.noteAck(forecast, lagMs, now);
    // An error in a pulse's forecast would pass for jitter.
    if (thin && forecast && forecast.pulseMs > 0) return;
    const light = !thin && this.meanBytes < LIGHT_BYTES_PER_MS * this.tickMs;
    const { routeMs } = this;
    const bytesPerMs = route.note(sample, light ? LIGHT_QUEUED_MS : QUEUED_MS);
    if (route.ms > routeMs) thin?.noteLongerRoute(now);
    if (bytesPerMs === null) return;
    route.endSpell();
    this.cut = { at: now, sample, first: !thin };
    this.thin ??= new ThinLink(this.tickMs, this.fullBudget, this, now - this.freedAt < RELAPSE_MS);
    this.thin.cut(bytesPerMs);
    this.followQueue(this.thin, this.cut, sample, now);
  }

  /** The stream had stopped, and its last ACK took this long. With no sign of a queue, the route may now be that long. */
  noteCaughtUp(lagMs: number): void {
    if (!this.thin) this.route.lengthen(lagMs);
  }

  /** What was sent before a cut shows when the queue will have drained, or that there was none. */
  private followQueue(thin: ThinLink, cut: Cut, sample: Sample, now: number): void {
    const { sentAt, sentBytes, lagMs } = sample;
    const laterMs = sentAt - cut.sample.sentAt;
    const expectedMs = bytesBetween(cut.sample, sample) / thin.bytesPerMs - laterMs;
    const tells = laterMs >= STAIR_MS && expectedMs >= EXPECTED_CLIMB_MS;
    if (cut.first && tells && lagMs - cut.sample.lagMs <= REFUTING_SHARE * expectedMs) {
      this.thin = null;
      this.route.lengthen(lagMs);
    } else thin.waitUntil(sentAt + lagMs - this.route.ms + (this.sentBytes - sentBytes) / thin.bytesPerMs, now);
  }
}
