import type { SentSnapshot } from './baselines.ts';

/** A step lasts this long, and judges only snapshots that were sent since the last cut. */
const STEP_MS = 200;
/** The end of a stall brings one or two late ACKs, and a queue brings them one after another. */
const STEP_ACKS = 3;
/** Delay beyond the route's own. Above the first the stream is cut, and below the second it may grow. */
const QUEUED_MS = 120;
const CLEAR_MS = 50;
/** In each step. It is wary near the rate at which the link was last found full. */
const GROWTH = 1.2;
const WARY_GROWTH = 1.04;
/** A cut that moves the delay by less than this shows that the delay is not of our making. */
const STEADY_MS = 15;
/** About what IP, TCP or UDP, and the encryption add to each snapshot. */
const PACKET_BYTES = 80;
/** Below this budget snapshots get rarer, not smaller. */
const LEAST_BUDGET_BYTES = 150;
const LEAST_BYTES_PER_MS = 0.4;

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
  /** While the delay is too long: what it was in the last step, whether that cut, and the rate before the first cut. */
  private late: { ms: number; cut: boolean; bytesPerMs: number } | null = null;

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

  noteAck({ sentAt, sentBytes, alone }: SentSnapshot, lagMs: number, now: number): void {
    // A snapshot with none ahead of it met no queue of ours.
    this.routeMs = alone ? lagMs : Math.min(this.routeMs, lagMs);
    if (sentAt < this.cutAt) return;
    this.leastMs = Math.min(this.leastMs, lagMs);
    const arrivedAt = sentAt + lagMs;
    if (this.stepAt !== null) {
      if (++this.stepAcks < STEP_ACKS || arrivedAt - this.stepAt < STEP_MS) return;
      this.step((sentBytes - this.stepBytes) / (arrivedAt - this.stepAt), now);
    }
    this.stepAt = this.cutAt === now ? null : arrivedAt;
    this.stepBytes = sentBytes;
    this.stepAcks = 0;
    this.leastMs = Infinity;
  }

  private step(deliveredPerMs: number, now: number): void {
    const { leastMs, late } = this;
    const queuedMs = leastMs - this.routeMs;
    this.late = null;
    // Right after a cut, a delay that rose and then fell can look steady.
    if (late && !late.cut && Math.abs(leastMs - late.ms) < STEADY_MS) this.routeMs = leastMs;
    if (late && late.ms < this.routeMs + STEADY_MS) {
      // The route has become longer, and there was no need to cut.
      this.bytesPerMs = late.bytesPerMs;
      return;
    }
    if (queuedMs <= QUEUED_MS) return this.grow(queuedMs < CLEAR_MS, deliveredPerMs);
    const cut = late === null || leastMs >= late.ms + STEADY_MS;
    this.late = { ms: leastMs, cut, bytesPerMs: late?.bytesPerMs ?? this.bytesPerMs };
    if (!cut) return;
    // The longer the queue, the harder the cut, so that it drains in about a second.
    const share = Math.min(0.8, Math.max(0.4, 1 - queuedMs / 1000));
    this.bytesPerMs = Math.max(LEAST_BYTES_PER_MS, share * Math.min(deliveredPerMs, this.bytesPerMs));
    this.cutAt = now;
    this.fullAtPerMs = deliveredPerMs;
  }

  /** A limit that is far above what the stream takes, or above all that it could take, is lifted. */
  private grow(clear: boolean, deliveredPerMs: number): void {
    const share = this.bytesPerMs / this.fullAtPerMs;
    const factor = clear && (share < 0.75 || share > 1.3) ? GROWTH : WARY_GROWTH;
    const ceiling = Math.min(4 * deliveredPerMs, (this.fullBudget + PACKET_BYTES) / this.tickMs);
    this.bytesPerMs = this.bytesPerMs * factor > ceiling ? Infinity : this.bytesPerMs * factor;
  }
}
