import { empty } from '../../runtime/arrays.ts';
import type { Values } from '../../schema/spec.ts';
import type { BitReader, BitWriter } from '../../model/bits.ts';
import { MAX_INPUTS, readInputs, writeInputs, type NumberedInput } from '../../protocol/inputs.ts';
import type { Model } from '../../model/model.ts';
import { readOffset, writeOffset } from '../../protocol/snapshot.ts';
import type { Point } from '../../model/space.ts';

const HANDLE_ORDER = 8;

/** One viewer's part of a frame. Entities go by their handles in the link's version stream. */
export interface ViewerRow {
  seat: number;
  /** The last input that the avatar has applied, and how many more it has guessed since. */
  applied: number;
  guessed: number;
  inputLead: number;
  /** The owner-only fields, if they are new to this gateway. */
  owned: Values | null;
  /** From the avatar's track to its exact position. */
  offset: Point;
  /** Twice the handle, plus one if the entity despawned. Leaves come before enters. */
  leaves: number[];
  enters: number[];
}

export function emptyViewerRow(): ViewerRow {
  const offset = { x: 0, y: 0, z: 0 };
  return { seat: 0, applied: 0, guessed: 0, inputLead: 0, owned: null, offset, leaves: [], enters: [] };
}

export function writeViewerRow(out: BitWriter, model: Model, row: ViewerRow): void {
  out.wide(row.seat);
  out.wide(row.applied);
  out.golomb(row.guessed, 0);
  out.bits(row.inputLead, 3);
  if (out.flag(row.owned !== null)) model.avatar.owned.write(out, row.owned!);
  writeOffset(out, model, row.offset);
  writeHandles(out, row.leaves);
  writeHandles(out, row.enters);
}

/** Fills `row` with the next one. False at the end, which is seat 0. */
export function readViewerRow(source: BitReader, model: Model, row: ViewerRow): boolean {
  row.seat = source.wide();
  if (row.seat === 0) return false;
  row.applied = source.wide();
  row.guessed = source.golomb(0);
  row.inputLead = source.bits(3);
  row.owned = source.flag() ? model.avatar.owned.read(source) : null;
  readOffset(source, model, row.offset);
  readHandles(source, row.leaves);
  readHandles(source, row.enters);
  return true;
}

function writeHandles(out: BitWriter, handles: readonly number[]): void {
  out.golomb(handles.length, 0);
  for (const handle of handles) out.golomb(handle, HANDLE_ORDER);
}

function readHandles(source: BitReader, handles: number[]): void {
  empty(handles);
  for (let left = source.count(0); left > 0; left--) handles.push(source.golomb(HANDLE_ORDER));
}

/** The inputs from index `first` on. What one row can't hold goes in further rows for the same seat. */
export function writeInputRow(
  out: BitWriter,
  model: Model,
  seat: number,
  inputs: readonly NumberedInput[],
  first: number,
): void {
  for (let from = first; from < inputs.length; from += MAX_INPUTS) {
    out.wide(seat);
    writeInputs(out, model, inputs, from, Math.min(inputs.length, from + MAX_INPUTS));
  }
}

export function readInputRows(
  source: BitReader,
  model: Model,
  take: (seat: number, inputs: NumberedInput[]) => void,
): void {
  for (let seat = source.wide(); seat !== 0; seat = source.wide()) take(seat, readInputs(source, model));
}

export function endRows(out: BitWriter): Uint8Array {
  out.wide(0);
  return out.finish();
}
