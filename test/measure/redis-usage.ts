import type { Redis } from 'ioredis';

export interface Usage {
  bytes: number;
  keys: number;
  /** The most entries in any one list or hash. */
  longest: number;
  /** How many of the keys never expire. */
  lasting: number;
}

const LENGTH = { list: 'LLEN', hash: 'HLEN', zset: 'ZCARD', string: 'STRLEN' };

/** By kind of key: `rows`, `inbox`, `log:output` and so on. */
export async function redisUsage(redis: Redis): Promise<Map<string, Usage>> {
  const kinds = new Map<string, Usage>();
  const measure = async (key: string) => {
    const type = await redis.type(key);
    if (type === 'none') return;
    const [bytes, length, ttl] = await Promise.all([
      redis.memory('USAGE', key, 'SAMPLES', 0),
      redis.call(LENGTH[type], key),
      redis.pttl(key),
    ]);
    const kind = /}:((log:)?[a-z]+)/.exec(key)[1];
    const usage = kinds.get(kind) ?? { bytes: 0, keys: 0, longest: 0, lasting: 0 };
    usage.bytes += bytes ?? 0;
    usage.keys++;
    usage.longest = Math.max(usage.longest, Number(length));
    if (ttl === -1) usage.lasting++;
    kinds.set(kind, usage);
  };
  const seen = new Set<string>();
  for await (const keys of redis.scanStream({ count: 200 })) {
    await Promise.all(keys.filter((key) => !seen.has(key) && seen.add(key)).map(measure));
  }
  return kinds;
}
