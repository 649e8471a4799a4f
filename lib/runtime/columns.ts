type Column = Float64Array | Int32Array | Uint32Array | Int16Array | Uint16Array | Uint8Array;

/** How many rows to make room for, when `rows` no longer fit. A large table grows by a quarter, to waste little. */
export function capacityFor(rows: number): number {
  return rows < 4096 ? 2 * rows + 2 : Math.ceil(1.25 * rows);
}

/** A longer copy of a column. What is added is zero. */
export function grown<Kind extends Column>(column: Kind, length: number): Kind {
  const larger = new (column.constructor as new (length: number) => Kind)(length);
  larger.set(column);
  return larger;
}

/** Small whole numbers, each at most once, in the order in which they were added. */
export class IndexList {
  readonly items: number[] = [];
  private listed = NO_FLAGS;

  get size(): number {
    return this.items.length;
  }

  has(index: number): boolean {
    return index < this.listed.length && this.listed[index] === 1;
  }

  add(index: number): void {
    if (index >= this.listed.length) this.listed = grown(this.listed, capacityFor(index + 1));
    if (this.listed[index] === 0) this.items.push(index);
    this.listed[index] = 1;
  }

  /** Keeps those for which `keeps` is true. It also gets those that it adds. */
  retain(keeps: (index: number) => boolean): void {
    const { items } = this;
    let kept = 0;
    for (let i = 0; i < items.length; i++) {
      if (keeps(items[i])) items[kept++] = items[i];
      else this.listed[items[i]] = 0;
    }
    if (kept < items.length) items.length = kept;
  }

  clear(): void {
    const { items, listed } = this;
    for (let i = 0; i < items.length; i++) listed[items[i]] = 0;
    if (items.length > 0) items.length = 0;
  }
}

const NO_FLAGS = new Uint8Array(0);
