import type { Counter } from 'prom-client';
import type { Model } from '../../../lib/model/model.ts';
import type { HeardEvent } from './heard-events.ts';

/** A nearby event waits this long for room in its client's stream, and at least this many ticks. */
const PATIENCE_MS = 2000;
const PATIENCE_TICKS = 4;
/** Beyond this many, the oldest is dropped. */
export const MAX_WAITING_EVENTS = 1024;
/** Its tick, and the head of its WebSocket frame. */
const EVENT_OVERHEAD_BYTES = 8;

/** The nearby events that wait for one client's byte budget. */
export class EventQueue {
  /** What the events of the last `take` cost. */
  takenBytes = 0;
  private readonly waiting: HeardEvent[] = [];
  /** What an event that was larger than its share has taken from later ticks. */
  private owedBytes = 0;
  private readonly patienceTicks: number;

  constructor(
    model: Model,
    private readonly seat: number,
    private readonly dropped: Counter,
  ) {
    this.patienceTicks = Math.max(PATIENCE_TICKS, model.ticksIn(PATIENCE_MS));
  }

  add(event: HeardEvent): void {
    if (event.seats.has(this.seat)) return;
    event.seats.add(this.seat);
    if (this.waiting.push(event) > MAX_WAITING_EVENTS) this.dropOldest();
  }

  expire(tick: number): void {
    while (this.waiting.length > 0 && tick - this.waiting[0].tick > this.patienceTicks) this.dropOldest();
  }

  /** The oldest events that the snapshot of `tick` may bring, and that fit. Null if there are none. */
  take(tick: number, shareBytes: number): HeardEvent[] | null {
    const { waiting, owedBytes } = this;
    const room = shareBytes - owedBytes;
    let count = 0;
    let bytes = 0;
    for (; count < waiting.length && waiting[count].tick <= tick && room > 0; count++) {
      const cost = waiting[count].message.length + EVENT_OVERHEAD_BYTES;
      if (bytes + cost > room && (count > 0 || owedBytes > 0)) break;
      bytes += cost;
    }
    this.takenBytes = bytes;
    this.owedBytes = Math.max(0, bytes - room);
    return count > 0 ? waiting.splice(0, count) : null;
  }

  private dropOldest(): void {
    this.waiting.shift();
    this.dropped.inc();
  }
}
