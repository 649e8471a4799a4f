import { bitLength, BitWriter } from '../../../lib/model/bits.ts';
import type { Model } from '../../../lib/model/model.ts';
import {
  IN_RUNS,
  RUN_ORDER,
  SKIP_ORDER_BITS,
  tickBitsOf,
  writeIncrementHeader,
} from '../../../lib/protocol/increment.ts';
import { writeIdBetween } from '../../../lib/protocol/snapshot.ts';
import { writeCoder } from '../../../lib/replication/coder.ts';
import { writeWhole } from '../../../lib/replication/version-codec.ts';
import { grown } from '../../../lib/runtime/columns.ts';
import { type Chain, DESPAWNED, EDIT, ENTERED } from './chain.ts';
import { type LinkTable, SHORT_BITS } from './link-table.ts';

/** Runs are shorter than skips when there are this many changes for each entity that has none. */
const RUNS_FROM = 5;

type Next = Parameters<typeof writeIncrementHeader>[4];

/** Makes increments, one client after another. `IncrementReader` reads them. */
export class IncrementEncoder {
  private readonly out = new BitWriter();
  private readonly tickBits: number;
  /** The entities that have entered some view in this frame, each encoded once. By handle: its word and its length. */
  private readonly wholes = new BitWriter();
  private places = new Int32Array(0);
  private readonly encoded: number[] = [];
  /** The lengths of the changes that are hidden for the moment, because their entities enter this view. */
  private readonly hidden: number[] = [];

  constructor(private readonly model: Model) {
    this.tickBits = tickBitsOf(model);
  }

  /** To be called for each frame. */
  begin(): void {
    while (this.encoded.length > 0) this.places[2 * this.encoded.pop()! + 1] = 0;
    this.wholes.reset();
  }

  /** `handles` have had the edits of the latest frame. The bytes are valid until the next call. */
  encode(chain: Chain, handles: readonly number[], next: Next): Uint8Array {
    const { out, hidden } = this;
    const { log, table, latestEdits } = chain;
    writeIncrementHeader(out.reset(), this.model, this.tickBits, chain, next);
    if (latestEdits === log.length) out.bits(0b11, 2);
    else this.writeEdits(chain, handles);
    out.bits(chain.skipOrder, SKIP_ORDER_BITS);
    const count =
      chain.skipOrder === IN_RUNS ? this.writeRuns(table, handles) : this.writeSkips(table, handles, chain.skipOrder);
    chain.skipOrder = orderFor(count, handles.length - count);
    while (hidden.length > 0) table.spans[2 * hidden.pop()!] = hidden.pop()!;
    return out.view();
  }

  /** Ends a complete delta. */
  writeCoders(out: BitWriter, { rows }: LinkTable, handles: readonly number[]): void {
    out.flag(true);
    let next = 0;
    handles.forEach((handle, place) => {
      if (rows.coderOf(handle) === 0) return;
      out.golomb(place - next, 0);
      writeCoder(out, rows.coderOf(handle), rows.smoothOf(handle).length);
      next = place + 1;
    });
    out.golomb(handles.length - next, 0);
  }

  /** A frame's leaves come before its enters, and those in ascending order of id. */
  private writeEdits({ log, latestEdits, table }: Chain, handles: readonly number[]): void {
    const { out, hidden } = this;
    const { ids, spans } = table;
    let firstEnter = latestEdits;
    while (firstEnter < log.length && log[firstEnter + EDIT.type] !== ENTERED) firstEnter += EDIT.numbers;
    const [leaves, enters] = [(firstEnter - latestEdits) / EDIT.numbers, (log.length - firstEnter) / EDIT.numbers];
    let length = handles.length - enters + leaves;

    out.golomb(leaves, 0);
    for (let at = latestEdits; at < firstEnter; at += EDIT.numbers) {
      out.uint(log[at + EDIT.place], bitLength(--length));
      out.flag(log[at + EDIT.type] === DESPAWNED);
    }
    out.golomb(enters, 0);
    for (let at = firstEnter; at < log.length; at += EDIT.numbers) {
      const [handle, place] = [log[at + EDIT.handle], log[at + EDIT.place]];
      // The client's next entity is the first beyond those that have yet to enter.
      let above = place + 1;
      for (
        let later = at + EDIT.numbers;
        later < log.length && log[later + EDIT.place] === above;
        later += EDIT.numbers
      )
        above++;
      out.uint(place, bitLength(length++));
      writeIdBetween(
        out,
        ids[handle],
        place > 0 ? ids[handles[place - 1]] : 0,
        above < handles.length ? ids[handles[above]] : Infinity,
      );
      this.writeWhole(table, handle);
      hidden.push(spans[2 * handle], handle);
      spans[2 * handle] = 0;
    }
  }

  private writeWhole(table: LinkTable, handle: number): void {
    const { wholes } = this;
    if (2 * handle >= this.places.length) this.places = grown(this.places, table.spans.length);
    const { places } = this;
    if (places[2 * handle + 1] === 0) {
      places[2 * handle] = wholes.align();
      writeWhole(wholes, this.model, table.versionOf(handle), table.tick);
      writeCoder(wholes, table.rows.coderOf(handle), table.rows.smoothOf(handle).length);
      places[2 * handle + 1] = wholes.bitCount - 32 * places[2 * handle];
      wholes.align();
      this.encoded.push(handle);
    }
    this.out.copy(wholes, places[2 * handle], places[2 * handle + 1]);
  }

  /** Returns the number of changes. */
  private writeSkips(table: LinkTable, handles: readonly number[], order: number): number {
    const { out } = this;
    const { spans } = table;
    let next = 0;
    let count = 0;
    for (let place = 0; place < handles.length; place++) {
      if (spans[2 * handles[place]] === 0) continue;
      out.rice(place - next, order);
      this.writeChange(table, handles[place]);
      next = place + 1;
      count++;
    }
    out.rice(handles.length - next, order);
    return count;
  }

  /** Returns the number of changes. */
  private writeRuns(table: LinkTable, handles: readonly number[]): number {
    const { spans } = table;
    let count = 0;
    for (let place = 0; place < handles.length; place++) {
      let end = place;
      while (end < handles.length && spans[2 * handles[end]] !== 0) end++;
      this.out.rice(end - place, RUN_ORDER);
      count += end - place;
      while (place < end) this.writeChange(table, handles[place++]);
    }
    return count;
  }

  private writeChange({ spans, words }: LinkTable, handle: number): void {
    const length = spans[2 * handle];
    if (length <= SHORT_BITS) return this.out.bits(spans[2 * handle + 1], length);
    for (let word = spans[2 * handle + 1], left = length; left > 0; left -= 32)
      this.out.bits(words.values[word++], Math.min(32, left));
  }
}

/** The next increment is taken to be like the last. */
function orderFor(changed: number, unchanged: number): number {
  if (changed > RUNS_FROM * (unchanged + 1)) return IN_RUNS;
  return Math.min(IN_RUNS - 1, bitLength(Math.floor(unchanged / (changed + 1)) >>> 1));
}
