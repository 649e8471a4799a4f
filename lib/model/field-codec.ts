import type { Named } from '../schema/layout.ts';
import type { FieldSpec, RecordSpec, Value, Values } from '../schema/spec.ts';
import { type Steps, stepsOf } from '../schema/values.ts';
import { atMost, bitLength, type BitReader, type BitWriter, WireError } from './bits.ts';
import { type FieldCodec, readByGaps } from './changed-record.ts';
import { listCodec } from './list-codec.ts';
import { mapCodec } from './map-codec.ts';

/** A number of more bits than this is sent as a difference when that is short. */
const WIDE_BITS = 12;
const SHORT_DIFFERENCE = 250;
/** So is one of this many bits or more, in three bits fewer, when it has moved by a sixteenth of its range or less. */
const MIDDLING_BITS = 8;

const encoder = new TextEncoder();
/** Made at first use, so that the SDK can be imported where there is none, and say so. */
let decoder: InstanceType<typeof TextDecoder> | undefined;

export function writeText(out: BitWriter, text: string): void {
  const bytes = encoder.encode(text);
  out.golomb(bytes.length, 3);
  out.raw(bytes);
}

export function readText(source: BitReader, maxBytes: number): string {
  return decodeText(source.raw(atMost(source.golomb(3), maxBytes)));
}

export function decodeText(bytes: Uint8Array): string {
  decoder ??= new TextDecoder('utf-8', { ignoreBOM: true, fatal: true });
  try {
    return decoder.decode(bytes);
  } catch {
    throw new WireError('text is not UTF-8');
  }
}

/** Protocol 1 sends a changed list or struct whole. */
export function codecFor(spec: FieldSpec, protocol: number): FieldCodec {
  switch (spec.type) {
    case 'bool':
      return { write: (out, value) => void out.flag(value as boolean), read: (source) => source.flag() };
    case 'int':
    case 'float':
    case 'angle':
      return numberCodec(stepsOf(spec));
    case 'enum': {
      const last = spec.choices.length - 1;
      const width = bitLength(last);
      return {
        write: (out, value) => out.bits(spec.choices.indexOf(value as string), width),
        read: (source) => spec.choices[atMost(source.uint(width), last)],
      };
    }
    case 'string':
      return {
        write: (out, value) => writeText(out, value as string),
        read: (source) => readText(source, spec.maxBytes),
      };
    case 'entity':
      return {
        write: (out, value) => out.wide((value as number | null) ?? 0),
        read: (source) => source.wide() || null,
      };
    case 'list':
      return listCodec(codecFor(spec.item, protocol), spec.maxLength, protocol > 1);
    case 'struct':
      return structCodec(spec.fields, protocol);
    case 'map':
      return mapCodec(codecFor(spec.key, protocol), codecFor(spec.value, protocol), spec.maxSize);
  }
}

function structCodec(fields: RecordSpec, protocol: number): FieldCodec {
  const names = Object.keys(fields);
  const codecs = names.map((name) => codecFor(fields[name], protocol));
  const valuesOf = (struct: Value): Values => names.map((name) => (struct as Named)[name]);
  return {
    write(out, value) {
      for (let i = 0; i < names.length; i++) codecs[i].write(out, (value as Named)[names[i]]);
    },
    read(source, old) {
      const values =
        old && protocol > 1 ? readByGaps(source, codecs, valuesOf(old)) : codecs.map((codec) => codec.read(source));
      return Object.freeze(Object.fromEntries(names.map((name, i) => [name, values[i]])));
    },
  };
}

function numberCodec({ first, last, toStep, toValue }: Steps): FieldCodec {
  // A range wider than a safe integer can't be counted from its first value, so it goes as sign and magnitude.
  const huge = last - first > Number.MAX_SAFE_INTEGER;
  const width = huge ? 53 : bitLength(last - first);
  const wide = width > WIDE_BITS;
  const nudgeBits = !wide && width >= MIDDLING_BITS ? width - 3 : 0;
  const maxNudge = 2 ** (nudgeBits - 1);
  return {
    write(out, value, old) {
      const step = toStep(value as number);
      if (wide && old !== undefined) {
        const difference = step - toStep(old as number);
        if (out.flag(Math.abs(difference) <= SHORT_DIFFERENCE)) return out.signed(difference, 3);
      }
      if (nudgeBits > 0 && old !== undefined) {
        const nudge = step - toStep(old as number) + maxNudge;
        if (out.flag(nudge >= 0 && nudge < 2 * maxNudge)) return out.bits(nudge, nudgeBits);
      }
      if (huge) out.flag(step < 0);
      out.uint(huge ? Math.abs(step) : step - first, width);
    },
    read(source, old) {
      let step: number;
      if (wide && old !== undefined && source.flag()) step = toStep(old as number) + source.signed(3);
      else if (nudgeBits > 0 && old !== undefined && source.flag())
        step = toStep(old as number) + source.bits(nudgeBits) - maxNudge;
      else step = huge ? (source.flag() ? -1 : 1) * source.uint(width) : first + source.uint(width);
      if (step < first || step > last) throw new WireError('a value is out of range');
      return toValue(step);
    },
  };
}
