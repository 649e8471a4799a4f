import type { Model } from '../../../lib/model/model.ts';
import { CodedRows, copyRow } from '../../../lib/replication/coded-rows.ts';
import type { Version } from '../../../lib/replication/version.ts';

/** The states that a link's rows had lately, in one ring. Entries are numbered from 1. */
export class RowHistory {
  /** A power of two. */
  private capacity = 0;
  private rows: CodedRows;
  /** For each entry: the tick in which it was replaced, and the number of its handle's entry before it. */
  private links = new Float64Array(0);
  private versions: (Version | null)[] = [];
  private first = 1;
  private end = 1;

  constructor(private readonly model: Model) {
    this.rows = new CodedRows(model);
  }

  /** Keeps what a row holds now, and returns the entry's number. `before` is that of its last entry, or 0. */
  keep(from: CodedRows, row: number, version: Version | null, replacedTick: number, before: number): number {
    if (this.end - this.first === this.capacity) this.grow();
    const place = this.end & (this.capacity - 1);
    copyRow(this.rows, place, from, row);
    this.links[2 * place] = replacedTick;
    this.links[2 * place + 1] = before;
    this.versions[place] = version;
    return this.end++;
  }

  /** Drops what was replaced by this tick. */
  forget(tick: number): void {
    let [low, high] = [this.first, this.end];
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      if (this.links[2 * (middle & (this.capacity - 1))] <= tick) low = middle + 1;
      else high = middle;
    }
    this.first = low;
  }

  /** A row as it was at a tick, or null if it has not been replaced since. `latest` is the number of its last entry. */
  find(latest: number, tick: number): Version | null {
    const { links, versions } = this;
    const mask = this.capacity - 1;
    let found = -1;
    for (let entry = latest; entry >= this.first && links[2 * (entry & mask)] > tick; entry = links[2 * found + 1]) {
      found = entry & mask;
    }
    return found < 0 ? null : (versions[found] ??= this.rows.versionOf(found));
  }

  private grow(): void {
    const { rows, links, versions, capacity } = this;
    this.capacity = Math.max(64, 2 * capacity);
    this.rows = new CodedRows(this.model);
    this.rows.reserve(this.capacity);
    this.links = new Float64Array(2 * this.capacity);
    this.versions = new Array<Version | null>(this.capacity).fill(null);
    for (let entry = this.first; entry < this.end; entry++) {
      const [from, to] = [entry & (capacity - 1), entry & (this.capacity - 1)];
      copyRow(this.rows, to, rows, from);
      this.links.set(links.subarray(2 * from, 2 * from + 2), 2 * to);
      this.versions[to] = versions[from];
    }
  }
}
