import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { silentLogger } from '../../lib/runtime/logger.ts';
import { MemoryStore } from '../../lib/store/memory-store.ts';
import { openRedisStore } from '../../lib/store/redis-store.ts';
import { LIMITS } from '../../lib/store/store.ts';
import { readDeadLetters } from '../../services/host/dead-letters.ts';
import { startOwnRedis, startRedis, uniqueWorld } from '../support/redis.ts';
import { waitFor } from '../support/wait.ts';
import { beatOf, commitOf, connectTo, deleteWorld, keysOf, own, SCHEMA } from './fixtures.ts';

const HOUR_MS = 3_600_000;
const BIG_ID = Number.MAX_SAFE_INTEGER;

let shared;
beforeAll(async () => void (shared = await startRedis()));
afterAll(() => shared?.stop());

async function inMemory() {
  let wallMs = 1_700_000_000_000;
  const store = new MemoryStore(() => wallMs);
  let saved;
  return {
    store,
    shiftClock: async (ms) => void (wallMs += ms),
    ageKeys: async (ms) => void (wallMs += ms),
    isUntouched: async () => store.dump().birthMs === null,
    save: async () => void (saved = store.dump()),
    restartFromSave: async () => store.restart(saved),
  };
}

async function inRedis({ restarts = false } = {}) {
  const redis = restarts ? await startOwnRedis() : shared;
  const world = uniqueWorld();
  const store = await openRedisStore({ url: redis.url, world, logger: silentLogger });
  const admin = await connectTo(redis.url);
  onTestFinished(async () => {
    if (!restarts) await deleteWorld(admin, world);
    await Promise.all([store.close(), admin.close()]);
    if (restarts) await redis.stop();
  });
  return {
    store,
    shiftClock: (ms) => admin.client.hincrby(`{shardless:${world}}:world`, 'birthMs', -ms),
    async ageKeys(ms) {
      for (const key of await keysOf(admin, world, 'key:*')) {
        await admin.client.pexpire(key, (await admin.client.pttl(key)) - ms);
      }
    },
    isUntouched: async () => (await keysOf(admin, world)).length === 0,
    save: () => admin.client.save(),
    async restartFromSave() {
      await redis.restart();
      await waitFor(() => store.look(), 'the store to reconnect');
    },
  };
}

const many = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const message = (to, n, more = {}) => ({ kind: 'message', to, body: `{"n":${n}}`, ...more });
const loginOf = (player, more = {}) => ({ player, newId: 7, newRegion: 0, details: '{"gateway":"g"}', ...more });
const outputs = (count) => many(count, (i) => ({ log: 'output:x', entry: `${i}` }));
const consumeOf = (more = {}) => ({ log: 'output:x', group: 'g', consumer: 'c1', leaseMs: 60_000, mark: 1, ...more });
const dead = async (store, log = 'dead') => (await store.readLog(log, 0)).entries.map((entry) => JSON.parse(entry));
const ids = (state) => state.members.map((member) => member.id);

