import type { Redis } from 'ioredis';
import { keyPrefix } from '../../../lib/redis/names.ts';
import { groupBy } from '../../../lib/runtime/arrays.ts';
import type { RedisHost } from '../../../lib/store/redis-store.ts';
import { pairsOf } from '../../../lib/store/report.ts';

/** Far below the 3,999 arguments that a request may have. */
const PAGE = 500;

export type KeyType = 'hash' | 'zset' | 'set' | 'list' | 'string';

/** A field and its text, a member and its score, a place and its entry, or a whole string. */
export interface Item {
  readonly partition: number;
  readonly name: string;
  readonly type: KeyType;
  readonly field: string;
  readonly value: string;
  /** In Unix time, or below zero for never. */
  readonly expiresAt: number;
}

/** A world's keys in one Redis or cluster, read and written as they are. Nothing else may be writing them. */
export class WorldKeys {
  constructor(private readonly host: RedisHost) {}

  clientOf(tag: string): Promise<Redis> {
    return this.clientAt(this.host.shards.nodeOf(this.keyOf(tag, '')));
  }

  keyOf(tag: string, name: string): string {
    return keyPrefix(this.host.world, tag) + name;
  }

  /** Passes every item of the keys whose names match a pattern. Those of one key come in order. */
  async read(tags: readonly string[], pattern: string, take: (items: Item[]) => unknown): Promise<void> {
    for (const [partition, tag] of tags.entries()) {
      const client = await this.clientOf(tag);
      const readKey = async (key: string): Promise<void> => {
        const [type, expiresAt] = await Promise.all([
          client.type(key) as Promise<KeyType | 'none'>,
          client.pexpiretime(key),
        ]);
        if (type === 'none' || expiresAt === -2) return;
        const name = key.slice(this.keyOf(tag, '').length);
        for await (const page of pagesOf(client, key, type))
          await take(page.map(([field, value]) => ({ partition, name, type, field, value, expiresAt })));
      };
      if (!pattern.endsWith('*')) await readKey(this.keyOf(tag, pattern));
      else for await (const keys of keysLike(client, this.keyOf(tag, pattern))) await Promise.all(keys.map(readKey));
    }
  }

  async write(tags: readonly string[], items: readonly Item[]): Promise<void> {
    const writeKey = async (own: Item[]): Promise<void> => {
      const [{ partition, name, type, expiresAt }] = own;
      const [client, key] = [await this.clientOf(tags[partition]), this.keyOf(tags[partition], name)];
      const [command, argumentsOf] = WRITERS[type];
      await client.call(command, [key, ...own.flatMap(argumentsOf)]);
      if (expiresAt > 0) await client.pexpireat(key, expiresAt);
    };
    await Promise.all([...groupBy(items, ({ partition, name }) => `${partition} ${name}`).values()].map(writeKey));
  }

  /**
   * Deletes what is under these tags, but for the `kept` fields of a hash named `world` that says it has moved. A back
   * end that has slept through the move finds out from those.
   */
  async sweep(
    isOld: (tag: string) => boolean,
    kept: readonly string[],
    onProgress: (keys: number) => void,
  ): Promise<void> {
    const start = keyPrefix(this.host.world).slice(0, -2);
    for (const node of this.host.shards.nodes) {
      const client = await this.clientAt(node);
      const drop = async (key: string): Promise<unknown> => {
        if (key.slice(key.indexOf('}')) !== '}:world' || !(await client.hexists(key, 'moved')))
          return client.unlink(key);
        const fields = (await client.hkeys(key)).filter((field) => !kept.includes(field));
        return fields.length > 0 && client.hdel(key, ...fields);
      };
      for await (const keys of keysLike(client, `${start}[:}]*`)) {
        const old = keys.filter((key) => isOld(key.slice(start.length, key.indexOf('}'))));
        await Promise.all(old.map(drop));
        onProgress(old.length);
      }
    }
  }

  private async clientAt(node: string): Promise<Redis> {
    return (await this.host.shards.connection(node, 'store')).client;
  }
}

const WRITERS: Record<KeyType, [command: string, argumentsOf: (item: Item) => string[]]> = {
  hash: ['hset', ({ field, value }) => [field, value]],
  zset: ['zadd', ({ field, value }) => [value, field]],
  set: ['sadd', ({ field }) => [field]],
  list: ['rpush', ({ value }) => [value]],
  string: ['set', ({ value }) => [value]],
};

/** A scan may repeat itself, and this does not. */
async function* once(
  scan: (cursor: string) => Promise<[string, [string, string][]]>,
): AsyncGenerator<[string, string][]> {
  const seen = new Set<string>();
  let cursor = '0';
  do {
    const [next, pairs] = await scan(cursor);
    yield pairs.filter(([name]) => !seen.has(name) && seen.add(name));
    cursor = next;
  } while (cursor !== '0');
}

async function* keysLike(client: Redis, pattern: string): AsyncGenerator<string[]> {
  const scan = async (cursor: string): Promise<[string, [string, string][]]> => {
    const [next, keys] = await client.scan(cursor, 'MATCH', pattern, 'COUNT', PAGE);
    return [next, keys.map((key) => [key, ''])];
  };
  for await (const page of once(scan)) yield page.map(([key]) => key);
}

async function* pagesOf(client: Redis, key: string, type: KeyType): AsyncGenerator<[string, string][]> {
  if (type === 'string') {
    const text = await client.get(key);
    if (text !== null) yield [['', text]];
  } else if (type === 'list') {
    for (let first = 0, isFull = true; isFull; first += PAGE) {
      const entries = await client.lrange(key, first, first + PAGE - 1);
      yield entries.map((entry, i) => [`${first + i}`, entry]);
      isFull = entries.length === PAGE;
    }
  } else {
    yield* once(async (cursor) => {
      const [next, found] = (await client.call(`${type[0]}scan`, key, cursor, 'COUNT', PAGE)) as [string, string[]];
      if (type === 'set') return [next, found.map((member) => [member, ''])];
      // Versions of Redis differ in how they write a score.
      return [next, pairsOf(found).map(([field, value]) => [field, type === 'zset' ? `${Number(value)}` : value])];
    });
  }
}
