import type { Layout } from './layout.ts';
import { MAIN_SPACE, spacesOf } from './spaces.ts';
import {
  type FieldSpec,
  isRecord,
  mapValues,
  type RecordSpec,
  type SchemaSpec,
  type Shape,
  type SpaceSpec,
  type Value,
} from './spec.ts';
import { initialValue, refuse } from './values.ts';

/** Checks a stored record. Fields that are new take their defaults, and fields that are gone are left out. */
export function reviveRecord(layout: Layout, stored: unknown): Value[] {
  if (!isRecord(stored)) refuse(layout.path, 'an object', stored);
  return layout.names.map((name, i) =>
    stored[name] === undefined ? layout.initial[i] : layout.acceptors[i](reshape(layout.specs[i], stored[name])),
  );
}

/** A stored value with the fields of its structs as `spec` has them. */
export function reshape(spec: FieldSpec, value: unknown): unknown {
  if (spec.type === 'list' && Array.isArray(value)) return value.map((item) => reshape(spec.item, item));
  if (spec.type === 'map' && value instanceof Map)
    return new Map(Array.from(value, ([key, each]) => [key, reshape(spec.value, each)]));
  if (spec.type !== 'struct' || !isRecord(value)) return value;
  return mapValues(spec.fields, (field, name) =>
    value[name] === undefined ? initialValue(field) : reshape(field, value[name]),
  );
}

/** Says how a schema differs from a stored one in what no migration can mend, or returns undefined. */
export function changedGeometry(old: SchemaSpec, next: SchemaSpec): string | undefined {
  for (const key of ['tickRate', 'width', 'height', 'regions'] as const) {
    const [was, is] = [old, next].map((spec) => JSON.stringify(spec.world[key]));
    if (was !== is) return `world.${key} is ${is}, but the world was made with ${was}`;
  }
  for (const [name, space] of Object.entries(old.spaces ?? {})) {
    const changed = next.spaces?.[name];
    if (!changed) continue;
    if (!space.instances !== !changed.instances)
      return `spaces.${name} was made ${space.instances ? 'with' : 'without'} instances`;
    for (const key of space.instances ? [] : (['width', 'height', 'regions'] as const)) {
      const [was, is] = [space, changed].map((each) => JSON.stringify(each[key]));
      if (was !== is) return `spaces.${name}.${key} is ${is}, but the space was made with ${was}`;
    }
  }
  return undefined;
}

export function removedSpaces(old: SchemaSpec, next: SchemaSpec): [string, SpaceSpec][] {
  return Object.entries(old.spaces ?? {}).filter(([name]) => !next.spaces?.[name]);
}

/** Whether a loss is of a name that has become another type. */
export function isClash(loss: string): boolean {
  return loss.includes(' changed from ');
}

/** Lists what was storable under `old` and might not fit `next`. */
export function lossesBetween(old: SchemaSpec, next: SchemaSpec): string[] {
  const losses = (['entities', 'keyed', 'messages', 'replies'] as const).flatMap((section) =>
    Object.entries(old[section] ?? {}).flatMap(([name, fields]) =>
      Object.hasOwn(next[section] ?? {}, name)
        ? recordLosses(fields, next[section]![name], `${section}.${name}`)
        : [`${section}.${name} was removed`],
    ),
  );
  if (old.avatar !== next.avatar) losses.push(`the avatar changed from ${old.avatar} to ${next.avatar}`);
  for (const [name, space] of spacesOf(old)) {
    const [path, changed] = name === MAIN_SPACE ? [name, next.world] : [`spaces.${name}`, next.spaces?.[name] ?? space];
    losses.push(...spaceLosses(space, changed, path));
  }
  return losses;
}

function spaceLosses(old: SpaceSpec, next: SpaceSpec, path: string): string[] {
  const losses: string[] = [];
  const [was, is] = [old.elevation, next.elevation];
  if (was && (!is || is[0] > was[0] || is[1] < was[1]))
    losses.push(`${path}.elevation was ${is ? 'narrowed' : 'removed'}`);
  if (next.width < old.width || next.height < old.height) losses.push(`${path} was made smaller`);
  if (old.instances?.keep && !next.instances?.keep) losses.push(`${path} no longer keeps its instances`);
  return losses;
}

function recordLosses(old: RecordSpec, next: RecordSpec, path: string): string[] {
  return Object.entries(old).flatMap(([name, field]) =>
    Object.hasOwn(next, name) ? fieldLosses(field, next[name], `${path}.${name}`) : [`${path}.${name} was removed`],
  );
}

type Shaped<Type> = Omit<Extract<Shape, { type: Type }>, 'type'>;

function fieldLosses(old: FieldSpec, changed: FieldSpec, path: string): string[] {
  if (old.type !== changed.type) return [`${path} changed from t.${old.type} to t.${changed.type}`];
  const narrowed = (isNarrower: boolean): string[] => (isNarrower ? [`${path} was narrowed`] : []);
  // Both are of one type, which the compiler can't know.
  const next = changed as unknown as Shaped<'float'> &
    Shaped<'angle'> &
    Shaped<'string'> &
    Shaped<'enum'> &
    Shaped<'list'> &
    Shaped<'map'> &
    Shaped<'struct'>;
  switch (old.type) {
    case 'bool':
    case 'entity':
      return [];
    case 'int':
      return narrowed(next.min > old.min || next.max < old.max);
    case 'float':
      return narrowed(next.min > old.min || next.max < old.max || next.step > old.step);
    case 'angle':
      return narrowed(next.bits < old.bits);
    case 'string':
      return narrowed(next.maxBytes < old.maxBytes);
    case 'enum':
      return old.choices
        .filter((choice) => !next.choices.includes(choice))
        .map((choice) => `${path} lost its choice "${choice}"`);
    case 'list':
      return [...narrowed(next.maxLength < old.maxLength), ...fieldLosses(old.item, next.item, `${path}[]`)];
    case 'struct':
      return recordLosses(old.fields, next.fields, path);
    case 'map':
      return [
        ...narrowed(next.maxSize < old.maxSize),
        ...fieldLosses(old.key, next.key, `the key of ${path}`),
        ...fieldLosses(old.value, next.value, `${path}[]`),
      ];
  }
}
