import type { BitReader, BitWriter } from '../../../lib/wire/bits.ts';
import type { SceneEvent } from '../interest/gateway-link.ts';

/** A summary is a packet of a version stream, and then this. */
export interface SummaryTail {
  events: SceneEvent[];
  /** Entities that ended in the tick of their arrival, and so were never in the stream. */
  buried: number[];
  /** Entities that moved out of the reader's reach in the tick of their arrival. Their old owner's word is outdated. */
  passed: number[];
}

export const summaryChannel = (from: number, to: number): string => `border:${from}:${to}`;
export const keyframeChannel = (from: number, to: number): string => `keyframe:${from}:${to}`;

/** After this many ticks without a summary, a neighbour is not waited for, and its ghosts stop. */
export const SILENT_TICKS = 3;

export function writeTail(out: BitWriter, { events, buried, passed }: SummaryTail): void {
  out.golomb(events.length, 0);
  for (const { id, message } of events) {
    out.wide(id);
    out.golomb(message.length, 3);
    out.raw(message);
  }
  for (const ids of [buried, passed]) {
    out.golomb(ids.length, 0);
    for (const id of ids) out.wide(id);
  }
}

export function readTail(source: BitReader): SummaryTail {
  const tail: SummaryTail = { events: [], buried: [], passed: [] };
  for (let left = source.count(0); left > 0; left--) {
    tail.events.push({ id: source.wide(), message: source.raw(source.golomb(3)) });
  }
  for (const ids of [tail.buried, tail.passed]) {
    for (let left = source.count(0); left > 0; left--) ids.push(source.wide());
  }
  return tail;
}
