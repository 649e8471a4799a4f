import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { silentLogger } from '../../lib/runtime/logger.ts';
import { seededRandom } from '../../lib/runtime/random.ts';
import { MemoryStore } from '../../lib/store/memory-store.ts';
import { openRedisStore } from '../../lib/store/redis-store.ts';
import { FIRST_PAGE, LIMITS } from '../../lib/store/store.ts';
import { startRedis, uniqueWorld } from '../support/redis.ts';
import { commitOf, connectTo, deleteWorld, keysOf, SCHEMA } from './fixtures.ts';

const STEPS = 600;
/** `STORE_SEEDS=200` searches further. */
const SEEDS = Array.from({ length: Number(process.env.STORE_SEEDS ?? 6) }, (_, i) => i + 1);

const REGIONS = [0, 1, 10];
const ZONES = ['a', 'b', 'null', 'é/"z"'];
const PLAYERS = ['p', '', '1', '🙂 ,]'];
const IDS = [1, 2, 3, 10, 2 ** 53 - 1, 2 ** 53 - 2, 1e15];
const LOGS = ['dead', 'broadcasts', 'output:x', 'output:é'];
const KEYS = ['1', '2', '', 'é 🙂', `${2 ** 53 - 1}`];
/** Redis's cjson and JSON.stringify escape these differently. */
const TEXTS = ['é 🙂', 'a/b', '\\"', '\0\n\x7f', '\u2028\ufeff'];

const NAMES = ['["guild","a"]', '["guild","é"]', '["bank",""]'];
const INSTANCES = ['["crypt","a"]', '["crypt","b"]', '["house","a"]'];
const TICKETS = ['t1', 't2', 't3'];

let redis;
beforeAll(async () => void (redis = await startRedis()));
afterAll(() => redis?.stop());

