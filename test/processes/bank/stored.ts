import type { Redis } from 'ioredis';
import { keyPrefix } from '../../../lib/redis/names.ts';
import { storedWorld } from '../../support/stored-world.ts';

/** One script, so that no commit falls between two reads. */
const READ = `
local found = { hash = {}, list = {} }
for _, key in ipairs(redis.call('KEYS', ARGV[1] .. '*')) do
  local kind = redis.call('TYPE', key).ok
  if found[kind] then
    local items = kind == 'hash' and redis.call('HGETALL', key) or redis.call('LRANGE', key, 0, -1)
    table.insert(found[kind], { key:sub(#ARGV[1] + 1), items })
  end
end
return { found.hash, found.list }`;

export async function readBank(redis: Redis, world: string) {
  const [hashes, lists] = (await redis.eval(READ, 0, keyPrefix(world))) as [string, string[]][][];
  const paired = (items: string[]) => new Map(items.flatMap((item, i) => (i % 2 ? [] : [[item, items[i + 1]]])));
  return storedWorld({ hashes: new Map(hashes.map(([key, items]) => [key, paired(items)])), lists: new Map(lists) });
}
