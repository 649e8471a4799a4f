import { type BitReader, type BitWriter, WireError } from '../../../../lib/model/bits.ts';
import type { Model } from '../../../../lib/model/model.ts';
import type { EmittedEvent } from '../../../../lib/replication/nearby-event.ts';
import { readWhole, writeWhole } from '../../../../lib/replication/version-codec.ts';
import type { Atlas } from '../../../../lib/topology/atlas.ts';

/**
 * One zone's summary for another is a header, and a section for each region that has something to say. A section is
 * the region, a bit for each of its neighbours that the reader has or is to have and one for far-seen kinds, a packet of the region's version
 * stream, and a tail. A section with no bits ends that region's stream, and has nothing more.
 */
export interface SummaryHeader {
  /** The zone that sends it. */
  from: string;
  tick: number;
  /** Counts summaries, modulo `SEQUENCES`. */
  sequence: number;
  /** It has a section for every region, and each starts its stream again. */
  keyframe: boolean;
  /** It ends some region's stream, so the reader should expect that region from another zone. */
  parting: boolean;
}

export interface SectionTail {
  events: EmittedEvent[];
  /** Entities that ended in the tick of their arrival, and so were never in the stream. */
  buried: number[];
  /** Entities that moved out of the reader's reach in the tick of their arrival. Their old owner's word is outdated. */
  passed: number[];
}

/** In a section's audience: the reader is within reach of an entity of a far-seen kind. */
export const FAR = 1 << 8;
const AUDIENCE_BITS = 9;

export const summaryChannel = (to: string): string => `border:${to}`;
/** A message here is the id of a zone that wants a keyframe. */
export const keyframeChannel = (to: string): string => `keyframe:${to}`;

/** After this many ticks without a summary, a neighbour is not waited for, and its ghosts stop. */
export const SILENT_TICKS = 3;

export function emptyTail(): SectionTail {
  return { events: [], buried: [], passed: [] };
}

export function writeSummaryHeader(out: BitWriter, { from, tick, sequence, keyframe, parting }: SummaryHeader): void {
  writeBytes(out, Buffer.from(from));
  out.wide(tick);
  out.bits(sequence, 24);
  out.flag(keyframe);
  out.flag(parting);
}

export function readSummaryHeader(source: BitReader): SummaryHeader {
  const from = Buffer.from(readBytes(source)).toString();
  return { from, tick: source.wide(), sequence: source.bits(24), keyframe: source.flag(), parting: source.flag() };
}

export function writeSectionStart(out: BitWriter, region: number, audience: number): void {
  out.wide(region + 1);
  out.bits(audience, AUDIENCE_BITS);
}

export function endSections(out: BitWriter): Uint8Array {
  out.wide(0);
  return out.finish();
}

/** Null after the last. */
export function readSectionStart(source: BitReader, atlas: Atlas): { region: number; audience: number } | null {
  const region = source.wide() - 1;
  if (region >= 0 && atlas.placeOf(region) < 0) throw new WireError('there is no such region');
  return region < 0 ? null : { region, audience: source.bits(AUDIENCE_BITS) };
}

export function writeTail(out: BitWriter, model: Model, { events, buried, passed }: SectionTail, at: number): void {
  out.golomb(events.length, 0);
  for (const { id, message, tick, serial, early, unseen } of events) {
    out.wide(id);
    writeBytes(out, message);
    out.wide(tick);
    out.golomb(serial, 2);
    out.flag(early);
    if (out.flag(unseen !== null)) writeWhole(out, model, unseen!, at);
  }
  for (const ids of [buried, passed]) {
    out.golomb(ids.length, 0);
    for (const id of ids) out.wide(id);
  }
}

export function readTail(source: BitReader, model: Model, region: number, at: number): SectionTail {
  const tail = emptyTail();
  for (let left = source.count(0); left > 0; left--) {
    const [id, message] = [source.wide(), readBytes(source)];
    const [tick, serial, early] = [source.wide(), source.golomb(2), source.flag()];
    if (serial >= 2 ** 32) throw new WireError('a value is out of range');
    const unseen = source.flag() ? readWhole(source, model, id, at, at) : null;
    tail.events.push({ id, region, message, tick, serial, early, unseen });
  }
  for (const ids of [tail.buried, tail.passed]) {
    for (let left = source.count(0); left > 0; left--) ids.push(source.wide());
  }
  return tail;
}

function writeBytes(out: BitWriter, bytes: Uint8Array): void {
  out.golomb(bytes.length, 3);
  out.raw(bytes);
}

function readBytes(source: BitReader): Uint8Array {
  return source.raw(source.golomb(3));
}