/** Draws calls from few names so that they collide, and peeks at the state so that most of them are accepted. */
function caller(random) {
  const below = (limit) => Math.floor(random() * limit);
  const pick = (list) => list[below(list.length)];
  const maybe = (value, chance = 0.5) => (random() < chance ? value : undefined);
  const some = (make, most = 2) => Array.from({ length: below(most + 1) }, make);
  const near = (value) => Math.max(0, value + (maybe(pick([-1, 1]), 0.1) ?? 0));
  const json = () => maybe('{}', 0.05) ?? JSON.stringify({ n: pick(IDS), s: pick(TEXTS) });
  const row = () => ({ id: pick(IDS), row: json() });
  const post = () => ({
    kind: pick(['message', 'message', 'return', 'session']),
    to: pick([pick(IDS), pick(IDS), { player: pick(PLAYERS) }, null]),
    body: json(),
    sender: maybe(pick(IDS)),
    seenIn: maybe(pick(REGIONS), 0.3),
  });

  return ({ hashes }) => {
    const field = (key, name) => hashes.get(key)?.get(`${name}`);
    const parsed = (key, name) => JSON.parse(field(key, name) ?? 'null') ?? undefined;
    const index = pick(REGIONS);
    const region = parsed('regions', index);
    const epoch = near(region?.epoch ?? 0);
    const cursor = near(parsed('starts', `inbox:${index}`) ?? 0);
    const player = pick(PLAYERS);
    const [id, session = 5, connection = 5] = parsed('players', JSON.stringify(player))?.map(Number) ?? [];
    const hash = parsed('world', 'schemaHash');
    const zone = pick(ZONES);
    const audit = {
      mark: below(9),
      lastMark: near(parsed('marks', zone) ?? 0),
      regions: [{ region: index, epoch, sequence: near(region?.sequence ?? 0), lastMark: near(region?.mark ?? 0) }],
    };
    const beat = () => [
      'beat',
      {
        member: { id: zone, role: maybe('gateway', 0.2) ?? 'zone', details: json() },
        schemaHash: maybe('other', 0.1) ?? hash,
        worldMs: maybe(parsed('world', 'worldMs') + 1000 + random() * 500, 0.1) ?? 0,
        plan: maybe(pick(['', 'p1', 'a long plan,b,c', 'a long plan,b,d']), 0.2),
        urgent: maybe(true),
        known: maybe({
          change: parsed('marks', `seen ${zone}`) ?? 1,
          revision: '1',
          members: [],
          regions: [],
          plan: 'a long plan,b,e',
          areas: null,
        }),
        audit: maybe(audit, 0.8),
        burden: maybe(below(3)),
        waits: maybe(true),
      },
    ];
    // Each store scans in its own order, so a scan takes one page. The journal's order is the same in both.
    const load = (claims) => {
      const reader = maybe(region?.reader, 0.9);
      const read = { region: index, zoneId: pick([...(hashes.get('members')?.keys() ?? []), zone]), claims };
      const start = { token: pick(TEXTS), mark: 1, lastMark: 0, count: LIMITS.readEntries, cursor: FIRST_PAGE };
      const next = reader && {
        ...{ token: reader.token, mark: reader.mark + 1, lastMark: near(reader.mark), count: 1 + below(5) },
        cursor: { scan: null, journal: below(reader.writes + 1) },
      };
      return ['load', { ...read, ...(next ?? start) }];
    };
    const [claim, follow] = [() => load(true), () => load(false)];
    const commit = () => [
      'commit',
      commitOf({
        region: index,
        zoneId: maybe(region?.owner, 0.9) ?? pick(ZONES),
        epoch,
        sequence: near((region?.sequence ?? 0) + 1),
        schemaVersion: pick([null, 0, 1, 2]),
        inboxCursor: cursor + (maybe(1000, 0.05) ?? below(4)),
        spawned: some(() => pick(IDS)),
        saved: some(() => [pick(KEYS), json()], 4).flat(),
        deleted: some(() => pick(KEYS)),
        lastMark: near(region?.mark ?? 0),
        despawned: some(() => pick(IDS), 1),
        departures: some(
          () => ({ ...row(), region: pick(REGIONS), ...maybe({ name: pick(INSTANCES), opens: random() < 0.8 }) }),
          1,
        ),
        maxInstances: below(3),
        sleeps: some(() => ({ name: pick(NAMES), row: maybe(json()) ?? '' }), 1),
        wakes: some(() => ({ name: pick([...NAMES, JSON.stringify(player)]), id: -1 - below(2) }), 1),
        answers: some(() => ({ ticket: pick(TICKETS), text: json(), cameBack: random() < 0.5 }), 1),
        histories: new Map(some(() => [pick([...NAMES, `${id}`]), [`[9000000000000,${json()}]`]], 1)),
        logouts: some(() => ({ ...row(), id: maybe(id, 0.8) ?? pick(IDS), region: pick(REGIONS), player }), 1),
        refused: maybe([{ id: pick(IDS), player: pick(PLAYERS) }], 0.1) ?? [],
        posts: some(post, 5),
        appends: some(() => ({ log: pick(LOGS), entry: json() })),
        nextOwner: maybe(pick([null, ...ZONES]), 0.05),
      }),
    ];
    const login = () => [
      'login',
      {
        ...{ player, newId: pick(IDS), newRegion: index, details: '{"d":1}' },
        session: maybe(near(session)),
        connection: maybe(near(connection), 0.3),
      },
    ];
    const consume = () => [
      'consume',
      {
        ...{ log: pick(LOGS.slice(2)), group: pick(['g', '']), consumer: pick(['c', 'd,]']) },
        leaseMs: pick([0, 100, 100.5, 3000]),
        mark: below(2),
        done: maybe({ mark: below(2), cursor: maybe(1010, 0.05) ?? below(20) }),
      },
    ];
    const read = (from) => [
      'readInbox',
      { region: index, epoch, cursor: from, mark: below(9), lastMark: near(region?.mark ?? 0) },
    ];
    const work = region?.sequence !== undefined && region.owner !== undefined ? commit : claim;
    return pick([
      ...[beat, beat, beat, claim, follow, follow, work, work, work, work, work, login, login, consume],
      () => read(cursor),
      () => read(cursor + below(3)),
      () => ['post', post(), maybe(`key ${below(10)}`)],
      () => ['readLog', pick(LOGS), maybe(below(20), 0.8) ?? null],
      () =>
        pick([
          ['ask', post(), pick(TICKETS), maybe(`key ${below(10)}`)],
          ['readAnswer', pick(TICKETS)],
          ['readEntity', pick(NAMES), index],
          ['readEntity', pick([`${pick(IDS)}`, JSON.stringify(player)])],
          pick([
            ['readHistory', pick(NAMES), index],
            ['readHistory', JSON.stringify(player)],
          ]),
          ['listNames', 'keyed', '["guild",', '0'],
          ['listInstances', zone],
          ['confirm', index, epoch, near(region?.sequence ?? 0)],
          ['summon', zone, pick(ZONES)],
        ]),
      () =>
        pick([
          ['evict', player],
          [
            'remove',
            player,
            { id: id ?? null, partition: 0, avatar: field('avatars', JSON.stringify(player)) ?? null, mailbox: [] },
            some(post),
            [],
          ],
          ['writePatch', pick(TEXTS), field('world', 'patch') ?? null],
          [
            'cutOver',
            {
              record: { hash: 'other', text: json(), shelvedSpaces: some(() => pick(['crypt', 0]), 1) },
              ...{ patch: field('world', 'patch') ?? '', untilMs: 3e12, plan: 'p3', successors: [zone] },
              heirs: ZONES.flatMap((old) => (old === zone ? [] : [[old, zone]])),
            },
          ],
        ]),
      () => ['reserveIds', pick([1, 1000, 1e7])],
      () => ['writeSchema', { hash: pick(['h1', 'h2', '']), text: json() }, pick([hash, hash, null, 'h2'])],
      () => pick([['look'], ['readSchema'], ['leave', zone], ['upgrade'], ['hasPlayer', player], ['deadNames']]),
    ])();
  };
}

