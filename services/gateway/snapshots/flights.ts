import { grown } from '../../../lib/runtime/columns.ts';
import type { Departure } from './congestion.ts';
import type { Forecast } from './thin-link.ts';

const TICK = 0;
const SENT_AT = 1;
const BYTES = 2;
const SENT_BYTES = 3;
const NUMBERS = 4;

/** When each of a client's unacknowledged snapshots left, in a ring of numbers. */
export class Flights {
  count = 0;
  /** Kept beside the ring, since it is read in every tick and the ring is seldom in the processor's cache. */
  oldestSentAt = Infinity;
  /** A power of two. */
  private capacity = 16;
  private numbers = new Float64Array(NUMBERS * this.capacity);
  private first = 0;
  /** By tick. Only a thin link has them. */
  private forecasts: Map<number, Forecast> | null = null;

  /** Newest first. */
  ticks(): number[] {
    return Array.from({ length: this.count }, (_, i) => this.numbers[this.at(this.count - 1 - i) + TICK]);
  }

  add(tick: number, { sentAt, bytes, sentBytes, forecast }: Departure): void {
    if (this.count === this.capacity) {
      // Whichever half a place now leads to, its flight is there.
      this.numbers = grown(this.numbers, 2 * this.numbers.length).copyWithin(
        this.numbers.length,
        0,
        this.numbers.length,
      );
      this.capacity *= 2;
    }
    const { numbers } = this;
    if (this.count === 0) this.oldestSentAt = sentAt;
    const at = this.at(this.count++);
    numbers[at + TICK] = tick;
    numbers[at + SENT_AT] = sentAt;
    numbers[at + BYTES] = bytes;
    numbers[at + SENT_BYTES] = sentBytes;
    if (forecast) (this.forecasts ??= new Map()).set(tick, forecast);
  }

  /** If `allArrived`, its bytes include those of the flights before it. */
  find(tick: number, allArrived: boolean): Departure | undefined {
    const { numbers } = this;
    for (let i = 0, bytes = 0; i < this.count; i++) {
      const at = this.at(i);
      bytes = (allArrived ? bytes : 0) + numbers[at + BYTES];
      if (numbers[at + TICK] !== tick) continue;
      const forecast = this.forecasts?.get(tick) ?? null;
      return { sentAt: numbers[at + SENT_AT], bytes, sentBytes: numbers[at + SENT_BYTES], forecast };
    }
    return undefined;
  }

  /** Drops those up to a tick. */
  settle(tick: number): void {
    for (; this.count > 0 && this.numbers[this.at(0) + TICK] <= tick; this.count--) {
      this.forecasts?.delete(this.numbers[this.at(0) + TICK]);
      this.first = (this.first + 1) & (this.capacity - 1);
    }
    this.oldestSentAt = this.count > 0 ? this.numbers[this.at(0) + SENT_AT] : Infinity;
  }

  private at(i: number): number {
    return NUMBERS * ((this.first + i) & (this.capacity - 1));
  }
}
