/** A binary heap of numbers. */
export class MaxHeap {
  private readonly keys: number[] = [];

  get size(): number {
    return this.keys.length;
  }

  get top(): number {
    return this.keys[0];
  }

  push(key: number): void {
    const { keys } = this;
    let at = keys.length;
    for (; at > 0 && keys[(at - 1) >> 1] < key; at = (at - 1) >> 1) keys[at] = keys[(at - 1) >> 1];
    keys[at] = key;
  }

  pop(): number {
    const { keys, top } = this;
    const last = keys.pop()!;
    const { length } = keys;
    if (length === 0) return top;
    let at = 0;
    for (let child = 1; child < length; child = 2 * at + 1) {
      if (child + 1 < length && keys[child + 1] > keys[child]) child++;
      if (keys[child] <= last) break;
      keys[at] = keys[child];
      at = child;
    }
    keys[at] = last;
    return top;
  }
}
