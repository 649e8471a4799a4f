import { compareKeys, type MapKey, SortedMap } from '../schema/sorted-map.ts';
import type { Value } from '../schema/spec.ts';
import { changesOf, EMPTY_MAP } from '../schema/values.ts';
import { atMost, WireError } from './bits.ts';
import type { FieldCodec } from './changed-record.ts';

/** When most has gone, what is left is shorter than the deletions. */
export function buildsOn(old: SortedMap<Value>, map: SortedMap<Value>): boolean {
  return map.size >= old.size >>> 1;
}

/** A map is its entries, or those that have changed, in order of key. A changed one builds on its old value. */
export function mapCodec(key: FieldCodec, item: FieldCodec, maxSize: number): FieldCodec {
  return {
    parts: [key, item],
    write(out, value, old) {
      const map = value as SortedMap<Value>;
      const builds = old !== undefined && out.flag(buildsOn(old as SortedMap<Value>, map));
      out.flag(map.incomplete);
      let last: MapKey | undefined;
      for (const [each, after, before] of changesOf(builds ? old : EMPTY_MAP, map)) {
        out.flag(true);
        key.write(out, each, last);
        if (before === undefined || out.flag(after !== undefined)) item.write(out, after!, before);
        last = each;
      }
      out.flag(false);
    },
    read(source, old) {
      let map = old !== undefined && source.flag() ? (old as SortedMap<Value>) : EMPTY_MAP;
      const incomplete = source.flag();
      const fresh: [MapKey, Value][] | null = map.size === 0 ? [] : null;
      for (let last: MapKey | undefined; source.flag();) {
        const each = key.read(source, last) as MapKey;
        if (each === null || (last !== undefined && compareKeys(last, each) >= 0))
          throw new WireError("a map's keys are out of order");
        const before = map.get((last = each));
        const after = before === undefined || source.flag() ? item.read(source, before) : undefined;
        if (fresh) fresh.push([each, after!]);
        else map = map.with(each, after);
      }
      if (fresh) map = SortedMap.of(fresh);
      // One that is on its way may hold new keys beside old ones that have yet to go.
      atMost(map.size, incomplete ? Infinity : maxSize);
      return map.marked(incomplete);
    },
  };
}
