import { writeRecordChanges } from '../model/editors.ts';
import { sameValues } from '../schema/values.ts';
import type { BitReader, BitWriter } from '../model/bits.ts';
import type { Model } from '../model/model.ts';
import { readTrack, readTrackChange, writeTrack, writeTrackChange } from './track-codec.ts';
import { Version } from './version.ts';

/** The two bits that open a change. When both are clear, the enclosing format says what follows. */
export const CHANGED = { none: 0, track: 1, fields: 2 } as const;

export function changesBetween(old: Version, version: Version): number {
  return (
    (old.track.equals(version.track) ? 0 : CHANGED.track) |
    (sameValues(old.values, version.values) ? 0 : CHANGED.fields)
  );
}

export function writeChanges(
  out: BitWriter,
  model: Model,
  changed: number,
  old: Version,
  version: Version,
  tick: number,
  protocol = 2,
): void {
  out.bits(changed, 2);
  if (changed & CHANGED.track) writeTrackChange(out, model.units, old.track, version.track, tick, protocol);
  if (changed & CHANGED.fields) writeRecordChanges(out, version.kind.shown, old.values, version.values, protocol);
}

/** Reads what follows the two bits. */
export function readChanges(
  source: BitReader,
  model: Model,
  changed: number,
  old: Version,
  tick: number,
  publishedTick: number,
  protocol = 2,
): Version {
  const track = changed & CHANGED.track ? readTrackChange(source, model.units, old.track, tick, protocol) : old.track;
  const values = changed & CHANGED.fields ? old.kind.shown.readChanges(source, old.values, protocol) : old.values;
  return new Version(old.id, old.kind, publishedTick, track, values);
}

/** Everything but the id, with the track as from tick `at`. */
export function writeWhole(out: BitWriter, model: Model, version: Version, at: number, protocol = 2): void {
  model.kinds.write(out, version.kind);
  writeTrack(out, model.units, version.track, at, protocol);
  version.kind.shown.write(out, version.values);
}

export function readWhole(source: BitReader, model: Model, id: number, at: number, publishedTick: number): Version {
  const kind = model.kinds.read(source);
  return new Version(id, kind, publishedTick, readTrack(source, model.units, at), kind.shown.read(source));
}
