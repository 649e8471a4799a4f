import { WireError, type BitReader, type BitWriter } from '../../model/bits.ts';
import type { Words } from '../../model/words.ts';
import type { CodedRows } from '../../replication/coded-rows.ts';
import { readCoder, writeCoder, type Coder } from '../../replication/coder.ts';
import { readWhole, writeWhole } from '../../replication/version-codec.ts';
import type { Version } from '../../replication/version.ts';

// A frame's entities. Their changes are in words, so that a gateway can copy their bits to its clients as they are.

const LENGTH_BITS = 8;
/** A change of this many bits or more has its length in a word of its own. */
const LONG = 2 ** LENGTH_BITS - 1;
const HANDLE_ORDER = 8;
const TYPE = { end: 0, added: 1, redated: 2 } as const;

/** The change's own words follow. */
export function writeChangeHead(words: Words, handle: number, bits: number): void {
  words.push((handle << LENGTH_BITS) | Math.min(bits, LONG));
  if (bits >= LONG) words.push(bits);
}

export interface EntityTable {
  /** `word` is where its bits start. */
  change(handle: number, word: number, bits: number): void;
  add(handle: number, version: Version, coder: Coder): void;
  redate(handle: number, tick: number): void;
}

export function readChangeHeads(words: Words, table: EntityTable): void {
  for (let at = 0; at < words.length;) {
    const head = words.values[at++];
    const bits = (head & LONG) === LONG ? words.at(at++) : head & LONG;
    const end = at + ((bits + 31) >>> 5);
    if (bits <= 0 || end > words.length) throw new WireError('a change has the wrong length');
    table.change(head >>> LENGTH_BITS, at, bits);
    at = end;
  }
}

export function writeAddedRow(out: BitWriter, handle: number, rows: CodedRows, row: number, tick: number): void {
  const version = rows.versionOf(row);
  writeRowStart(out, TYPE.added, handle, tick - version.tick);
  out.wide(version.id);
  out.golomb(tick - version.track.since, 2);
  writeWhole(out, rows.model, version, version.track.since);
  writeCoder(out, rows.coderOf(row), rows.smoothOf(row).length);
}

export function writeRedatedRow(out: BitWriter, handle: number, published: number, tick: number): void {
  writeRowStart(out, TYPE.redated, handle, tick - published);
}

export function endEntityRows(out: BitWriter): Uint8Array {
  out.bits(TYPE.end, 2);
  return out.finish();
}

export function readEntityRows(
  source: BitReader,
  { model, smooth }: CodedRows,
  tick: number,
  table: EntityTable,
): void {
  for (let type = source.bits(2); type !== TYPE.end; type = source.bits(2)) {
    const [handle, published] = [source.golomb(HANDLE_ORDER), tick - source.golomb(0)];
    if (type !== TYPE.added) table.redate(handle, published);
    else {
      const version = readWhole(source, model, source.wide(), tick - source.golomb(2), published);
      table.add(handle, version, readCoder(source, smooth[version.kind.index].length));
    }
  }
}

function writeRowStart(out: BitWriter, type: number, handle: number, age: number): void {
  out.bits(type, 2);
  out.golomb(handle, HANDLE_ORDER);
  out.golomb(age, 0);
}
