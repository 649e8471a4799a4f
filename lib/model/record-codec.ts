import { Layout } from '../schema/layout.ts';
import type { RecordSpec, Value, Values } from '../schema/spec.ts';
import type { BitReader, BitWriter } from './bits.ts';
import { BY_GAPS, BY_MASK, type FieldCodec } from './changed-record.ts';
import { codecFor } from './field-codec.ts';

/** A layout that can write its records, whole or as the fields that changed. Zones and gateways use protocol 2's form. */
export class RecordCodec extends Layout {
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

  writeChanges(out: BitWriter, old: Values, values: Values, protocol = 2): void {
    if (protocol > 1) BY_GAPS.write(out, this.codecs, old, values);
    else BY_MASK.write(out, this.codecsOfProtocol1(), old, values);
  }

  readChanges(source: BitReader, old: Values, protocol = 2): Value[] {
    return protocol > 1 ? BY_GAPS.read(source, this.codecs, old) : BY_MASK.read(source, this.codecsOfProtocol1(), old);
  }

  entryCodecOf(map: number): readonly FieldCodec[] {
    return this.codecs[map].parts!;
  }

  private codecsOfProtocol1(): readonly FieldCodec[] {
    return (this.firstCodecs ??= this.specs.map((spec) => codecFor(spec, 1)));
  }
}
