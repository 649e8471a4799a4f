import { atMost, bitLength, type BitReader, type BitWriter } from '../model/bits.ts';
import { MAX_SMOOTH_FIELDS } from './smooth-fields.ts';

/**
 * An entity's coder is what its recent changes say of its next. It has a level for its position and for each smooth
 * field, which follows the size of their differences: about eight for each bit, and 0 when there has been none for a
 * while. Above the levels is its grain less one: the steps that a residual counts in. It is 0 for a calm entity.
 */
export type Coder = number;

const LEVEL_BITS = 6;
const TOP_LEVEL = 2 ** LEVEL_BITS - 1;
const PER_GRAIN = 2 ** (LEVEL_BITS * (MAX_SMOOTH_FIELDS + 1));
export const MAX_GRAIN = 2 ** 16;

export function coderOf(levels: number, grain: number): Coder {
  return levels + (grain - 1) * PER_GRAIN;
}

export function levelsOf(coder: Coder): number {
  return coder & (PER_GRAIN - 1);
}

export function grainOf(coder: Coder): number {
  return Math.floor(coder / PER_GRAIN) + 1;
}

/** Place 0 is the position's, and the smooth fields follow. */
export function levelAt(levels: number, place: number): number {
  return (levels >>> (LEVEL_BITS * place)) & TOP_LEVEL;
}

/** The order of the Rice code at a level. */
export function orderAt(level: number): number {
  return level >>> 3;
}

/** Moves one level a quarter of the way to that of `size`, which is a zigzagged difference. */
export function adapted(levels: number, place: number, size: number): number {
  const level = levelAt(levels, place);
  const target = Math.min(TOP_LEVEL, 8 * bitLength(size));
  return levels + ((((3 * level + target) >>> 2) - level) << (LEVEL_BITS * place));
}

export function writeCoder(out: BitWriter, coder: Coder, smoothFields: number): void {
  if (!out.flag(coder !== 0)) return;
  out.golomb(grainOf(coder) - 1, 0);
  for (let place = 0; place <= smoothFields; place++) {
    const level = levelAt(levelsOf(coder), place);
    if (out.flag(level !== 0)) out.bits(level, LEVEL_BITS);
  }
}

export function readCoder(source: BitReader, smoothFields: number): Coder {
  if (!source.flag()) return 0;
  const grain = atMost(source.golomb(0) + 1, MAX_GRAIN);
  let levels = 0;
  for (let place = 0; place <= smoothFields; place++) {
    if (source.flag()) levels |= source.bits(LEVEL_BITS) << (LEVEL_BITS * place);
  }
  return coderOf(levels, grain);
}
