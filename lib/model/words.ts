import { grown } from '../runtime/columns.ts';
import { WireError } from './bits.ts';

/** Whole words, for what is read in bulk by a machine like the one that wrote it. */
export class Words {
  values = new Int32Array(64);
  length = 0;

  push(word: number): void {
    if (this.length === this.values.length) this.values = grown(this.values, 2 * this.length);
    this.values[this.length++] = word;
  }

  /** A copy. */
  toBytes(): Uint8Array {
    return new Uint8Array(this.values.buffer.slice(0, 4 * this.length));
  }

  /** It copies them, because they may not be aligned. */
  load(bytes: Uint8Array): void {
    if (bytes.length % 4 !== 0) throw new WireError('a message ends within a word');
    this.length = bytes.length / 4;
    if (this.length > this.values.length) this.values = new Int32Array(2 * this.length);
    new Uint8Array(this.values.buffer).set(bytes);
  }

  /** Checks that `index` is within what was loaded. */
  at(index: number): number {
    if (index >= this.length) throw new WireError('the message ends early');
    return this.values[index];
  }
}
