import { RedisConnection } from '../../lib/redis/connection.ts';
import { parseRedisUrl } from '../../lib/redis/url.ts';
import { silentLogger } from '../../lib/runtime/logger.ts';
import { openDeadLetter, openEntry } from '../../lib/store/entries.ts';
import { type Beat, type Commit, FIRST_PAGE, LIMITS, type Store } from '../../lib/store/store.ts';

export const SCHEMA = { hash: 'h1', text: '{"kinds":[]}' };
export const BIG_ID = Number.MAX_SAFE_INTEGER;
export const DEAD_LETTER = { kind: 'return', to: null, body: '{"n":1}' };

export const many = (count, make) => Array.from({ length: count }, (_, i) => make(i));
export const message = (to, n, more = {}) => ({ kind: 'message', to, body: `{"n":${n}}`, ...more });
export const loginOf = (player, more = {}) => ({ player, newId: 7, newRegion: 0, details: '{"gateway":"g"}', ...more });
export const outputs = (count) => many(count, (i) => ({ log: 'output:x', entry: `${i}` }));
export const consumeOf = (more = {}) => ({
  log: 'output:x',
  group: 'g',
  consumer: 'c1',
  leaseMs: 60_000,
  mark: 1,
  ...more,
});
export const opened = (entries) => entries.map(openEntry).map(({ type, value }) => ({ [type]: value }));

export async function dead(store: Store) {
  const { start, entries } = await store.readLog('dead', 0);
  return entries.map((entry, i) => openDeadLetter(entry, start + i));
}

export function beatOf(id: string, changes: Partial<Beat> = {}): Beat {
  return { member: { id, role: 'zone', details: `at ${id}` }, schemaHash: SCHEMA.hash, worldMs: 0, ...changes };
}

export function commitOf(fields: Partial<Commit>): Commit {
  return {
    ...{ region: 0, zoneId: 'a', epoch: 0, sequence: 1, schemaVersion: 1, inboxCursor: 0, lastMark: 0 },
    ...{ saved: [], deleted: [], spawned: [], despawned: [] },
    ...{ departures: [], logouts: [], refused: [], sleeps: [], alarms: [], wakes: [], posts: [], appends: [] },
    ...fields,
  };
}

/** Reads a region as a zone does, and keeps what it is told in `records`. */
export function readerOf(store: Store, fields = {}) {
  const read = {
    region: 0,
    zoneId: 'a',
    token: 't',
    mark: 0,
    lastMark: 0,
    count: LIMITS.readEntries,
    cursor: FIRST_PAGE,
    ...fields,
  };
  const records = {};
  /** By itself, this is a read whose reply is lost. */
  const send = (claims = false) => store.load({ ...read, claims, mark: ++read.mark });

  async function next(claims = false) {
    const page = await send(claims);
    if (typeof page === 'string') return page;
    Object.assign(read, { lastMark: read.mark, cursor: page.cursor });
    for (let i = 0; i < page.records.length; i += 2) {
      if (page.records[i + 1] === null) delete records[page.records[i]];
      else records[page.records[i]] = page.records[i + 1];
    }
    return page;
  }

  async function catchUp(claims = false) {
    let page = await next(claims);
    while (page.caughtUp === false) page = await next();
    return page;
  }
  return { records, send, next, catchUp };
}

/** The claim with all the region's records, or the store's refusal. */
export async function claim(store: Store, region: number, zoneId: string) {
  const reader = readerOf(store, { region, zoneId });
  const page = await reader.catchUp(true);
  return typeof page === 'string' ? page : { ...page.claim, records: reader.records };
}

/** Claims a region for zone `a`, creating the world if need be. Its `commit` numbers the commits. */
export async function own(store: Store, region = 0) {
  await store.writeSchema(SCHEMA, null);
  await store.beat(beatOf('a'));
  const loaded = await claim(store, region, 'a');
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
