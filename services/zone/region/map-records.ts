import type { EntityState } from '../../../lib/model/state.ts';
import type { Layout } from '../../../lib/schema/layout.ts';
import type { MapKey, SortedMap } from '../../../lib/schema/sorted-map.ts';
import { mapValues, type Value, type Values } from '../../../lib/schema/spec.ts';
import { changesOf } from '../../../lib/schema/values.ts';
import { checkMaps, parseStored, type Row, type StoredMaps } from './stored-shapes.ts';

/** A small map never pays for being written whole. */
const SPARE_ENTRIES = 16;

const baseKey = (id: number): string => `${id}:maps`;
const entryKey = (id: number, field: string, key: MapKey): string => `${id}:map:${JSON.stringify([field, key])}`;

/** Null values are those of another version of the schema. */
interface Stored {
  values: Values | null;
  readonly entryKeys: Set<string>;
}

/**
 * The maps of a region's entities, as the store has them. One record holds all of an entity's as they once were, and one
 * more holds each entry that has changed since: its value in a list, or an empty list. So an entity arrives in one write,
 * and a change costs an entry. When those records outnumber the entries, the first is written anew.
 */
export class MapRecords {
  /** While the region loads: how many records have come, and by id what they hold. */
  count = 0;
  private readonly loading = new Map<number, Map<string, unknown>>();
  private readonly byId = new Map<number, Stored>();

  /** Takes a record while the region loads, or (null) forgets it. Throws if it is damaged. */
  load(id: number, key: string, text: string | null): void {
    const records = this.loading.get(id) ?? new Map<string, unknown>();
    this.loading.set(id, records);
    if (records.delete(key)) this.count--;
    if (text === null) return;
    const value = parseStored(text);
    if (key !== baseKey(id) && !Array.isArray(value)) throw new Error(`The map entry ${key} is damaged`);
    records.set(key, key === baseKey(id) ? checkMaps(value) : value);
    this.count++;
  }

  /** Gives a row the maps that were stored apart from it. */
  assemble(row: Row): Row {
    const { id } = row;
    const records = this.loading.get(id) ?? new Map<string, unknown>();
    const base = records.get(baseKey(id)) as StoredMaps | undefined;
    if (!base) throw new Error('its maps are missing');
    const maps = mapValues(row.maps ?? {}, (_, field) => new Map(base[field]));
    records.delete(baseKey(id));
    for (const [recordKey, held] of records as Map<string, Value[]>) {
      const [field, key] = JSON.parse(recordKey.slice(recordKey.indexOf('['))) as [string, MapKey];
      if (held.length > 0) maps[field].set(key, held[0]);
      else maps[field].delete(key);
    }
    this.byId.set(id, { values: null, entryKeys: new Set(records.keys()) });
    this.loading.delete(id);
    return { ...row, maps: mapValues(maps, (map) => [...map]) };
  }

  /** What was assembled has become this, with no migration. */
  noteCurrent({ id, values }: EntityState): void {
    this.byId.get(id)!.values = values;
  }

  /** Adds what has changed to a commit. Returns whether the entity's maps are stored apart from its row. */
  save({ id, kind, values }: EntityState, saved: string[], deleted: string[]): boolean {
    const { maps, names } = kind.all;
    const stored = this.byId.size > 0 ? this.byId.get(id) : undefined;
    if (!stored && maps.length === 0) return false;
    const size = entryCount(kind.all, values);
    if (size === 0) {
      this.drop(id, deleted);
      return false;
    }

    const entries = stored?.values && changedEntries(id, kind.all, stored.values, values, SPARE_ENTRIES + size / 2);
    if (entries && stored.entryKeys.size <= SPARE_ENTRIES + size) {
      stored.values = values;
      for (const [key, text] of entries) {
        stored.entryKeys.add(key);
        saved.push(key, text);
      }
      return true;
    }
    for (const key of stored?.entryKeys ?? []) deleted.push(key);
    saved.push(baseKey(id), JSON.stringify(Object.fromEntries(maps.map((field) => [names[field], values[field]]))));
    this.byId.set(id, { values, entryKeys: new Set() });
    return true;
  }

  drop(id: number, deleted: string[]): void {
    const stored = this.byId.get(id);
    if (!stored) return;
    this.byId.delete(id);
    deleted.push(baseKey(id));
    for (const key of stored.entryKeys) deleted.push(key);
  }
}

/** Keys and texts, or null if there are more than `most`. */
function changedEntries(
  id: number,
  { maps, names }: Layout,
  old: Values,
  values: Values,
  most: number,
): [string, string][] | null {
  const entries: [string, string][] = [];
  for (const field of maps) {
    if (old[field] === values[field]) continue;
    for (const [key, after] of changesOf(old[field], values[field])) {
      const text = JSON.stringify(after === undefined ? [] : [after]);
      if (entries.push([entryKey(id, names[field], key), text]) > most) return null;
    }
  }
  return entries;
}

/** How many entries a record's maps hold together. */
export function entryCount({ maps }: Layout, values: Values): number {
  return maps.reduce((sum, field) => sum + (values[field] as SortedMap<Value>).size, 0);
}
