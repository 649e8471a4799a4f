import { capacityFor, grown } from './columns.ts';

export const NO_INDEX = -1;

/** Gives each id a small index, for use in columns. It is a chained hash table in typed arrays, at about 20 bytes an id. */
export class IdIndex {
  /** By index. An id stays readable after `remove`, until its index is used again. */
  ids = new Float64Array(0);
  /** Every index is below this. */
  end = 0;
  size = 0;
  /** Each holds an index plus one, and 0 ends a chain. There are a power of two heads. */
  private heads = new Int32Array(2);
  private next = new Int32Array(0);
  private shift = 31;
  private readonly free: number[] = [];

  get capacity(): number {
    return this.ids.length;
  }

  find(id: number): number {
    let index = this.heads[this.headOf(id)] - 1;
    while (index !== NO_INDEX && this.ids[index] !== id) index = this.next[index] - 1;
    return index;
  }

  /** The id must not be here. The caller's columns must then grow, if `capacity` has. */
  add(id: number): number {
    if (this.free.length === 0 && this.end === this.capacity) this.reserve(this.end + 1);
    const index = this.free.pop() ?? this.end++;
    this.ids[index] = id;
    this.link(index);
    this.size++;
    return index;
  }

  /** Its index is not used again until `release`. */
  remove(index: number): void {
    const { heads, next } = this;
    const head = this.headOf(this.ids[index]);
    let before = heads[head] - 1;
    if (before === index) heads[head] = next[index];
    else {
      while (next[before] - 1 !== index) before = next[before] - 1;
      next[before] = next[index];
    }
    this.size--;
  }

  release(index: number): void {
    this.free.push(index);
  }

  reserve(count: number): void {
    if (count <= this.capacity) return;
    const capacity = Math.max(count, capacityFor(this.capacity));
    this.ids = grown(this.ids, capacity);
    this.next = grown(this.next, capacity);
    if (capacity <= this.heads.length) return;

    const old = this.heads;
    this.shift = Math.clz32(capacity - 1);
    this.heads = new Int32Array(2 ** (32 - this.shift));
    for (const first of old) {
      for (let index = first - 1, after; index !== NO_INDEX; index = after) {
        after = this.next[index] - 1;
        this.link(index);
      }
    }
  }

  private link(index: number): void {
    const head = this.headOf(this.ids[index]);
    this.next[index] = this.heads[head];
    this.heads[head] = index + 1;
  }

  /** Fibonacci hashing of the low 32 bits. */
  private headOf(id: number): number {
    return Math.imul(id, 0x9e3779b1) >>> this.shift;
  }
}
