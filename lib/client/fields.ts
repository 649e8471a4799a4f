import type { KindModel } from '../model/model.ts';
import type { AnyEntity } from '../model/state.ts';
import type { Layout } from '../schema/layout.ts';
import { type MapKey, SortedMap } from '../schema/sorted-map.ts';
import type { Values } from '../schema/spec.ts';
import { changesOf, EMPTY_MAP, isIncomplete, sameValue } from '../schema/values.ts';

/** The fields of an entity that have changed, and of each map among them the keys that were set or deleted. */
export type FieldChanges = [fields: string[], keys: Record<string, MapKey[]>];

/** Brings an entity's fields up to `values`. A map that has not all arrived stays as it was. */
export function assignFields(
  entity: AnyEntity,
  { names }: Layout,
  values: Values,
  changed?: Map<AnyEntity, FieldChanges>,
): void {
  for (let i = 0; i < names.length; i++) {
    const [name, old] = [names[i], entity[names[i]]];
    const value = isIncomplete(values[i]) ? (old ?? EMPTY_MAP) : values[i];
    const isMap = value instanceof SortedMap;
    const same = old !== undefined && sameValue(old, value);
    // An equal map takes its place all the same, since the next will share its parts.
    if (isMap || !same) entity[name] = value;
    if (same || !changed) continue;
    if (!changed.has(entity)) changed.set(entity, [[], {}]);
    const [fields, keys] = changed.get(entity)!;
    fields.push(name);
    if (isMap) keys[name] = Array.from(changesOf(old ?? EMPTY_MAP, value), ([key]) => key);
  }
}

/** After a patch: takes away the fields that an entity's kind had, and that are not among those that it shows now. */
export function dropFields(entity: AnyEntity, before: KindModel, shown: Layout): void {
  for (const name of before.all.names) if (!shown.names.includes(name)) delete entity[name];
}
