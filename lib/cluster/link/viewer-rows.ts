import type { BitReader, BitWriter } from '../../model/bits.ts';
import type { Model } from '../../model/model.ts';
import type { Point } from '../../model/units.ts';
import type { Words } from '../../model/words.ts';
import { readOffset, writeOffset } from '../../protocol/snapshot.ts';
import { empty } from '../../runtime/arrays.ts';

const WORD = 2 ** 32;
/** In a row's third word, above the input's high bits. */
const GUESSED = { shift: 13, most: 2 ** 12 - 1 };
const LEAD = { shift: 25, most: 7 };
const HAS_OWNED = 1 << 28;
const HAS_LISTS = 1 << 29;
const HAS_FAR_OFFSET = 1 << 30;
/** An offset is under a step, and three then fit in one word, unless its avatar has just jumped. */
const OFFSET_BITS = 10;
const NEAR = 2 ** (OFFSET_BITS - 1);

/** One viewer's part of a frame. Entities go by their handles in the link. */
export interface ViewerRow {
  seat: number;
  /** The last input that the avatar has applied, and how many more it has guessed since. */
  applied: number;
  guessed: number;
  inputLead: number;
  /** The fields that only its player sees: whole in the row of a claim, and then as changes, when there are any. */
  owned: Uint8Array | null;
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

/** A row is four words as a rule, since packing bits would cost more than all else. What is rare goes to `extras`. */
export function writeViewerRow(words: Words, extras: BitWriter, model: Model, row: ViewerRow): void {
  const { applied, owned, offset, leaves, enters } = row;
  const hasLists = leaves.length + enters.length > 0;
  const isFar = Math.max(Math.abs(offset.x), Math.abs(offset.y), Math.abs(offset.z)) >= NEAR;
  const flags = (owned ? HAS_OWNED : 0) | (hasLists ? HAS_LISTS : 0) | (isFar ? HAS_FAR_OFFSET : 0);
  words.push(row.seat);
  words.push(applied);
  words.push((applied / WORD) | (row.guessed << GUESSED.shift) | (row.inputLead << LEAD.shift) | flags);
  words.push(
    isFar ? 0 : (offset.x + NEAR) | ((offset.y + NEAR) << OFFSET_BITS) | ((offset.z + NEAR) << (2 * OFFSET_BITS)),
  );
  if (owned) {
    extras.golomb(owned.length, 2);
    extras.raw(owned);
  }
  if (isFar) writeOffset(extras, model, offset);
  if (!hasLists) return;
  writeList(words, leaves);
  writeList(words, enters);
}

/** Fills `row` from the word `first` on, and returns where the next starts. */
export function readViewerRow(words: Words, first: number, extras: BitReader, model: Model, row: ViewerRow): number {
  const { values } = words;
  const { offset } = row;
  const [packed, near] = [values[first + 2], words.at(first + 3)];
  row.seat = values[first] >>> 0;
  row.applied = (values[first + 1] >>> 0) + (packed & ((1 << GUESSED.shift) - 1)) * WORD;
  row.guessed = (packed >>> GUESSED.shift) & GUESSED.most;
  row.inputLead = (packed >>> LEAD.shift) & LEAD.most;
  row.owned = packed & HAS_OWNED ? extras.raw(extras.golomb(2)) : null;
  offset.x = (near & (2 * NEAR - 1)) - NEAR;
  offset.y = ((near >>> OFFSET_BITS) & (2 * NEAR - 1)) - NEAR;
  offset.z = (near >>> (2 * OFFSET_BITS)) - NEAR;
  if (packed & HAS_FAR_OFFSET) readOffset(extras, model, offset);
  empty(row.leaves);
  empty(row.enters);
  return packed & HAS_LISTS ? readList(words, readList(words, first + 4, row.leaves), row.enters) : first + 4;
}

function writeList(words: Words, list: readonly number[]): void {
  words.push(list.length);
  for (let i = 0; i < list.length; i++) words.push(list[i]);
}

function readList(words: Words, first: number, list: number[]): number {
  const end = first + 1 + (words.at(first) >>> 0);
  for (let at = first + 1; at < end; at++) list.push(words.at(at));
  return end;
}
