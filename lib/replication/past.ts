import type { KindModel } from '../model/model.ts';
import { grown } from '../runtime/columns.ts';
import type { Values } from '../schema/spec.ts';
import { type Copies, COPY_NUMBERS } from './copies.ts';
import { Track } from './track.ts';
import { Version } from './version.ts';

/** When an entry was replaced, the number of the same entity's entry before it, and then a copy's numbers. */
const NUMBERS = 2 + COPY_NUMBERS;
const NO_VALUES: Values = [];

/** The states that were replaced lately, in one ring, so that a rule can look back. Entries are numbered from 1. */
export class Past {
  /** A power of two. */
  private capacity = 64;
  private numbers = new Float64Array(NUMBERS * this.capacity);
  private values = new Array<Values>(this.capacity).fill(NO_VALUES);
  private first = 1;
  private end = 1;

  /** Keeps what a copy holds now, and returns the entry's number. `before` is that of its entity's last entry, or 0. */
  keep(copies: Copies, copy: number, replacedTick: number, before: number): number {
    if (this.end - this.first === this.capacity) this.grow();
    const { numbers } = this;
    const place = this.end & (this.capacity - 1);
    numbers[NUMBERS * place] = replacedTick;
    numbers[NUMBERS * place + 1] = before;
    for (let i = 0; i < COPY_NUMBERS; i++) numbers[NUMBERS * place + 2 + i] = copies.numbers[COPY_NUMBERS * copy + i];
    this.values[place] = copies.values[copy];
    return this.end++;
  }

  /** Drops what was replaced by this tick. */
  forget(tick: number): void {
    const mask = this.capacity - 1;
    for (; this.first < this.end && this.numbers[NUMBERS * (this.first & mask)] <= tick; this.first++) {
      this.values[this.first & mask] = NO_VALUES;
    }
  }

  /** The latest of an entity's entries that was published by a tick. */
  find(latest: number, tick: number, id: number, kind: KindModel): Version | undefined {
    const { numbers } = this;
    for (let entry = latest; entry >= this.first;) {
      const place = entry & (this.capacity - 1);
      const at = NUMBERS * place;
      if (numbers[at + 2] > tick) entry = numbers[at + 1];
      else return new Version(id, kind, numbers[at + 2], Track.scratch().load(numbers, at + 3), this.values[place]);
    }
    return undefined;
  }

  private grow(): void {
    const { numbers, values, capacity } = this;
    // Whichever half an entry's number now leads to, it is there.
    this.numbers = grown(numbers, 2 * numbers.length);
    this.numbers.set(numbers, numbers.length);
    this.values = values.concat(values);
    this.capacity = 2 * capacity;
  }
}
