import type { EntityState } from '../../../lib/model/state.ts';
import type { Layout } from '../../../lib/schema/layout.ts';
import type { MapKey, SortedMap } from '../../../lib/schema/sorted-map.ts';
import { mapValues, type Value, type Values } from '../../../lib/schema/spec.ts';
import { changesOf } from '../../../lib/schema/values.ts';
import { checkMaps, parseStored, type Row, type StoredMaps } from './stored-shapes.ts';
import { storedMaps, Surplus } from './surplus.ts';

/** A small map never pays for being written whole. */
const SPARE_ENTRIES = 16;

const baseKey = (id: number): string => `${id}:maps`;
const entryKey = (id: number, number: number): string => `${id}:map:${number}`;

/** An entry that has changed. One that is deleted has no value. */
type Change = [field: string, key: MapKey, value?: Value];

const entryName = ([field, key]: Change): string => JSON.stringify([field, key]);

/** Null values are those of another version of the schema. */
interface Stored {
  values: Values | null;
  /** By `entryName`: the number of its record. They count from 1 with no gap, so that a back end can find them all. */
  readonly numbers: Map<string, number>;
}

/**
 * The maps of a region's entities, as the store has them. One record holds all of an entity's as they once were, and one
 * more holds each entry that has changed since. So an entity arrives in one write,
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
    const records = this.loading.get(row.id);
    const base = records?.get(baseKey(row.id)) as StoredMaps | undefined;
    if (!base) throw new Error('its maps are missing');
    return withMaps(row, base, [...records!.values()].filter((record) => record !== base) as Change[]);
  }

  /** Ends the loading of an entity's maps. `values` are what they have become, if that took no migration. */
  adopt(id: number, values: Values | null): void {
    const changes = [...(this.loading.get(id) ?? [])].filter(([key]) => key !== baseKey(id));
    const numbers = changes.map(([key, change]) => [entryName(change as Change), Number(key.split(':')[2])] as const);
    this.byId.set(id, { values, numbers: new Map(numbers) });
    this.loading.delete(id);
  }

  /** Adds what has changed to a commit. Returns whether the entity's maps are stored apart from its row. */
  save({ id, kind, values }: EntityState, saved: string[], deleted: string[]): boolean {
    const stored = this.byId.size > 0 ? this.byId.get(id) : undefined;
    const surplus = Surplus.of(kind.all, values);
    if (!stored && !surplus && kind.all.maps.length === 0) return false;
    const size = (surplus?.unknownMaps ?? []).reduce((sum, [, map]) => sum + map.size, entryCount(kind.all, values));
    if (size === 0) {
      surplus?.forgetDeletedEntries(values);
      this.drop(id, deleted);
      return false;
    }
    const isSame = stored?.values && Surplus.of(kind.all, stored.values) === surplus;
    const changes = isSame && changesBetween(kind.all, stored.values!, values, SPARE_ENTRIES + size / 2);
    if (changes && stored.numbers.size <= SPARE_ENTRIES + size) {
      const { numbers } = stored;
      stored.values = values;
      for (const change of changes) {
        const name = entryName(change);
        if (!numbers.has(name)) numbers.set(name, numbers.size + 1);
        saved.push(entryKey(id, numbers.get(name)!), JSON.stringify(change));
      }
      return true;
    }
    for (const number of stored?.numbers.values() ?? []) deleted.push(entryKey(id, number));
    saved.push(baseKey(id), JSON.stringify(storedMaps(kind.all, values)));
    this.byId.set(id, { values, numbers: new Map() });
    return true;
  }

  drop(id: number, deleted: string[]): void {
    const stored = this.byId.get(id);
    if (!stored) return;
    this.byId.delete(id);
    deleted.push(baseKey(id));
    for (const number of stored.numbers.values()) deleted.push(entryKey(id, number));
  }
}

/** A row with the maps of its first record, as the later ones have changed them. */
export function withMaps(row: Row, base: StoredMaps, changes: readonly Change[]): Row {
  const maps = mapValues(row.maps ?? {}, (_, field) => new Map(base[field]));
  for (const [field, key, value] of changes) {
    if (value === undefined) maps[field].delete(key);
    else maps[field].set(key, value);
  }
  return { ...row, maps: mapValues(maps, (map) => [...map]) };
}

/** Null if there are more than `most`. */
function changesBetween(layout: Layout, old: Values, values: Values, most: number): Change[] | null {
  const surplus = Surplus.of(layout, values);
  const changes: Change[] = [];
  for (const field of layout.maps) {
    if (old[field] === values[field]) continue;
    for (const [key, after] of changesOf(old[field], values[field])) {
      const value = (surplus ? surplus.entry(field, key, after) : after) as Value | undefined;
      if (changes.push(value === undefined ? [layout.names[field], key] : [layout.names[field], key, value]) > most)
        return null;
    }
  }
  return changes;
}

/** How many entries a record's maps hold together. */
export function entryCount({ maps }: Layout, values: Values): number {
  return maps.reduce((sum, field) => sum + (values[field] as SortedMap<Value>).size, 0);
}
