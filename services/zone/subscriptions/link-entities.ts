import {
  endEntityRows,
  writeAddedRow,
  writeChangeHead,
  writeRedatedRow,
} from '../../../lib/cluster/link/entity-rows.ts';
import type { BitWriter } from '../../../lib/model/bits.ts';
import { Words } from '../../../lib/model/words.ts';
import { capacityFor, grown, IndexList } from '../../../lib/runtime/columns.ts';
import { NO_ROW, type Feed } from './feed.ts';

export const NO_HANDLE = -1;

/** The feed's rows that one link's viewers see. Each goes by a handle, which is used again once no viewer has it. */
export class LinkEntities {
  /** By row: its handle plus one, or 0. */
  private handles = new Int32Array(0);
  // By handle.
  private readonly rows: number[] = [];
  /** How many viewers have it. */
  private readonly holds: number[] = [];
  private readonly free: number[] = [];
  private readonly added = new IndexList();
  private readonly unheld = new IndexList();
  private readonly changes = new Words();

  constructor(private readonly feed: Feed) {}

  /** NO_HANDLE if it has none. */
  find(slot: number, level: number): number {
    return this.handleOf(this.feed.find(slot, level));
  }

  /** Returns its handle. */
  hold(slot: number, level: number): number {
    const row = this.feed.rowOf(slot, level);
    let handle = this.handleOf(row);
    if (handle === NO_HANDLE) {
      handle = this.free.pop() ?? this.rows.length;
      if (row >= this.handles.length) this.handles = grown(this.handles, capacityFor(row + 1));
      this.handles[row] = handle + 1;
      this.rows[handle] = row;
      this.holds[handle] = 0;
      this.added.add(handle);
      this.feed.hold(row);
    }
    this.holds[handle]++;
    return handle;
  }

  /** Returns its handle, which is good until the frame's end. */
  release(slot: number, level: number): number {
    const handle = this.find(slot, level);
    if (--this.holds[handle] === 0) this.unheld.add(handle);
    return handle;
  }

  /** Lets go of the rows that no viewer has. */
  recycle(): void {
    for (const handle of this.unheld.items) {
      if (this.holds[handle] > 0) continue;
      this.handles[this.rows[handle]] = 0;
      this.feed.release(this.rows[handle]);
      this.free.push(handle);
    }
    this.unheld.clear();
  }

  /** A frame's changes: the feed's bits for each entity that the gateway has already. */
  takeChanges(): Uint8Array {
    const { changes } = this;
    const { values, length } = this.feed.changes;
    changes.length = 0;
    for (let at = 0; at < length;) {
      const handle = this.handleOf(values[at]);
      const bits = values[at + 1];
      const end = at + 2 + ((bits + 31) >>> 5);
      if (handle !== NO_HANDLE && !this.added.has(handle)) {
        writeChangeHead(changes, handle, bits);
        for (at += 2; at < end; at++) changes.push(values[at]);
      }
      at = end;
    }
    return changes.toBytes();
  }

  /** A frame's new entities, and the ticks of publication that its changes don't imply. */
  takeRows(out: BitWriter, tick: number): Uint8Array {
    const { rows, redated } = this.feed;
    for (const handle of this.added.items) writeAddedRow(out, handle, rows, this.rows[handle], tick);
    for (const row of redated) {
      if (this.handleOf(row) !== NO_HANDLE) writeRedatedRow(out, this.handleOf(row), rows.tickOf(row), tick);
    }
    this.added.clear();
    return endEntityRows(out);
  }

  private handleOf(row: number): number {
    return row !== NO_ROW && row < this.handles.length ? this.handles[row] - 1 : NO_HANDLE;
  }
}
