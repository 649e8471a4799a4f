import { BitWriter } from '../../../lib/model/bits.ts';
import type { Model } from '../../../lib/model/model.ts';
import { Words } from '../../../lib/model/words.ts';
import { ChangeWriter } from '../../../lib/replication/change-writer.ts';
import { CodedRows } from '../../../lib/replication/coded-rows.ts';
import { coderOf } from '../../../lib/replication/coder.ts';
import { NO_COPY } from '../../../lib/replication/copies.ts';
import type { Table } from '../../../lib/replication/table.ts';
import { Track } from '../../../lib/replication/track.ts';
import { empty } from '../../../lib/runtime/arrays.ts';
import { capacityFor, grown, IndexList } from '../../../lib/runtime/columns.ts';
import type { Detail } from './detail.ts';

export const NO_ROW = -1;

/**
 * The table's entities that any viewer of this zone sees, as the gateways have them. Each has a row for each level of
 * detail that it is seen at. Its change is encoded here, once a tick, and every link copies those bits.
 */
export class Feed {
  readonly rows: CodedRows;
  /** This tick's changes. Each is its row, its length in bits, and then the words that hold those. */
  readonly changes = new Words();
  /** The rows whose tick of publication is new, and is not that of a change in this tick. */
  readonly redated: number[] = [];
  /** For each level, by slot: its row plus one, or 0. */
  private readonly bySlot: Int32Array[];
  // By row.
  private slots = new Int32Array(0);
  private levels = new Uint8Array(0);
  private holds = new Int32Array(0);
  private readonly free: number[] = [];
  private readonly unheld = new IndexList();
  /** A coarse track can stray without any write, so these are looked at in every tick. */
  private readonly coarse = new Set<number>();
  private readonly codec: ChangeWriter;
  private readonly out = new BitWriter();
  private readonly track = Track.scratch();
  private readonly shown = Track.scratch();

  constructor(
    model: Model,
    private readonly table: Table,
    readonly detail: Detail,
  ) {
    this.rows = new CodedRows(model);
    this.codec = new ChangeWriter(this.rows);
    this.bySlot = detail.grains.map(() => new Int32Array(0));
  }

  /** NO_ROW if it has none. */
  find(slot: number, level: number): number {
    const rows = this.bySlot[level];
    return slot >= 0 && slot < rows.length ? rows[slot] - 1 : NO_ROW;
  }

  /** The row of an entity that is shown. A new one must be held before `recycle`. */
  rowOf(slot: number, level: number): number {
    const known = this.find(slot, level);
    if (known !== NO_ROW) return known;
    const { table, bySlot } = this;
    const row = this.free.pop() ?? this.rows.values.length;
    if (row >= this.slots.length) this.grow(capacityFor(row + 1));
    if (slot >= bySlot[level].length) bySlot[level] = grown(bySlot[level], table.places.now.length / 2);
    bySlot[level][slot] = row + 1;
    this.slots[row] = slot;
    this.levels[row] = level;
    this.rows.set(row, table.versionOf(table.shownCopyOf(slot)), coderOf(0, this.detail.grains[level]));
    if (level > 0) this.coarse.add(row);
    return row;
  }

  hold(row: number): void {
    this.holds[row]++;
  }

  release(row: number): void {
    if (--this.holds[row] === 0) this.unheld.add(row);
  }

  /** Brings the rows up to the table. */
  advance(tick: number): void {
    const { items } = this.table.changed;
    this.changes.length = 0;
    empty(this.redated);
    for (let i = 0; i < items.length; i++) {
      const row = this.find(items[i], 0);
      if (row !== NO_ROW) this.update(row, tick);
    }
    for (const row of this.coarse) this.update(row, tick);
  }

  /** Frees the rows that no link holds. It comes after a tick's frames, and before the table's own. */
  recycle(): void {
    for (const row of this.unheld.items) {
      if (this.holds[row] > 0) continue;
      this.bySlot[this.levels[row]][this.slots[row]] = 0;
      if (this.levels[row] > 0) this.coarse.delete(row);
      this.rows.release(row);
      this.free.push(row);
    }
    this.unheld.clear();
  }

  private update(row: number, tick: number): void {
    const { rows, out, changes, detail } = this;
    const { copies } = this.table;
    const copy = this.table.shownCopyOf(this.slots[row]);
    if (copy === NO_COPY) return;
    const level = this.levels[row];
    const fine = copies.trackOf(copy, this.track);
    const track = level === 0 ? fine : detail.trackFor(rows.trackOf(row, this.shown), fine, tick, detail.grains[level]);
    const changed = this.codec.write(out.reset(), row, track, copies.values[copy], tick);
    if (changed) {
      changes.push(row);
      changes.push(out.bitCount);
      for (let i = 0; 32 * i < out.bitCount; i++) changes.push(out.wordAt(i));
    }
    const published = copies.tickOf(copy);
    if (published !== (changed ? tick : rows.tickOf(row))) this.redated.push(row);
    rows.setTick(row, published);
  }

  private grow(capacity: number): void {
    this.slots = grown(this.slots, capacity);
    this.levels = grown(this.levels, capacity);
    this.holds = grown(this.holds, capacity);
  }
}
