import { type MapChange, type MapKey, SortedMap } from './sorted-map.ts';
import { isRecord, mapValues, type FieldSpec, type RecordSpec, type Value } from './spec.ts';

/** A value that its field can't hold. The message names the field. */
export class ValueError extends Error {
  override readonly name = 'ValueError';
}

/** Checks a value, and returns it as the field holds it: quantised, clamped and frozen. */
export type Accept = (value: unknown) => Value;

/** The values of a number field are whole steps from `first` to `last`. */
export interface Steps {
  first: number;
  last: number;
  toStep(value: number): number;
  toValue(step: number): number;
}

const TURN = 2 * Math.PI;
const LONE_SURROGATE = /\p{Surrogate}/gu;
export const EMPTY_MAP = new SortedMap<Value>();
const encoder = new TextEncoder();

export function stepsOf(spec: FieldSpec & { type: 'int' | 'float' | 'angle' }): Steps {
  if (spec.type === 'int')
    return { first: spec.min, last: spec.max, toStep: (value) => value, toValue: (step) => step };
  if (spec.type === 'angle') {
    const count = 2 ** spec.bits;
    return {
      first: 0,
      last: count - 1,
      toStep: (value) => (Math.round(((value % TURN) / TURN) * count) + count) % count,
      toValue: (step) => (step * TURN) / count,
    };
  }
  // Dividing by 100 gives 0.07 where multiplying by 0.01 gives 0.07000000000000001.
  const perUnit = 1 / spec.step;
  const first = Math.ceil(spec.min * perUnit - 1e-6);
  const last = Math.floor(spec.max * perUnit + 1e-6);
  return {
    first,
    last,
    toStep: (value) => clamp(Math.round(value * perUnit), first, last),
    toValue: Number.isInteger(perUnit) ? (step) => step / perUnit + 0 : (step) => step * spec.step + 0,
  };
}

export function clamp(value: number, min: number, max: number): number {
  return value < min ? min : value > max ? max : value;
}

export function initialValue(spec: FieldSpec): Value {
  if (spec.default !== undefined) return acceptorFor(spec, 'default')(spec.default);
  switch (spec.type) {
    case 'bool':
      return false;
    case 'int':
    case 'float':
    case 'angle': {
      const steps = stepsOf(spec);
      return steps.toValue(clamp(0, steps.first, steps.last));
    }
    case 'enum':
      return spec.choices[0];
    case 'string':
      return '';
    case 'entity':
      return null;
    case 'list':
      return Object.freeze([]);
    case 'struct':
      return Object.freeze(mapValues(spec.fields, initialValue));
    case 'map':
      return EMPTY_MAP;
  }
}

export function refuse(path: string, wanted: string, value: unknown): never {
  throw new ValueError(`${path} must be ${wanted}, but got ${describe(value)}`);
}

export function describe(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value.length > 40 ? `${value.slice(0, 40)}…` : value);
  if (Array.isArray(value)) return `a list of ${value.length}`;
  if (typeof value === 'function') return 'a function';
  return isRecord(value) ? 'an object' : String(value);
}