describe.each([
  ['memory', inMemory],
  ['Redis', inRedis],
])('%s store', (_, open) => {
  /** Lets more than a lease pass, in steps too short for a grace period, while only `id` beats. */
  async function outlast({ store, shiftClock }, id) {
    for (let passedMs = 0; passedMs <= LIMITS.leaseMs; passedMs += 100) {
      await shiftClock(100);
      await store.beat(beatOf(id));
    }
  }

  describe('schema', () => {
    test('an onlooker creates no world', async () => {
      const { store, isUntouched } = await open();
      expect(await store.readSchema()).toBeNull();
      expect(await store.look()).toEqual({
        ...{ worldMs: 0, schemaHash: null, members: [], regions: [] },
        ...{ plan: null, deadLetters: 0, droppedOutputs: 0 },
      });
      expect(await store.readLog('dead', 0)).toMatchObject({ start: 0, entries: [] });
      await store.leave('nobody');
      expect(await isUntouched()).toBe(true);
    });

    test('is replaced only by its hash and with no zone alive, and regions then lose their owners', async () => {
      const { store } = await open();
      const region = await own(store);
      const next = { hash: 'h2', text: 'ünï 🙂' };
      expect(await store.readSchema()).toEqual(SCHEMA);
      expect(await store.writeSchema(next, null)).toBe('conflict');
      expect(await store.writeSchema(next, 'h1')).toBe('in-use');
      await store.leave('a');
      await store.beat(beatOf('g', { member: { id: 'g', role: 'gateway', details: '' } }));
      expect(await store.writeSchema(next, 'h1')).toBe('written');
      expect(await store.readSchema()).toEqual(next);
      expect(await store.look()).toMatchObject({ schemaHash: 'h2', regions: [{ region: 0, zoneId: null }] });
      expect(await region.commit()).toBe('stale');
    });
  });

  describe('members', () => {
    test('are listed as they joined; a zone of another schema is left out, with its plan', async () => {
      const { store, shiftClock } = await open();
      await store.writeSchema(SCHEMA, null);
      await store.beat(beatOf('z', { plan: 'p1' }));
      await shiftClock(5);
      const gateway = { id: 'g', role: 'gateway', details: '{"at":"é"}' };
      await store.beat({ member: gateway, schemaHash: 'other', worldMs: 0 });
      await store.beat(beatOf('stranger', { schemaHash: 'other', plan: 'p2' }));
      const zone = { id: 'z', role: 'zone', details: 'new' };
      expect(await store.beat(beatOf('z', { member: zone }))).toMatchObject({ members: [zone, gateway], plan: 'p1' });
      expect((await store.beat(beatOf('z', { plan: '' }))).plan).toBe('');
      await store.leave('z');
      expect(ids(await store.look())).toEqual(['g']);
    });

    test('a silent zone loses its lease, then its region, and its old epoch is refused', async () => {
      const world = await open();
      const { store } = world;
      const region = await own(store);
      expect(await store.claim(1, 'b')).toBeNull();
      await store.beat(beatOf('b'));
      expect(await store.claim(0, 'b')).toBeNull();
      await outlast(world, 'b');
      expect(ids(await store.look())).toEqual(['b']);
      const { epoch } = await store.claim(0, 'b');
      expect(epoch).toBeGreaterThan(region.epoch);
      expect((await store.look()).regions).toEqual([{ region: 0, zoneId: 'b', epoch }]);
      expect(await region.commit()).toBe('stale');
      expect(await region.read()).toBe('stale');
    });

    test.each([10_000, HOUR_MS])('after %i ms in which nobody was heard, owners get one lease of grace', async (ms) => {
      const world = await open();
      const { store } = world;
      const region = await own(store);
      await world.shiftClock(ms);
      expect(ids(await store.look())).toEqual([]);
      const state = await store.beat(beatOf('b'));
      expect(state.worldMs).toBeGreaterThanOrEqual(ms);
      expect(ids(state)).toEqual(['a', 'b']);
      expect(await store.claim(0, 'b')).toBeNull();
      expect(await region.commit()).toEqual({ inboxEnd: 0 });
      await outlast(world, 'b');
      expect(await store.claim(0, 'b')).not.toBeNull();
    });

    test('time neither goes back nor stands still when the clock jumps back, and a beat mends it', async () => {
      const { store, shiftClock } = await open();
      await own(store);
      await shiftClock(5000);
      const { worldMs } = await store.beat(beatOf('a'));
      await shiftClock(-HOUR_MS);
      expect((await store.look()).worldMs).toBe(worldMs);
      expect(await store.beat(beatOf('b'))).toMatchObject({ worldMs, members: [{ id: 'a' }, { id: 'b' }] });
      await shiftClock(300);
      expect((await store.look()).worldMs).toBeGreaterThanOrEqual(worldMs + 300);
      expect((await store.beat(beatOf('a', { worldMs: 900_000.7 }))).worldMs).toBe(900_000);
    });

    test('ids follow the clock, and are exact beyond 14 digits', async () => {
      const { store } = await open();
      await store.beat(beatOf('a', { worldMs: 2e12 }));
      const first = await store.reserveIds(1e12 + 1);
      expect(first).toBeGreaterThanOrEqual(2e12 * LIMITS.idsPerMs);
      expect(await store.reserveIds(3)).toBe(first + 1e12 + 1);
      expect(await store.reserveIds(3)).toBe(first + 1e12 + 4);
    });
  });

  describe('commits', () => {
    test('the next claim loads the rows by id, the schema version and the inbox cursor', async () => {
      const { store } = await open();
      const region = await own(store);
      expect(region).toMatchObject({ schemaVersion: null, rows: [], inboxCursor: 0 });
      const saved = [BIG_ID, 9, BIG_ID - 1, 10].map((id) => ({ id, row: `row ${id} 🙂` }));
      const posts = [message(BIG_ID, 1), message(9, 2)];
      expect(await region.commit({ spawned: saved.map(({ id }) => id), saved, posts })).toEqual({ inboxEnd: 2 });
      await region.commit({ despawned: [BIG_ID - 1], schemaVersion: 3, inboxCursor: 1 });
      expect(await region.read(0)).toBe('stale');
      expect(await region.read(1)).toEqual(['L{"n":2}']);
      expect(await region.read(5)).toEqual([]);
      const rows = [saved[1].row, saved[3].row, saved[0].row];
      expect(await store.claim(0, 'a')).toMatchObject({ schemaVersion: 3, inboxCursor: 1, rows });
    });

    test('a repeat does nothing; one out of order or from another zone is refused', async () => {
      const { store } = await open();
      const region = await own(store);
      const commit = (sequence, more = {}) => region.commit({ sequence, posts: [message(1, sequence)], ...more });
      expect(await commit(1, { spawned: [1] })).toEqual({ inboxEnd: 1 });
      expect(await commit(1, { spawned: [1] })).toEqual({ inboxEnd: 1 });
      expect(await commit(3)).toBe('stale');
      expect(await commit(2, { zoneId: 'b' })).toBe('stale');
      expect(await commit(2)).toEqual({ inboxEnd: 2 });
      expect(await commit(1)).toBe('stale');
      expect(await store.commit(commitOf({ region: 5 }))).toBe('stale');
      expect(await region.read()).toEqual(['L{"n":1}', 'L{"n":2}']);
    });

    test.each(['b', null])('one that names %s as the next owner is the last, but can be repeated', async (next) => {
      const { store } = await open();
      const region = await own(store);
      await store.beat(beatOf('b'));
      await region.commit({ nextOwner: next });
      expect((await store.look()).regions).toEqual([{ region: 0, zoneId: next, epoch: region.epoch }]);
      expect(await region.commit({ sequence: 1, nextOwner: next })).toEqual({ inboxEnd: 0 });
      expect(await region.commit({ sequence: 2 })).toBe('stale');
      expect(await store.claim(0, 'b')).not.toBeNull();
    });

    test('after a restart that lost writes, whoever acted on them is refused, and no epoch, id or session repeats', async () => {
      const { store, save, restartFromSave, shiftClock } = await open({ restarts: true });
      const [writer, reader, bystander] = [await own(store), await own(store, 2), await own(store, 3)];
      await writer.commit({ spawned: [1], saved: [{ id: 1, row: 'kept' }], appends: outputs(1) });
      await reader.commit({ spawned: [2] });
      await store.consume(consumeOf({ mark: 1 }));
      await save();
      await writer.commit({ saved: [{ id: 1, row: 'lost' }], posts: [message(2, 1)], appends: outputs(1) });
      expect(await reader.read(0, { mark: 1 })).toEqual(['L{"n":1}']);
      expect((await store.consume(consumeOf({ mark: 2 }))).entries).toHaveLength(2);
      const claimer = await own(store, 1);
      const lost = [claimer.epoch, await store.reserveIds(1), (await store.login(loginOf('p'))).session];
      await restartFromSave();
      await shiftClock(10);

      // Other entries take the places of those that were lost.
      expect(await bystander.commit({ posts: [message(2, 2)], appends: outputs(1) })).toEqual({ inboxEnd: 0 });
      expect([await writer.commit(), await claimer.commit()]).toEqual(['stale', 'stale']);
      expect(await reader.read(1, { mark: 2, lastMark: 1 })).toBe('stale');
      expect(await reader.commit({ inboxCursor: 1, lastMark: 1 })).toBe('stale');
      expect(await store.consume(consumeOf({ mark: 3, done: { mark: 2, cursor: 2 } }))).toMatchObject({ start: 0 });
      expect((await own(store, 0)).rows).toEqual(['kept']);
      expect(await (await own(store, 2)).read()).toEqual(['L{"n":2}']);
      const fresh = [(await own(store, 1)).epoch, await store.reserveIds(1), (await store.login(loginOf('p'))).session];
      fresh.forEach((value, i) => expect(value).toBeGreaterThan(lost[i]));
    });

    test('one commit holds 10,000 entities and as many posts, departures and despawns', async () => {
      const { store } = await open();
      const [region, neighbour] = [await own(store, 0), await own(store, 1)];
      const saved = many(10_001, (i) => ({ id: i + 1, row: `{"id":${i + 1}}` }));
      const spawned = saved.map(({ id }) => id);
      const posts = spawned.map((id) => message(id, id));
      expect(await region.commit({ spawned, saved, posts })).toEqual({ inboxEnd: 10_001 });
      expect(await region.read(1)).toEqual(many(LIMITS.readEntries, (i) => `L{"n":${i + 2}}`));
      const reloaded = await own(store, 0);
      expect(reloaded.rows).toEqual(saved.map(({ row }) => row));
      await reloaded.commit({ departures: saved.map((row) => ({ ...row, region: 1 })) });
      expect(await neighbour.commit({ saved })).toEqual({ inboxEnd: 10_001 });
      await neighbour.commit({ despawned: spawned });
      expect([(await own(store, 0)).rows, (await own(store, 1)).rows]).toEqual([[], []]);
    });
  });

  describe('routing', () => {
    test('a message follows a target that moved, and seenIn counts only for an unknown one', async () => {
      const { store } = await open();
      const [region, neighbour] = [await own(store, 0), await own(store, 1)];
      await region.commit({ spawned: [1], saved: [{ id: 1, row: '{}' }] });
      const posts = [message(1, 1, { seenIn: 0 }), message(2, 2, { seenIn: 0 })];
      await region.commit({ departures: [{ id: 1, row: '{"x":1}', region: 1 }], posts });
      expect(await neighbour.read()).toEqual(['E{"x":1}', 'L{"n":1}']);
      expect(await region.read()).toEqual(['L{"n":2}']);
    });

    test('what cannot be delivered is returned, and what cannot be returned is a dead letter', async () => {
      const { store } = await open();
      const region = await own(store);
      const posts = [
        message(2, 1, { sender: 1 }),
        message({ player: 'unknown' }, 2, { sender: 1 }),
        message(2, 3, { sender: 3 }),
        { kind: 'message', to: null, body: '{}' },
        { kind: 'session', to: 2, body: '{"n":5}' },
      ];
      await region.commit({ spawned: [1], posts });
      expect(await region.read()).toEqual(['L{"returned":"missing","n":1}', 'L{"returned":"missing","n":2}']);
      expect(await dead(store)).toEqual([
        { number: 1, time: expect.any(Number), returned: 'missing', n: 3 },
        { number: 2, time: expect.any(Number), returned: 'missing' },
      ]);
      expect((await store.look()).deadLetters).toBe(2);
    });

    test('a full inbox returns messages, but takes returns, entities and sessions', async () => {
      const { store } = await open();
      const region = await own(store);
      const posts = many(LIMITS.inboxEntries + 1, (i) => message(1, i, { sender: 1 }));
      await region.commit({ spawned: [1], posts });
      await region.commit({
        departures: [{ id: 2, row: '{}', region: 0 }],
        posts: [{ kind: 'session', to: 1, body: '{}' }],
      });
      const last = LIMITS.inboxEntries - 1;
      expect(await region.read(last)).toEqual([`L{"n":${last}}`, `L{"returned":"full","n":${last + 1}}`, 'E{}', 'S{}']);
    });

    test('a full mailbox returns messages and leaves a key unused, but takes what has no way back', async () => {
      const { store } = await open();
      const region = await own(store);
      const to = { player: 'p' };
      await store.login(loginOf('p'));
      const posts = many(LIMITS.mailboxEntries + 1, (i) => message(to, i, { sender: 1 }));
      posts.push({ kind: 'return', to, body: '{"back":1}' }, message(to, -1));
      await region.commit({ spawned: [1], logouts: [{ id: 7, row: '{}', region: 1, player: 'p' }], posts });
      expect(await region.read(1)).toEqual([`L{"returned":"full","n":${LIMITS.mailboxEntries}}`]);
      expect([await store.post(message(to, -2), 'k'), await store.post(message(7, -2), 'k')]).toEqual(['full', 'full']);
      expect(await store.post(message(to, -3))).toBe('posted');
      expect(await dead(store)).toMatchObject([{ returned: 'full', n: -3 }]);

      await store.login(loginOf('p'));
      expect([await store.post(message(to, -2), 'k'), await store.post(message(to, -2), 'k')]).toEqual([
        'posted',
        'repeat',
      ]);
      const entries = await (await own(store, 1)).read(LIMITS.mailboxEntries + 1);
      expect(entries.filter((entry) => entry[0] === 'L')).toEqual(['L{"back":1}', 'L{"n":-1}', 'L{"n":-2}']);
    });

    test('a full inbox leaves a key unused', async () => {
      const { store } = await open();
      const region = await own(store);
      await region.commit({ spawned: [1], posts: many(LIMITS.inboxEntries, (i) => message(1, i)) });
      expect(await store.post(message(1, -1), 'k')).toBe('full');
      await region.commit({ inboxCursor: 1 });
      expect(await store.post(message(1, -1), 'k')).toBe('posted');
    });

    test('an idempotency key holds until it expires', async () => {
      const { store, ageKeys } = await open();
      const post = (key) => store.post(message(null, 1), key);
      expect([await post('k'), await post('k'), await post(), await post()]).toEqual(
        'posted repeat posted posted'.split(' '),
      );
      await ageKeys(LIMITS.keyMs - 60_000);
      expect(await post('k')).toBe('repeat');
      await ageKeys(60_000);
      expect(await post('k')).toBe('posted');
      expect((await store.look()).deadLetters).toBe(4);
    });
  });

  describe('players', () => {
    test('a first login creates the avatar; a later session or connection replaces an earlier', async () => {
      const { store } = await open();
      const region = await own(store);
      expect(await store.hasPlayer('p')).toBe(false);
      const first = await store.login(loginOf('p', { newId: BIG_ID }));
      expect([await store.hasPlayer('p'), await store.hasPlayer('q')]).toEqual([true, false]);
      const { session } = first;
      expect(first).toEqual({ id: BIG_ID, session, connection: session });
      expect(await store.login(loginOf('p', { session, connection: session }))).toEqual(first);
      const resumed = await store.login(loginOf('p', { session }));
      expect(resumed).toMatchObject({ id: BIG_ID, session });
      expect(await store.login(loginOf('p', { session, connection: session }))).toBe('replaced');
      const second = await store.login(loginOf('p'));
      expect(second.session).toBeGreaterThan(resumed.connection);
      expect(await store.login(loginOf('p', { session }))).toBe('replaced');
      expect(await region.read()).toEqual(
        [first, first, resumed, second].map((to, i) => `S${JSON.stringify({ ...to, create: i === 0, gateway: 'g' })}`),
      );
    });

    test('a login wakes an avatar that was put away, once, with its mail', async () => {
      const { store } = await open();
      const [region, home] = [await own(store, 0), await own(store, 1)];
      await store.login(loginOf('p'));
      await region.commit({ saved: [{ id: 7, row: '{}' }] });
      const logouts = [{ id: 7, row: '{"gold": 5}', region: 1, player: 'p' }];
      await region.commit({ logouts, posts: [message(7, 1), message({ player: 'p' }, 2, { sender: 9 })] });
      expect(await home.read()).toEqual([]);
      await store.login(loginOf('p', { newId: 8 }));
      await store.login(loginOf('p', { newId: 9 }));
      const session = expect.stringMatching(/^S\{"id":7,.*"create":false/);
      expect(await home.read()).toEqual(['E{"gold": 5}', 'L{"n":1}', 'L{"n":2}', session, session]);
      expect((await own(store, 0)).rows).toEqual([]);
    });

    test('a refused player is forgotten', async () => {
      const { store } = await open();
      const region = await own(store);
      await store.login(loginOf('p'));
      await region.commit({ refused: [{ id: 7, player: 'p' }], posts: [message(7, 1)] });
      expect((await store.look()).deadLetters).toBe(1);
      expect(await store.login(loginOf('p', { newId: 8 }))).toMatchObject({ id: 8 });
    });

    test('players and keys may be any string', async () => {
      const { store } = await open();
      const region = await own(store);
      const names = [
        '',
        '0',
        'null',
        '"',
        'a b,]',
        '{x}:*',
        '\0\n%s',
        'é',
        'e\u0301',
        '🙂',
        '\ud800',
        '\udc00',
        '\ufffd',
      ];
      for (const [i, name] of names.entries()) {
        expect(await store.post(message({ player: name }, i), name)).toBe('posted');
      }
      for (const [i, name] of names.entries()) {
        expect(await store.post(message({ player: name }, i), name)).toBe('repeat');
        expect(await store.login(loginOf(name, { newId: i + 1 }))).toMatchObject({ id: i + 1 });
        expect(await region.read(2 * i + 1)).toEqual([`L{"n":${i}}`]);
      }
    });
  });

  describe('logs', () => {
    test('a dead letter is pushed out only by others of its name', async () => {
      const { store } = await open();
      const region = await own(store);
      const bury = (name, count) =>
        region.commit({ appends: many(count, () => ({ log: 'dead', entry: JSON.stringify({ name }) })) });
      await bury('épée', 2);
      for (let i = 0; i < 3; i++) await bury('noise', LIMITS.deadLetters);
      const letters = await readDeadLetters(store);
      expect(letters.slice(0, 3)).toMatchObject([
        { number: 1, name: 'épée' },
        { number: 2, name: 'épée' },
        { number: LIMITS.deadLetters + 3, name: 'noise' },
      ]);
      expect(letters[0].time).toBeGreaterThanOrEqual(1_700_000_000_000);
      expect([letters.length, (await store.look()).deadLetters]).toEqual([20_002, 30_002]);
    });

    test.each([
      ['broadcasts', LIMITS.broadcasts, 0],
      ['output:x', LIMITS.outputs, 2],
    ])('%s keeps its last %i entries', async (log, limit, droppedOutputs) => {
      const { store } = await open();
      const region = await own(store);
      for (let first = 0; first < limit; first += 10_000) {
        await region.commit({ appends: many(10_000, (i) => ({ log, entry: `${first + i}` })) });
      }
      await region.commit({ appends: many(2, () => ({ log, entry: 'last' })) });
      const entries = many(LIMITS.readEntries, (i) => `${i + 2}`);
      expect(await store.readLog(log, 0)).toMatchObject({ start: 2, entries });
      expect(await store.readLog(log, limit + 1)).toMatchObject({ start: limit + 1, entries: ['last'] });
      expect(await store.readLog(log, null)).toMatchObject({ start: limit + 2, entries: [] });
      expect(await store.readLog(log, limit * 2)).toMatchObject({ start: limit + 2, entries: [] });
      expect(await store.look()).toMatchObject({ droppedOutputs, deadLetters: 0 });
      if (droppedOutputs === 0) return;
      // An entry that every group has had is no loss.
      await store.consume(consumeOf());
      await store.consume(consumeOf({ done: { mark: 1, cursor: 3 } }));
      await region.commit({ appends: outputs(2) });
      expect((await store.look()).droppedOutputs).toBe(3);
    });

    test('one consumer holds a group, until it gives it up or its lease ends', async () => {
      const { store, shiftClock } = await open();
      await (await own(store)).commit({ appends: outputs(3) });
      const { entries } = await store.consume(consumeOf());
      const done = (cursor) => ({ done: { mark: 1, cursor } });
      expect(entries).toEqual(['0', '1', '2']);
      expect(await store.consume(consumeOf({ consumer: 'c2', ...done(3) }))).toBe('held');
      expect(await store.consume(consumeOf(done(2)))).toEqual({ start: 2, entries: ['2'] });
      expect(await store.consume(consumeOf({ ...done(1), leaseMs: 0 }))).toMatchObject({ start: 2 });
      expect(await store.consume(consumeOf({ consumer: 'c2', ...done(3) }))).toMatchObject({ start: 2 });
      expect(await store.consume(consumeOf())).toBe('held');
      await shiftClock(60_000);
      expect(await store.consume(consumeOf())).toMatchObject({ start: 2 });
    });

    test('outputs that every group has consumed go, but for the last few', async () => {
      const { store } = await open();
      const count = LIMITS.consumedOutputs + 50;
      await (await own(store)).commit({ appends: outputs(count) });
      for (const group of ['slow', 'g']) await store.consume(consumeOf({ group }));
      await store.consume(consumeOf({ done: { mark: 1, cursor: count } }));
      expect((await store.readLog('output:x', 0)).start).toBe(0);
      await store.consume(consumeOf({ group: 'slow', done: { mark: 1, cursor: count - 10 } }));
      expect(await store.consume(consumeOf({ group: 'new' }))).toMatchObject({ start: 40 });
    });
  });

  test('bells ring for what changed, until cancelled', async () => {
    const { store } = await open();
    const region = await own(store);
    const rung = new Set();
    const cancels = ['cluster', 'inbox:1', 'log:output:x'].map((bell) => store.listen(bell, () => rung.add(bell)));

    // Bells arrive in order, so one that nothing else rings shows that the earlier ones are in.
    let serial = 100;
    const bellsOf = async (action) => {
      const flush = async () => {
        let heard = false;
        const seenIn = serial++;
        store.listen(`inbox:${seenIn}`, () => (heard = true));
        await waitFor(async () => (await store.post(message(0, 0, { seenIn }))) && heard, 'a later bell');
      };
      await flush();
      rung.clear();
      await action();
      await flush();
      return [...rung].sort();
    };
    expect(await bellsOf(() => store.beat(beatOf('a')))).toEqual([]);
    expect(await bellsOf(() => store.beat(beatOf('b')))).toEqual(['cluster']);
    expect(await bellsOf(() => store.beat(beatOf('a', { plan: 'p' })))).toEqual(['cluster']);
    expect(await bellsOf(() => store.beat(beatOf('a', { plan: 'p' })))).toEqual([]);
    expect(await bellsOf(() => store.leave('b'))).toEqual(['cluster']);
    expect(await bellsOf(() => store.claim(1, 'a'))).toEqual(['cluster']);
    const everything = { departures: [{ id: 1, row: '{}', region: 1 }], appends: outputs(1), nextOwner: null };
    expect(await bellsOf(() => region.commit(everything))).toEqual(['cluster', 'inbox:1', 'log:output:x']);
    cancels.forEach((cancel) => cancel());
    expect(await bellsOf(() => store.beat(beatOf('c')))).toEqual([]);
  });
});
