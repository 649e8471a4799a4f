import { Layout } from '../schema/layout.ts';
import type { RecordSpec, Value, Values } from '../schema/spec.ts';
import { sameValue } from '../schema/values.ts';
import type { BitReader, BitWriter } from './bits.ts';
import { atMost, codecFor, type FieldCodec } from './field-codec.ts';

/** Up to this many fields, a bit for each is shorter than naming the changed ones. */
const MASKED_FIELDS = 6;

/** A layout that can write its records, whole or as the fields that changed. */
export class RecordCodec extends Layout {
  private readonly codecs: readonly FieldCodec[];

  constructor(fields: RecordSpec, path: string) {
    super(fields, path);
    this.codecs = this.specs.map(codecFor);
  }

  write(out: BitWriter, values: Values): void {
    for (let i = 0; i < this.codecs.length; i++) this.codecs[i].write(out, values[i]);
  }

  read(source: BitReader): Value[] {
    return this.codecs.map((codec) => codec.read(source));
  }

  writeChanges(out: BitWriter, old: Values, values: Values): void {
    const masked = this.codecs.length <= MASKED_FIELDS;
    let next = 0;
    for (let i = 0; i < this.codecs.length; i++) {
      const changed = !sameValue(old[i], values[i]);
      if (masked) out.flag(changed);
      if (!changed) continue;
      if (!masked) out.golomb(i - next + 1, 1);
      next = i + 1;
      this.codecs[i].write(out, values[i], old[i]);
    }
    if (!masked) out.golomb(0, 1);
  }

  readChanges(source: BitReader, old: Values): Value[] {
    const values = old.slice();
    const count = this.codecs.length;
    if (count <= MASKED_FIELDS) {
      for (let i = 0; i < count; i++) if (source.flag()) values[i] = this.codecs[i].read(source, old[i]);
    } else {
      for (let i = -1, gap = source.golomb(1); gap > 0; gap = source.golomb(1)) {
        i = atMost(i + gap, count - 1);
        values[i] = this.codecs[i].read(source, old[i]);
      }
    }
    return values;
  }
}
