import { Layout } from '../schema/layout.ts';
import type { RecordSpec, Value, Values } from '../schema/spec.ts';
import type { BitReader, BitWriter } from './bits.ts';
import { type FieldCodec, readByGaps, readByMask } from './changed-record.ts';
import { codecFor } from './field-codec.ts';

/** A layout that can write its records, whole or as the fields that changed. Zones and gateways use protocol 2's form. */
export class RecordCodec extends Layout {
  /** By protocol, from 1. `editorsOf` makes them. */
  readonly editors: (readonly FieldCodec[] | undefined)[] = [undefined, undefined];
  private readonly codecs: readonly FieldCodec[];
  private firstCodecs: readonly FieldCodec[] | undefined;

  constructor(fields: RecordSpec, path: string) {
    super(fields, path);
    this.codecs = this.specs.map((spec) => codecFor(spec, 2));
  }

  write(out: BitWriter, values: Values): void {
    for (let i = 0; i < this.codecs.length; i++) this.codecs[i].write(out, values[i]);
  }

  read(source: BitReader): Value[] {
    return this.codecs.map((codec) => codec.read(source));
  }

  readChanges(source: BitReader, old: Values, protocol = 2): Value[] {
    if (protocol > 1) return readByGaps(source, this.codecs, old);
    return readByMask(source, (this.firstCodecs ??= this.specs.map((spec) => codecFor(spec, 1))), old);
  }
}
