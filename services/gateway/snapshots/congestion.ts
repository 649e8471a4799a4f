import type { SentSnapshot } from './baselines.ts';

/** A step lasts this long, and judges only snapshots that were sent since the last cut. */
const STEP_MS = 200;
/** The end of a stall brings one or two late ACKs, and a queue brings them one after another. */
const STEP_ACKS = 3;
/** Delay beyond the route's own. Above the first the stream is cut, and below the second it may grow. */
const QUEUED_MS = 120;
const CLEAR_MS = 50;
/** Both rise by this many times the jitter, which is a mean over about this many ACKs. */
const JITTER_ROOM = 4;
const JITTER_ACKS = 16;
/** A stream this light seldom fills a link. Its delay is more likely a busy machine's, so the first cut needs more. */
const LIGHT_BYTES_PER_MS = 6;
const LIGHT_QUEUED_MS = 250;
/** In each step. It is wary near the rate at which the link was last found full. */
const GROWTH = 1.2;
const WARY_GROWTH = 1.04;
/** Well past that rate, a step that rare snapshots have made long counts for up to this many. */
const MOST_GROWTH_STEPS = 4;
/** A delay that moves by less than this from step to step is steady. */
const STEADY_MS = 35;
/** About what IP, TCP or UDP, and the encryption add to each snapshot. */
const PACKET_BYTES = 80;
/** Below this budget snapshots get rarer, not smaller. */
const LEAST_BUDGET_BYTES = 150;
const LEAST_BYTES_PER_MS = 0.4;

/** A spell of too long a delay, as of its last step. */
interface Lateness {
  ms: number;
  /** That step cut the rate; some step has halved it. */
  cut: boolean;
  halved: boolean;
  /** The limit before the spell, and what got through at its start. */
  bytesPerMs: number;
  deliveredPerMs: number;
}

/**
 * Finds the rate that a client's link can carry, from how late its ACKs are. Each step goes by its least delay, since
 * a queue delays every packet, while jitter and a retransmission delay only some.
 */
export class Congestion {
  /** Infinite while the link carries the whole stream. */
  bytesPerMs = Infinity;
  /** The round trip without a queue. Infinite until the first ACK. */
  routeMs = Infinity;
  /** What has been sent so far, with the packets' headers. */
  sentBytes = 0;
  private nextAt = 0;
  private cutAt = -Infinity;
  private fullAtPerMs = 0;
  /** The present step's first ACK, and its least delay so far. */
  private stepAt: number | null = null;
  private stepBytes = 0;
  private stepAcks = 0;
  private leastMs = Infinity;
  private lastMs = 0;
  /** The mean fall from one delay to the next. */
  private jitterMs = 0;
  private late: Lateness | null = null;

  constructor(
    private readonly tickMs: number,
    private readonly fullBudget: number,
  ) {}

  /** Two ticks' worth, because every other tick costs half the headers of every tick. */
  get budgetBytes(): number {
    if (this.bytesPerMs === Infinity) return this.fullBudget;
    const share = Math.floor(2 * this.tickMs * this.bytesPerMs) - PACKET_BYTES;
    return Math.min(this.fullBudget, Math.max(LEAST_BUDGET_BYTES, share));
  }

  permits(now: number): boolean {
    return now >= this.nextAt;
  }

  noteSent(bytes: number, now: number): void {
    this.sentBytes += bytes + PACKET_BYTES;
    if (this.bytesPerMs === Infinity) return;
    const dueAt = Math.max(this.nextAt, now - this.tickMs) + (bytes + PACKET_BYTES) / this.bytesPerMs;
    // However large one snapshot was, the next is due within a second.
    this.nextAt = Math.min(dueAt, now + 1000);
  }

  noteAck({ sentAt, sentBytes }: SentSnapshot, lagMs: number, now: number): void {
    this.routeMs = Math.min(this.routeMs, lagMs);
    // A queue only lengthens the delay until it is cut, so what shortens it before that is jitter.
    if (!this.late) this.jitterMs += (Math.max(0, this.lastMs - lagMs) - this.jitterMs) / JITTER_ACKS;
    this.lastMs = lagMs;
    if (sentAt < this.cutAt) return;
    this.leastMs = Math.min(this.leastMs, lagMs);
    const arrivedAt = sentAt + lagMs;
    if (this.stepAt !== null) {
      if (++this.stepAcks < STEP_ACKS || arrivedAt - this.stepAt < STEP_MS) return;
      const bytes = sentBytes - this.stepBytes;
      this.step(bytes, arrivedAt - this.stepAt, now);
    }
    this.stepAt = this.cutAt === now ? null : arrivedAt;
    this.stepBytes = sentBytes;
    this.stepAcks = 0;
    this.leastMs = Infinity;
  }

  private step(bytes: number, tookMs: number, now: number): void {
    const { leastMs, late } = this;
    const deliveredPerMs = bytes / tookMs;
    const queuedMs = leastMs - this.routeMs - Math.min(QUEUED_MS, JITTER_ROOM * this.jitterMs);
    this.late = null;
    // Right after a cut, a delay that rose and then fell can look steady.
    const steady = late !== null && !late.cut && Math.abs(leastMs - late.ms) < STEADY_MS;
    if (steady && late.halved) {
      // It is no queue. Either the link is so thin that one snapshot takes this long, or the route has become longer.
      const thin = leastMs - this.routeMs < (1.5 * bytes) / this.stepAcks / late.deliveredPerMs;
      this.routeMs = leastMs;
      this.fullAtPerMs = late.deliveredPerMs;
      this.bytesPerMs = thin ? late.deliveredPerMs / 2 : late.bytesPerMs;
      return;
    }
    const light = this.bytesPerMs === Infinity && deliveredPerMs < LIGHT_BYTES_PER_MS;
    if (light && leastMs - this.routeMs <= LIGHT_QUEUED_MS) return;
    if (queuedMs <= QUEUED_MS) return this.grow(queuedMs < CLEAR_MS, deliveredPerMs, tookMs);
    const cut = late === null || steady || leastMs >= late.ms + STEADY_MS;
    this.late = {
      ms: leastMs,
      cut,
      halved: steady || late?.halved === true,
      bytesPerMs: late?.bytesPerMs ?? this.bytesPerMs,
      deliveredPerMs: late?.deliveredPerMs ?? deliveredPerMs,
    };
    if (!cut) return;
    // The longer the queue, the harder the cut, so that it drains in about a second. A steady delay may be a queue
    // that the last cut only just matched, and halving tells that from a longer route.
    const share = steady ? 0.5 : Math.min(0.8, Math.max(0.4, 1 - queuedMs / 1000));
    this.bytesPerMs = Math.max(LEAST_BYTES_PER_MS, share * Math.min(deliveredPerMs, this.bytesPerMs));
    this.cutAt = now;
    this.fullAtPerMs = deliveredPerMs;
  }

  /** A limit that is far above what the stream takes, or above all that it could take, is lifted. */
  private grow(clear: boolean, deliveredPerMs: number, tookMs: number): void {
    const share = this.bytesPerMs / this.fullAtPerMs;
    let factor = clear && share < 0.75 ? GROWTH : WARY_GROWTH;
    if (clear && share > 1.5) factor = GROWTH ** Math.min(MOST_GROWTH_STEPS, tookMs / STEP_MS);
    const ceiling = Math.min(4 * deliveredPerMs, (this.fullBudget + PACKET_BYTES) / this.tickMs);
    this.bytesPerMs = this.bytesPerMs * factor > ceiling ? Infinity : this.bytesPerMs * factor;
  }
}
