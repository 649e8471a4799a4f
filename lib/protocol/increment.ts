import { atMost, bitLength, type BitReader, type BitWriter } from '../model/bits.ts';
import { writeRecordChanges } from '../model/editors.ts';
import type { Model } from '../model/model.ts';
import type { Point } from '../model/units.ts';
import { ChangeReader } from '../replication/change-reader.ts';
import { CodedRows } from '../replication/coded-rows.ts';
import { type Coder, readCoder } from '../replication/coder.ts';
import { readWhole } from '../replication/version-codec.ts';
import type { Version, VersionList } from '../replication/version.ts';
import type { Values } from '../schema/spec.ts';
import { sameValues } from '../schema/values.ts';
import { snapshotWindow } from './protocol.ts';
import { LEAD_BITS, readIdBetween, writeOffset } from './snapshot.ts';

// An increment is a snapshot of protocol 2 that builds on the last one sent. It holds each entity's change as its zone
// coded it. The writer is the gateway's `IncrementEncoder`.

const FIRST_TICK_BITS = 6;
export const SKIP_ORDER_BITS = 3;
/** In place of an order: nearly everything has changed, so the runs of changes are counted, and not the gaps between. */
export const IN_RUNS = 7;
export const RUN_ORDER = 3;

/** What an increment says only when it differs from what the last one leads to expect. */
export interface IncrementHeader {
  tick: number;
  inputAck: number;
  /** What `inputAck` is expected to gain in a tick: 0 or 1. */
  inputStride: number;
  inputLead: number;
  hasOffset: boolean;
  owned: Values;
}

export function isIncrement(bytes: Uint8Array): boolean {
  return (bytes[0] & 0x81) === 0x80;
}

/** No run of lost snapshots is as long as the window, so this many bits of the tick show any. */
export function tickBitsOf(model: Model): number {
  return Math.max(FIRST_TICK_BITS, bitLength(snapshotWindow(model)));
}

/** Brings `last` up to `next`. */
export function writeIncrementHeader(
  out: BitWriter,
  model: Model,
  tickBits: number,
  last: IncrementHeader,
  next: Pick<IncrementHeader, 'tick' | 'inputAck' | 'inputLead' | 'owned'> & { offset: Point | null },
): void {
  const { tick, inputAck, inputLead, owned, offset } = next;
  const low = tick & ((1 << tickBits) - 1);
  out.bits(((low & 63) << 1) | 0x80 | ((low >>> FIRST_TICK_BITS) << 8), 2 + tickBits);
  const surprising = inputAck !== last.inputAck + last.inputStride * (tick - last.tick);
  const edited = owned !== last.owned && !sameValues(owned, last.owned);
  const hasOffset = offset !== null;
  if (
    out.flag(
      tick > last.tick + 1 || surprising || edited || inputLead !== last.inputLead || hasOffset !== last.hasOffset,
    )
  ) {
    out.golomb(tick - last.tick - 1, 0);
    if (out.flag(surprising)) {
      out.wide(inputAck);
      last.inputStride = +out.flag(inputAck > last.inputAck);
    }
    out.bits(inputLead, LEAD_BITS);
    out.flag(hasOffset);
    if (out.flag(edited)) writeRecordChanges(out, model.avatar.owned, last.owned, owned);
  }
  if (offset) writeOffset(out, model, offset);
  last.tick = tick;
  last.inputAck = inputAck;
  last.inputLead = inputLead;
  last.hasOffset = hasOffset;
  last.owned = owned;
}

/** Null if it does not follow `last`. */
export function readIncrementHeader(source: BitReader, model: Model, last: IncrementHeader): IncrementHeader | null {
  const tickBits = tickBitsOf(model);
  const low = ((source.bits(8) >>> 1) & 63) | (source.bits(tickBits - FIRST_TICK_BITS) << FIRST_TICK_BITS);
  const unusual = source.flag();
  const ticks = 1 + (unusual ? source.golomb(0) : 0);
  if (((last.tick + ticks) & ((1 << tickBits) - 1)) !== low) return null;
  const header = { ...last, tick: last.tick + ticks, inputAck: last.inputAck + last.inputStride * ticks };
  if (!unusual) return header;
  if (source.flag()) [header.inputAck, header.inputStride] = [source.wide(), source.bits(1)];
  header.inputLead = source.bits(LEAD_BITS);
  header.hasOffset = source.flag();
  if (source.flag()) header.owned = model.avatar.owned.readChanges(source, last.owned);
  return header;
}

/** A view, with each entity's coder. */
export interface CodedView {
  versions: VersionList;
  coders: Coder[];
}

/** Reads the increments of one model. */
export class IncrementReader {
  /** The one entity that is being read. */
  private readonly rows: CodedRows;
  private readonly codec: ChangeReader;

  constructor(private readonly model: Model) {
    this.rows = new CodedRows(model);
    this.codec = new ChangeReader(this.rows);
  }

  /** What a complete delta may end with, so that increments can follow it. Null if it does not. */
  readCoders(source: BitReader, versions: VersionList): Coder[] | null {
    if (source.remaining === 0 || !source.flag()) return null;
    const coders = versions.map(() => 0);
    for (let place = source.golomb(0); place < versions.length; place += 1 + source.golomb(0)) {
      coders[place] = this.readCoderOf(source, versions[place]);
    }
    return coders;
  }

  /** Returns the next view's versions, and brings `coders` up to them. It adds to `despawned`. */
  readBody(source: BitReader, view: CodedView, tick: number, despawned: number[]): VersionList {
    const { model } = this;
    const { coders } = view;
    const versions = view.versions.slice();
    for (let left = source.count(0); left > 0; left--) {
      const place = atMost(source.uint(bitLength(Math.max(0, versions.length - 1))), versions.length - 1);
      const [{ id }] = versions.splice(place, 1);
      coders.splice(place, 1);
      if (source.flag()) despawned.push(id);
    }
    for (let left = source.count(0); left > 0; left--) {
      const place = atMost(source.uint(bitLength(versions.length)), versions.length);
      const id = readIdBetween(source, place > 0 ? versions[place - 1].id : 0, versions[place]?.id ?? Infinity);
      versions.splice(place, 0, readWhole(source, model, id, tick, tick));
      coders.splice(place, 0, this.readCoderOf(source, versions[place]));
    }
    const order = source.bits(SKIP_ORDER_BITS);
    if (order === IN_RUNS) {
      for (let place = 0; place < versions.length; place++) {
        const end = atMost(place + source.rice(RUN_ORDER), versions.length);
        while (place < end) this.readChange(source, versions, coders, place++, tick);
      }
    } else {
      for (let place = source.rice(order); place < versions.length; place += 1 + source.rice(order))
        this.readChange(source, versions, coders, place, tick);
    }
    return versions;
  }

  private readChange(source: BitReader, versions: Version[], coders: Coder[], place: number, tick: number): void {
    const { rows } = this;
    rows.set(0, versions[place], coders[place]);
    this.codec.read(source, 0, tick);
    versions[place] = rows.versionOf(0);
    coders[place] = rows.coderOf(0);
  }

  private readCoderOf(source: BitReader, { kind }: Version): Coder {
    return readCoder(source, this.rows.smooth[kind.index].length);
  }
}
