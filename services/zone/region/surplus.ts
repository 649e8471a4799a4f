import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../../../lib/runtime/errors.ts';
import { reshape, reviveRecord } from '../../../lib/schema/evolution.ts';
import { Layout, type Named } from '../../../lib/schema/layout.ts';
import type { MapKey, SortedMap } from '../../../lib/schema/sorted-map.ts';
import { type FieldSpec, mapValues, type RecordSpec, type Value, type Values } from '../../../lib/schema/spec.ts';
import { acceptorFor, sameValue } from '../../../lib/schema/values.ts';
import type { StoredMaps } from './stored-shapes.ts';

/** What is stored can be held only by a schema that the world has gone back from. It is to stay as it is. */
export class NeedsLaterSchema extends Error {}

const unclampedLayouts = new WeakMap<Layout, Layout>();

/** As `reviveRecord`, but a value that the layout would clamp or refuse throws `NeedsLaterSchema`. */
export function reviveExactly(layout: Layout, stored: unknown): Value[] {
  const fields = (): RecordSpec =>
    Object.fromEntries(layout.names.map((name, i) => [name, unclamped(layout.specs[i])]));
  if (!unclampedLayouts.has(layout)) unclampedLayouts.set(layout, new Layout(fields(), layout.path));
  try {
    return reviveRecord(unclampedLayouts.get(layout)!, stored);
  } catch (error) {
    throw new NeedsLaterSchema(messageOf(error));
  }
}

function unclamped(spec: FieldSpec): FieldSpec {
  const own = { ...spec, clamp: false };
  if (own.type === 'list') return { ...own, item: unclamped(own.item) };
  if (own.type === 'map') return { ...own, value: unclamped(own.value) };
  return own.type === 'struct' ? { ...own, fields: mapValues(own.fields, unclamped) } : own;
}

/**
 * What a later schema has stored of an entity, and this one does not know. It follows the entity's last value, where no
 * rule and no codec looks, and so goes wherever the entity does.
 */
export class Surplus {
  private constructor(
    private readonly layout: Layout,
    readonly version: number,
    readonly z: number | undefined,
    /** The stored fields that are unknown, or that have more in them than is known. */
    private readonly fields: Record<string, unknown>,
    private readonly maps: Record<string, Map<MapKey, unknown>>,
  ) {}

  static of(layout: Layout, values: Values): Surplus | undefined {
    return values.length > layout.names.length ? (values[layout.names.length] as unknown as Surplus) : undefined;
  }

  /** The values of stored fields, and their surplus if they have any. `version` is set if it is above the schema's. */
  static revive(layout: Layout, stored: Record<string, unknown>, version: number, z: number | undefined): Values {
    const values = reviveExactly(layout, stored);
    const known = layout.named(values);
    const surplus = new Surplus(layout, version, z, {}, {});
    for (const [name, value] of Object.entries(stored)) {
      if (!(value instanceof Map)) {
        if (!isDeepStrictEqual(value, known[name])) surplus.fields[name] = value;
        continue;
      }
      const held = known[name] as SortedMap<Value> | undefined;
      const entries = [...(value as Map<MapKey, unknown>)].filter(
        ([key, each]) => !isDeepStrictEqual(each, held?.get(key)),
      );
      if (entries.length > 0) surplus.maps[name] = new Map(entries);
    }
    const isEmpty =
      version === 0 && z === undefined && Object.keys({ ...surplus.fields, ...surplus.maps }).length === 0;
    return isEmpty ? values : [...values, surplus as never];
  }

  /** The maps that this schema does not have. */
  get unknownMaps(): [string, Map<MapKey, unknown>][] {
    return Object.entries(this.maps).filter(([name]) => !this.layout.names.includes(name));
  }

  /** Puts it back into a row's fields. The next change is compared with the result, so that a list's items are followed step by step. */
  restore(fields: Record<string, unknown>): void {
    const { names, specs } = this.layout;
    for (const [name, stored] of Object.entries(this.fields))
      this.fields[name] = fields[name] = names.includes(name)
        ? graft(specs[names.indexOf(name)], stored, fields[name] as Value)
        : stored;
  }

  /** The same for an entry of a map. One that is deleted takes its surplus along. */
  entry(field: number, key: MapKey, value: Value | undefined): unknown {
    const stored = this.maps[this.layout.names[field]];
    if (value === undefined || !stored?.has(key)) return (stored?.delete(key), value);
    const whole = graft((this.layout.specs[field] as FieldSpec & { type: 'map' }).value, stored.get(key), value);
    stored.set(key, whole);
    return whole;
  }

  /** For maps that are not stored entry by entry. */
  forgetDeletedEntries(values: Values): void {
    for (const field of this.layout.maps) {
      const stored = this.maps[this.layout.names[field]];
      for (const key of stored?.keys() ?? []) if (!(values[field] as SortedMap<Value>).has(key)) stored.delete(key);
    }
  }
}

/** A value with what was stored beside it. An item of a list is known again by what it holds, or else by its place. */
function graft(spec: FieldSpec, stored: unknown, value: Value): unknown {
  const isAsStored = (own: FieldSpec, old: unknown, now: Value): boolean =>
    sameValue(acceptorFor(own, '')(reshape(own, old)), now);
  if (stored === undefined) return value;
  if (isAsStored(spec, stored, value)) return stored;
  if (spec.type === 'struct') {
    const old = stored as Named;
    return { ...old, ...mapValues(spec.fields, (field, name) => graft(field, old[name], (value as Named)[name])) };
  }
  if (spec.type !== 'list') return value;
  const [items, left] = [value as Values, new Map((stored as unknown[]).entries())];
  const take = (place: number): unknown => [left.get(place), left.delete(place)][0];
  const unchanged = items.map((item, i) =>
    take([i, ...left.keys()].find((place) => left.has(place) && isAsStored(spec.item, left.get(place), item)) ?? -1),
  );
  const keepsPlaces = items.length === (stored as unknown[]).length;
  return items.map((item, i) => unchanged[i] ?? (keepsPlaces ? graft(spec.item, take(i), item) : item));
}

/** An entity's maps as they are stored. */
export function storedMaps(layout: Layout, values: Values): StoredMaps {
  const surplus = Surplus.of(layout, values);
  surplus?.forgetDeletedEntries(values);
  const known = layout.maps.map((field) => {
    const entries = [...(values[field] as SortedMap<Value>)];
    return [
      layout.names[field],
      surplus ? entries.map(([key, value]) => [key, surplus.entry(field, key, value)]) : entries,
    ];
  });
  return Object.fromEntries([
    ...known,
    ...(surplus?.unknownMaps ?? []).map(([name, map]) => [name, [...map]]),
  ]) as StoredMaps;
}