/** What cjson wrote is compared by its meaning, and without the time, since each store has its own wall clock. */
function meaningOf(value) {
  if (Array.isArray(value)) return value.map(meaningOf);
  if (typeof value !== 'string' || !/^[AKORU]?[[{]/.test(value)) return value;
  const [tag] = /^[AKORU]?/.exec(value);
  return [tag, JSON.parse(value.slice(tag.length), (key, field) => (key === 'time' ? 'some time' : field))];
}

const pairsOf = (list) => list.flatMap((key, i) => (i % 2 === 0 ? [[key, list[i + 1]]] : []));

async function play(store, call) {
  const [method, ...list] = structuredClone(call);
  const reply = await store[method](...list);
  if (reply?.birthMs !== undefined) reply.birthMs = 'some time';
  if (method === 'readHistory') return reply.entries;
  if (method === 'listNames') return new Set(reply.names);
  if (method === 'evict' && reply.mailbox) return { ...reply, mailbox: meaningOf(reply.mailbox) };
  if (method === 'readEntity') return reply && { ...reply, arriving: meaningOf(reply.arriving) };
  if (reply?.records && list[0].cursor.scan !== null) return { ...reply, records: new Map(pairsOf(reply.records)) };
  return Array.isArray(reply?.entries) ? { ...reply, entries: meaningOf(reply.entries) } : meaningOf(reply);
}

async function keysInRedis(admin, world) {
  const { client } = admin;
  const readers = {
    hash: async (key) => Object.entries(await client.hgetall(key)),
    list: async (key) => [...(await client.lrange(key, 0, -1)).entries()],
    zset: async (key) => pairsOf(await client.zrange(key, 0, -1, 'WITHSCORES')),
    string: async (key) => [['value', await client.get(key)]],
  };
  const keys = [];
  for (const key of await keysOf(admin, world)) {
    keys.push([key.slice(`{shardless:${world}}:`.length), await readers[await client.type(key)](key)]);
  }
  return comparable(keys);
}

function keysInMemory({ hashes, lists, sortedSets, strings }) {
  return comparable([
    ...[...hashes, ...lists].map(([key, items]) => [key, [...items.entries()]]),
    ...[...sortedSets].map(([key, scores]) => [key, [...scores].map(([member, score]) => [member, `${score}`])]),
    ...[...strings].map(([key, value]) => [key, [['value', value]]]),
  ]);
}

/** The test sets the world's clock in Redis by hand, so that is left out. */
function comparable(keys) {
  const fields = keys.flatMap(([key, pairs]) => pairs.map(([name, value]) => [`${key} ${name}`, meaningOf(value)]));
  return Object.fromEntries(fields.filter(([name]) => !/^world (birthMs|worldMs)$|^traces:/.test(name)));
}

test.each(SEEDS)(
  'both stores give the same answers, and keep the same keys, for the calls of seed %i',
  async (seed) => {
    const world = uniqueWorld();
    const worldKey = `{shardless:${world}}:world`;
    const real = await openRedisStore({ url: redis.url, world, logger: silentLogger });
    const admin = await connectTo(redis.url);
    onTestFinished(async () => {
      await deleteWorld(admin, world);
      await Promise.all([real.close(), admin.close()]);
    });
    let wallMs = 0;
    const model = await MemoryStore.open(() => wallMs);
    await Promise.all([model.writeSchema(SCHEMA, null), real.writeSchema(SCHEMA, null)]);

    const random = seededRandom(seed);
    const nextCall = caller(random);

    for (let step = 0; step < STEPS; step++) {
      // Round steps land exactly on the ends of leases. Even seeds move to times that give 16-digit ids.
      const steps = [0, 0, 0, 1, 100, 100, 500, random() < 0.3 ? 1000 : 0];
      const passedMs = step === 0 && seed % 2 === 0 ? 2e12 : steps[Math.floor(random() * steps.length)];
      wallMs += passedMs;
      // With its birth in the future, the world's time in Redis is exactly the stored one, however long the test takes.
      await admin.client.multi().hset(worldKey, 'birthMs', 9e12).hincrby(worldKey, 'worldMs', passedMs).exec();
      const call = nextCall(model.keys);
      // Leaving reads the stored time, which in the model only another call moves.
      if (call[0] === 'leave') await Promise.all([model.reserveIds(1), real.reserveIds(1)]);
      const expected = await play(model, call);
      expect(await play(real, call), `step ${step}: ${JSON.stringify(call)}`).toEqual(expected);
    }
    expect(keysInMemory(model.keys)).toEqual(await keysInRedis(admin, world));
  },
);
