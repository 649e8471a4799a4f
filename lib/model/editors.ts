import type { Named } from '../schema/layout.ts';
import type { FieldSpec, Value, Values } from '../schema/spec.ts';
import type { BitWriter } from './bits.ts';
import { type FieldCodec, writeByGaps, writeByMask } from './changed-record.ts';
import { codecFor } from './field-codec.ts';
import { writeListEdits } from './list-edits.ts';
import { mapCodec } from './map-codec.ts';
import type { RecordCodec } from './record-codec.ts';

// What writes a changed record. It is apart from the readers, so that the SDK does not carry it.

/** A field's codec whose `write` may be given the value that the reader has, whatever the field's type. */
export function editorFor(spec: FieldSpec, protocol: number): FieldCodec {
  const whole = codecFor(spec, protocol);
  if (protocol === 1) return whole;
  if (spec.type === 'map')
    return mapCodec(editorFor(spec.key, protocol), editorFor(spec.value, protocol), spec.maxSize);
  if (spec.type === 'list') {
    const item = editorFor(spec.item, protocol);
    return {
      ...whole,
      write(out, value, old) {
        if (!old || !writeListEdits(out, item, old as Values, value as Values)) whole.write(out, value);
      },
    };
  }
  if (spec.type !== 'struct') return whole;
  const names = Object.keys(spec.fields);
  const editors = names.map((name) => editorFor(spec.fields[name], protocol));
  const valuesOf = (struct: Value): Values => names.map((name) => (struct as Named)[name]);
  return {
    ...whole,
    write: (out, value, old) =>
      old ? writeByGaps(out, editors, valuesOf(old), valuesOf(value)) : whole.write(out, value),
  };
}

export function editorsOf(record: RecordCodec, protocol = 2): readonly FieldCodec[] {
  return (record.editors[protocol - 1] ??= record.specs.map((spec) => editorFor(spec, protocol)));
}

/** `RecordCodec.readChanges` reads it. */
export function writeRecordChanges(
  out: BitWriter,
  record: RecordCodec,
  old: Values,
  values: Values,
  protocol = 2,
): void {
  (protocol > 1 ? writeByGaps : writeByMask)(out, editorsOf(record, protocol), old, values);
}
