import { RedisConnection } from '../../lib/redis/connection.ts';
import { parseRedisUrl } from '../../lib/redis/url.ts';
import { silentLogger } from '../../lib/runtime/logger.ts';
import type { Beat, Commit, Store } from '../../lib/store/store.ts';

export const SCHEMA = { hash: 'h1', text: '{"kinds":[]}' };

export function beatOf(id: string, changes: Partial<Beat> = {}): Beat {
  return { member: { id, role: 'zone', details: `at ${id}` }, schemaHash: SCHEMA.hash, worldMs: 0, ...changes };
}

export function commitOf(fields: Partial<Commit>): Commit {
  return {
    ...{ region: 0, zoneId: 'a', epoch: 0, sequence: 1, schemaVersion: 1, inboxCursor: 0, lastMark: 0 },
    ...{ spawned: [], saved: [], despawned: [], departures: [], logouts: [], refused: [], posts: [], appends: [] },
    ...fields,
  };
}

/** Claims a region for zone `a`, creating the world if need be. Its `commit` numbers the commits. */
export async function own(store: Store, region = 0) {
  await store.writeSchema(SCHEMA, null);
  await store.beat(beatOf('a'));
  const loaded = (await store.claim(region, 'a'))!;
  const { epoch } = loaded;
  let sequence = 0;
  return {
    ...loaded,
    commit: (fields: Partial<Commit> = {}) =>
      store.commit(commitOf({ region, epoch, sequence: ++sequence, ...fields })),
    read: (cursor = 0, marks = {}) => store.readInbox({ region, epoch, cursor, mark: 0, lastMark: 0, ...marks }),
  };
}

/** A connection for looking behind the store's back. */
export function connectTo(url: string): Promise<RedisConnection> {
  return RedisConnection.open(parseRedisUrl(url), 'test', { logger: silentLogger });
}

export async function keysOf({ client }: RedisConnection, world: string, pattern = '*'): Promise<string[]> {
  return (await client.scanStream({ match: `{shardless:${world}}:${pattern}`, count: 1000 }).toArray()).flat();
}

export async function deleteWorld(admin: RedisConnection, world: string): Promise<void> {
  const keys = await keysOf(admin, world);
  if (keys.length > 0) await admin.client.del(keys);
}
