import { WireError, type BitReader, type BitWriter } from '../../../lib/model/bits.ts';
import type { Model } from '../../../lib/model/model.ts';
import { readWhole, writeWhole } from '../../../lib/replication/version-codec.ts';
import type { SceneEvent } from '../interest/scene-event.ts';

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

export function writeTail(out: BitWriter, model: Model, { events, buried, passed }: SummaryTail, at: number): void {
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
  // The rest of each event comes last, where the first release neither reads nor writes anything.
  if (!out.flag(events.length > 0)) return;
  for (const { tick, serial, early = false, unseen } of events) {
    out.wide(tick);
    out.golomb(serial, 2);
    out.flag(early);
    if (out.flag(Boolean(unseen))) writeWhole(out, model, unseen!, at);
  }
}

export function readTail(source: BitReader, model: Model, at: number): SummaryTail {
  const tail: SummaryTail = { events: [], buried: [], passed: [] };
  for (let left = source.count(0); left > 0; left--) {
    tail.events.push({ id: source.wide(), message: source.raw(source.golomb(3)), tick: at, serial: left });
  }
  for (const ids of [tail.buried, tail.passed]) {
    for (let left = source.count(0); left > 0; left--) ids.push(source.wide());
  }
  if (source.remaining === 0 || !source.flag()) return tail;
  tail.events = tail.events.map(({ id, message }) => {
    const [tick, serial, early] = [source.wide(), source.golomb(2), source.flag()];
    if (serial >= 2 ** 32) throw new WireError('a value is out of range');
    return { id, message, tick, serial, early, unseen: source.flag() ? readWhole(source, model, id, at, at) : null };
  });
  return tail;
}
