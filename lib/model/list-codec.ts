import type { Value, Values } from '../schema/spec.ts';
import { atMost, bitLength } from './bits.ts';
import type { FieldCodec } from './changed-record.ts';

/** Bit 0 of an edit says that it takes an old item away, and bit 1 that it puts a new one in. Both replace it. */
export const TAKES = 1;
export const PUTS = 2;

/** With `edits`, a changed list is what has changed in it, when that is less than half: see `writeListEdits`. */
export function listCodec(item: FieldCodec, maxLength: number, edits: boolean): FieldCodec {
  const width = bitLength(maxLength);
  return {
    write(out, value) {
      out.bits((value as Values).length, width);
      for (const each of value as Values) item.write(out, each);
    },
    read(source, before) {
      const old = before as Values | undefined;
      if (!(edits && old && source.flag()))
        return Object.freeze(Array.from({ length: atMost(source.bits(width), maxLength) }, () => item.read(source)));
      const items: Value[] = [];
      let from = 0;
      for (let left = source.count(1); left > 0; left--) {
        const end = from + source.golomb(2);
        const action = source.bits(2);
        atMost(end + (action & TAKES), old.length);
        while (from < end) items.push(old[from++]);
        const replaced = action & TAKES ? old[from++] : undefined;
        if (action & PUTS) items.push(item.read(source, replaced));
      }
      while (from < old.length) items.push(old[from++]);
      atMost(items.length, maxLength);
      return Object.freeze(items);
    },
  };
}
