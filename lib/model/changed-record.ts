import type { Value, Values } from '../schema/spec.ts';
import { sameValue } from '../schema/values.ts';
import { atMost, type BitReader, type BitWriter } from './bits.ts';

/** Writes one field's value. Given the value that the reader already has, one from `editorFor` may write a difference. */
export interface FieldCodec {
  write(out: BitWriter, value: Value, old?: Value): void;
  read(source: BitReader, old?: Value): Value;
  /** A map's: those of its keys and of its values. */
  readonly parts?: readonly FieldCodec[];
}

/** Each change is the gap to its field and its value. A flag then says whether another follows, if one can. */
export function writeByGaps(out: BitWriter, codecs: readonly FieldCodec[], old: Values, values: Values): void {
  let next = 0;
  for (let i = 0; i < codecs.length; i++) {
    if (sameValue(old[i], values[i])) continue;
    if (next > 0) out.flag(true);
    out.golomb(i - next, 0);
    codecs[i].write(out, values[i], old[i]);
    next = i + 1;
  }
  if (next === 0) out.golomb(codecs.length, 0);
  else if (next < codecs.length) out.flag(false);
}

export function readByGaps(source: BitReader, codecs: readonly FieldCodec[], old: Values): Value[] {
  const values = old.slice();
  let i = 0;
  do {
    i = atMost(i + source.golomb(0), codecs.length);
    if (i < codecs.length) values[i] = codecs[i].read(source, old[i]);
  } while (++i < codecs.length && source.flag());
  return values;
}

/** Up to this many fields, protocol 1 has a bit for each. Beyond it, it names the changed ones. */
const MASKED_FIELDS = 6;

export function writeByMask(out: BitWriter, codecs: readonly FieldCodec[], old: Values, values: Values): void {
  const masked = codecs.length <= MASKED_FIELDS;
  let next = 0;
  for (let i = 0; i < codecs.length; i++) {
    const changed = !sameValue(old[i], values[i]);
    if (masked) out.flag(changed);
    if (!changed) continue;
    if (!masked) out.golomb(i - next + 1, 1);
    next = i + 1;
    codecs[i].write(out, values[i], old[i]);
  }
  if (!masked) out.golomb(0, 1);
}

export function readByMask(source: BitReader, codecs: readonly FieldCodec[], old: Values): Value[] {
  const values = old.slice();
  const count = codecs.length;
  if (count <= MASKED_FIELDS) {
    for (let i = 0; i < count; i++) if (source.flag()) values[i] = codecs[i].read(source, old[i]);
  } else {
    for (let i = -1, gap = source.golomb(1); gap > 0; gap = source.golomb(1)) {
      i = atMost(i + gap, count - 1);
      values[i] = codecs[i].read(source, old[i]);
    }
  }
  return values;
}
