import type { Redis } from 'ioredis';
import { keyPrefix } from '../../lib/redis/names.ts';
import { noKeys } from '../../lib/store/memory/keyspace.ts';
import { loadLua } from '../../lib/store/memory/lua.ts';
import { Partitions } from '../../lib/store/partitions.ts';
import { pairsOf } from '../../lib/store/report.ts';
import { merge, settle } from '../../tools/testing/settle.ts';
import { RedisCluster } from './redis-cluster.ts';

/** One script, so that no commit falls between two reads. */
const READ = `#!lua flags=no-writes
local readers = { hash = { 'HGETALL' }, list = { 'LRANGE', 0, -1 }, zset = { 'ZRANGE', 0, -1, 'WITHSCORES' }, set = { 'SMEMBERS' }, string = { 'GET' } }
local found = {}
for i, key in ipairs(redis.call('KEYS', KEYS[1] .. '*')) do
  local kind = redis.call('TYPE', key).ok
  found[i] = { kind, key:sub(#KEYS[1] + 1), redis.call(readers[kind][1], key, unpack(readers[kind], 2)) }
end
return found`;

async function readPartition(redis: Redis, prefix: string) {
  const keys = noKeys();
  for (const [kind, name, items] of await redis.eval(READ, 1, prefix)) {
    if (kind === 'hash') keys.hashes.set(name, new Map(pairsOf(items)));
    else if (kind === 'zset')
      keys.sortedSets.set(name, new Map(pairsOf(items).map(([member, score]) => [member, Number(score)])));
    else if (kind === 'set') keys.sets.set(name, new Set(items));
    else keys[kind === 'list' ? 'lists' : 'strings'].set(name, items);
  }
  return keys;
}

/** A world's keys at one moment, as one partition would hold them. With several, Redis takes no writes meanwhile. */
export async function readKeys(redis: Redis | RedisCluster, world: string) {
  const adminOf = async (tag: string) =>
    redis instanceof RedisCluster ? (await redis.primaryOf(keyPrefix(world, tag))).admin : redis;
  const spec = await (await adminOf('')).hget(`${keyPrefix(world)}world`, 'partitions');
  if (spec === null) return readPartition(await adminOf(''), keyPrefix(world));
  const partitions = new Partitions(JSON.parse(spec));
  const { tags } = partitions.spec;
  const admins = await Promise.all(tags.map(adminOf));
  const toAll = (...command) => [...new Set(admins)].map((admin) => admin.call('CLIENT', ...command));
  const stored = await Promise.all(toAll('PAUSE', 30_000, 'WRITE'))
    .then(() => Promise.all(tags.map((tag, i) => readPartition(admins[i], keyPrefix(world, tag)))))
    .finally(() => Promise.allSettled(toAll('UNPAUSE')));
  return merge(settle(await loadLua(), stored, partitions, Date.now), partitions);
}
