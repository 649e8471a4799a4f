import { homeOf } from '../../../lib/cluster/targets.ts';
import {
  headOf,
  isKeyAddress,
  type KeyAddress,
  nameOf,
  type Target,
  targetNamed,
} from '../../../lib/model/identity.ts';
import type { Model } from '../../../lib/model/model.ts';
import type { AnyEntity } from '../../../lib/model/state.ts';
import { compareKeys, SortedMap } from '../../../lib/schema/sorted-map.ts';
import { mapValues } from '../../../lib/schema/spec.ts';
import { openEntry } from '../../../lib/store/entries.ts';
import type { NamePage } from '../../../lib/store/staff-store.ts';
import type { Store } from '../../../lib/store/store.ts';
import { withMaps } from '../../zone/region/map-records.ts';
import { checkMaps, checkRow, parseStored, type Row } from '../../zone/region/stored-shapes.ts';

/** A target's row at the last commit, with its maps in it, wherever it is. */
export async function readRow(store: Store, model: Pick<Model, 'spec'>, target: Target): Promise<Row | null> {
  const name = nameOf(target);
  const found = await store.readEntity(name, isKeyAddress(target) ? homeOf(target, model) : undefined);
  if (!found) return null;
  const [first, base, ...changes] = found.records.map(parseStored);
  const resident = first === undefined ? undefined : checkRow(first);
  if (resident && !resident.woken?.waking) {
    const { woken } = resident;
    const isBlank =
      woken && isKeyAddress(target) && (woken.name !== name || (found.id !== undefined && woken.life === undefined));
    if (isBlank) return null;
    const row = resident.apart ? withMaps(resident, checkMaps(base), changes as never) : resident;
    return woken?.kept ? { ...row, id: woken.kept.id, avatar: woken.kept.avatar, space: woken.kept.space } : row;
  }
  const arriving = found.arriving.map(openEntry).flatMap((entry) => {
    if (entry.type === 'sleeper') return entry.row === '' ? [] : checkRow(parseStored(entry.row));
    return entry.type === 'entity' && (entry.value as Row).id === found.id ? checkRow(entry.value) : [];
  });
  return arriving.at(-1) ?? null;
}

/** As the test world's `get` gives it. A row of another version has not been through `migrate`, and keeps all that it has. */
export function entityOf(row: Row, target: Target, { kinds, units }: Model): AnyEntity {
  const layout = kinds.find(row.kind)?.all;
  const defaults = layout?.named(
    layout.initial.map((value) => (value instanceof SortedMap ? (new Map() as never) : value)),
  );
  const maps = mapValues(row.maps ?? {}, (entries) => new Map(entries.toSorted(([a], [b]) => compareKeys(a, b))));
  const place = isKeyAddress(target) ? {} : { x: row.x, y: row.y, ...(units.elevated && { z: row.z ?? 0 }) };
  return {
    ...headOf(isKeyAddress(target) ? target : row.id, row.kind),
    ...place,
    ...defaults,
    ...row.fields,
    ...maps,
  } as AnyEntity;
}

/** The keys of a keyed kind that are stored. Each that is there throughout comes once. */
export async function* keysOf(store: Store, model: Pick<Model, 'spec'>, kind: string): AsyncGenerator<string> {
  for await (const { name, isAwake } of namesIn(store, 'keyed', `[${JSON.stringify(kind)},`)) {
    const address = targetNamed(name) as KeyAddress;
    if (!isAwake || (await readRow(store, model, address))) yield address.key;
  }
}

export async function* playersOf(store: Store): AsyncGenerator<string> {
  for await (const { name } of namesIn(store, 'players', '')) yield JSON.parse(name) as string;
}

async function* namesIn(
  store: Store,
  of: 'keyed' | 'players',
  start: string,
): AsyncGenerator<NamePage['names'][number]> {
  const met = new Set<string>();
  let cursor = '0';
  do {
    const page = await store.listNames(of, start, cursor);
    for (const each of page.names) if (met.size < met.add(each.name).size) yield each;
    cursor = page.cursor;
  } while (cursor !== '0');
}