export function acceptorFor(spec: FieldSpec, path: string): Accept {
  switch (spec.type) {
    case 'bool':
      return (value) => (typeof value === 'boolean' ? value : refuse(path, 'true or false', value));
    case 'int':
      return (value) => {
        if (typeof value !== 'number' || Math.floor(value) !== value) refuse(path, 'a whole number', value);
        if (value >= spec.min && value <= spec.max) return value + 0;
        return spec.clamp ? clamp(value, spec.min, spec.max) : refuse(path, `from ${spec.min} to ${spec.max}`, value);
      };
    case 'float': {
      const steps = stepsOf(spec);
      // Arithmetic can overshoot a bound by a rounding error, which is no mistake of the caller's.
      const slack = spec.step / 1000;
      return (value) => {
        if (typeof value !== 'number' || Number.isNaN(value)) refuse(path, 'a number', value);
        const outside = value < spec.min - slack || value > spec.max + slack;
        if (outside && !spec.clamp) refuse(path, `from ${spec.min} to ${spec.max}`, value);
        return steps.toValue(steps.toStep(value));
      };
    }
    case 'angle': {
      const steps = stepsOf(spec);
      return (value) =>
        Number.isFinite(value) ? steps.toValue(steps.toStep(value as number)) : refuse(path, 'a finite number', value);
    }
    case 'enum':
      return (value) =>
        spec.choices.includes(value as string)
          ? (value as string)
          : refuse(path, `one of ${spec.choices.map(describe).join(', ')}`, value);
    case 'string':
      return (value) => acceptString(spec, path, value);
    case 'entity':
      return (value) => (value === null || isId(value) ? value : refuse(path, "an entity's id or null", value));
    case 'list': {
      const acceptItem = acceptorFor(spec.item, `${path}[]`);
      return (value) => {
        if (!Array.isArray(value)) refuse(path, 'a list', value);
        if (value.length > spec.maxLength && !spec.clamp) refuse(path, `at most ${spec.maxLength} items long`, value);
        return Object.freeze(Array.from(value.slice(0, spec.maxLength), acceptItem));
      };
    }
    case 'struct':
      return recordAcceptor(spec.fields, path);
    case 'map': {
      const acceptEntry = entryAcceptor(spec, path);
      return (value) => {
        const given = value as ReadonlyMap<unknown, unknown>;
        if (typeof given?.get !== 'function' || !given[Symbol.iterator]) refuse(path, 'a Map', value);
        if (given.size > spec.maxSize) refuse(path, `a Map of at most ${spec.maxSize} entries`, given.size);
        return SortedMap.of([...new Map(Array.from(given, ([key, each]) => acceptEntry(key, each)))]);
      };
    }
  }
}

export function entryAcceptor(
  spec: FieldSpec & { type: 'map' },
  path: string,
): (key: unknown, value: unknown) => [MapKey, Value] {
  const keyPath = `a key of ${path}`;
  const [acceptKey, acceptValue] = [acceptorFor(spec.key, keyPath), acceptorFor(spec.value, `${path}[]`)];
  return (key, value) => [(acceptKey(key) ?? refuse(keyPath, "an entity's id", key)) as MapKey, acceptValue(value)];
}

/** UTF-8 can't carry half a pair, and the server must hold what its clients will see. */
export function wellFormed(text: string): string {
  return text.replace(LONE_SURROGATE, '\ufffd');
}

export function isId(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) > 0;
}

function acceptString(spec: FieldSpec & { type: 'string' }, path: string, value: unknown): string {
  if (typeof value !== 'string') refuse(path, 'a string', value);
  const text = wellFormed(value);
  if (text.length * 3 <= spec.maxBytes) return text;
  const { read } = encoder.encodeInto(text, new Uint8Array(spec.maxBytes));
  if (read < text.length && !spec.clamp) refuse(path, `at most ${spec.maxBytes} bytes of UTF-8`, value);
  return text.slice(0, read);
}

export function refuseUnknown(value: object, known: readonly string[], path: string): void {
  for (const name in value) {
    if (known.includes(name)) continue;
    throw new ValueError(`${path} has no field ${describe(name)}. Its fields are: ${known.join(', ') || 'none'}`);
  }
}

function recordAcceptor(fields: RecordSpec, path: string): Accept {
  const names = Object.keys(fields);
  const acceptors = mapValues(fields, (field, name) => acceptorFor(field, `${path}.${name}`));
  return (value) => {
    if (!isRecord(value)) refuse(path, 'an object', value);
    refuseUnknown(value, names, path);
    return Object.freeze(
      mapValues(acceptors, (accept, name) => accept(value[name] === undefined ? fields[name].default : value[name])),
    );
  };
}

/** Compares two values of the same field. */
export function sameValue(a: Value, b: Value): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return false;
  if (Array.isArray(a)) return sameValues(a, b as readonly Value[]);
  if (!(a instanceof SortedMap)) return sameValues(Object.values(a), Object.values(b));
  const other = b as SortedMap<Value>;
  return a.size === other.size && a.incomplete === other.incomplete && changesOf(a, other).next().done === true;
}

/** What leads from one value of a map field to another. */
export function changesOf(old: Value, value: Value): Generator<MapChange<Value>> {
  return (value as SortedMap<Value>).changesSince(old as SortedMap<Value>, sameValue);
}

/** Whether it is a map that has not all arrived. */
export function isIncomplete(value: Value): boolean {
  return value instanceof SortedMap && value.incomplete;
}

export function sameValues(a: readonly Value[], b: readonly Value[]): boolean {
  if (a === b) return true;
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (!sameValue(a[i], b[i])) return false;
  return true;
}
