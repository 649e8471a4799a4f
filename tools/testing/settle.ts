import { type Keys, Keyspace, noKeys } from '../../lib/store/memory/keyspace.ts';
import type { Lua } from '../../lib/store/memory/lua.ts';
import type { Partitions } from '../../lib/store/partitions.ts';
import { scriptNamed } from '../../lib/store/script.ts';

const MAX_ROUNDS = 100;

/** Each partition's keys, as they will be when its queues have been carried out. It delivers to copies. */
export function settle(
  lua: Lua,
  stored: readonly Keys[],
  { count, spec }: Partitions,
  wallClockMs: () => number,
): Keys[] {
  const all = [...stored];
  const deliver = (source: number, target: number): boolean => {
    const { lists, hashes } = all[source];
    const entries = lists.get(`queue:${target}`) ?? [];
    const first = Number(hashes.get('starts')?.get(`queue:${target}`) ?? 0);
    const cursor = parseInt(all[target].hashes.get('cursors')?.get(`${source}`) ?? '0');
    if (cursor < first || cursor >= first + entries.length) return false;
    const copy = new Keyspace(wallClockMs, () => {});
    copy.keys = all[target] = all[target] === stored[target] ? structuredClone(all[target]) : all[target];
    const batch = [source, 0, first, hashes.get('trimmed')?.get(`${target}`) ?? '', entries.length, ...entries];
    const list = ['', `${target} ${count} ${spec.regions} r`, ...batch.map(String)];
    return (lua.run(scriptNamed('deliver'), 'world', list, copy) as [number, [number]])[1][0] >= 0;
  };
  const pairs = [...all.keys()].flatMap((source) => [...all.keys()].map((target) => [source, target]));
  for (let rounds = 0; pairs.filter(([source, target]) => deliver(source, target)).length > 0; rounds++) {
    if (rounds > MAX_ROUNDS) throw new Error('something goes round the queues for ever');
  }
  return all;
}

/** Settled keys, as one partition would hold them. */
export function merge(all: readonly Keys[], partitions: Partitions): Keys {
  const keys = noKeys();
  for (const [partition, { hashes, lists, strings }] of all.entries()) {
    for (const [name, fields] of hashes) {
      const hash = keys.hashes.get(name) ?? new Map<string, string>();
      keys.hashes.set(name, hash);
      for (const [field, text] of fields) {
        const isEcho =
          name === 'regions'
            ? partitions.ofRegion(Number(field)) !== partition
            : name === 'directory' && text[0] === '>';
        if (!isEcho && !hash.has(field)) hash.set(field, text);
      }
    }
    for (const [name, list] of lists)
      if (!name.startsWith('queue:')) keys.lists.set(name, [...(keys.lists.get(name) ?? []), ...list]);
    for (const [name, text] of strings) keys.strings.set(name, text);
  }
  return keys;
}
