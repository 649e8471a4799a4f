import { capacityFor, grown } from '../runtime/columns.ts';
import type { Values } from '../schema/spec.ts';
import type { Track } from './track.ts';

export const NO_COPY = -1;

/** The tick at which a copy was published, and its track: one cache line. */
export const COPY_NUMBERS = 8;
const NO_VALUES: Values = [];

/**
 * The table's rows. A copy is one source's word on an entity: its owner's in this process, a border stream's, or its
 * last owner's. Only the table writes here.
 */
export class Copies {
  numbers = new Float64Array(0);
  /** The public fields. */
  readonly values: Values[] = [];
  slots = new Int32Array(0);
  /** The same entity's next copy. */
  next = new Int32Array(0);
  /** The region that published it, and that region's tile. */
  regions = new Float64Array(0);
  tiles = new Int32Array(0);
  /** 0 when its source has gone quiet, and its track has been stopped. */
  live = new Uint8Array(0);
  /** Differs after each write. */
  stamps = new Uint32Array(0);
  private stamp = 0;
  private readonly free: number[] = [];

  tickOf(copy: number): number {
    return this.numbers[COPY_NUMBERS * copy];
  }

  trackOf(copy: number, into: Track): Track {
    return into.load(this.numbers, COPY_NUMBERS * copy + 1);
  }

  allocate(): number {
    const copy = this.free.pop() ?? this.values.length;
    if (copy >= this.slots.length) this.reserve(copy + 1);
    this.values[copy] = NO_VALUES;
    return copy;
  }

  write(copy: number, tick: number, track: Track, values: Values, live: boolean): void {
    this.numbers[COPY_NUMBERS * copy] = tick;
    track.store(this.numbers, COPY_NUMBERS * copy + 1);
    this.values[copy] = values;
    this.live[copy] = live ? 1 : 0;
    this.stamps[copy] = this.stamp = (this.stamp + 1) | 0;
  }

  release(copy: number): void {
    this.values[copy] = NO_VALUES;
    this.free.push(copy);
  }

  reserve(count: number): void {
    if (count <= this.slots.length) return;
    const capacity = Math.max(count, capacityFor(this.slots.length));
    this.numbers = grown(this.numbers, COPY_NUMBERS * capacity);
    this.slots = grown(this.slots, capacity);
    this.next = grown(this.next, capacity);
    this.regions = grown(this.regions, capacity);
    this.tiles = grown(this.tiles, capacity);
    this.live = grown(this.live, capacity);
    this.stamps = grown(this.stamps, capacity);
  }
}
