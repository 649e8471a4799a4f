import { expect, test } from 'vitest';
import { LIMITS, STORE_FORMAT } from '../../lib/store/store.ts';
import { readDeadLetters } from '../../services/host/back-end/dead-letters.ts';
import {
  beatOf,
  BIG_ID,
  claim,
  commitOf,
  consumeOf,
  DEAD_LETTER,
  loginOf,
  many,
  message,
  opened,
  own,
  SCHEMA,
} from './fixtures.ts';
import { describeStores } from './stores.ts';

const NOW = 500_000;
const [ENTITY, AVATAR] = [BIG_ID - 1, BIG_ID - 2];
const OLD_LETTER = '{"returned":"missing","name":"old","payload":{}}';

/** A world as the release of format 1 (commit 8a6749a) wrote it, with one zone, which has just been heard. */
const formatOneKeys = (wallMs) => [
  ['HSET', 'world', 'format', 1, 'run', 'f00d', 'birthMs', wallMs - NOW, 'worldMs', NOW, 'heardMs', NOW],
  ['HSET', 'world', 'schemaHash', '"h1"', 'schemaText', SCHEMA.text, 'plan', '"old plan"', 'nextId', 5e15],
  ['HSET', 'members', '"old"', '[1000,"zone","at old"]'],
  ['ZADD', 'leases', NOW + LIMITS.leaseMs, '"old"'],
  ['HSET', 'regions', 0, '[1000,17,3,"old"]', 1, '[900000,null,null,null]'],
  ['HSET', 'rows:0', ENTITY, `{"id":${ENTITY}}`],
  ['HSET', 'directory', ENTITY, 0, AVATAR, '"p"'],
  ['HSET', 'players', '"p"', `[${AVATAR},2000,3000]`],
  ['HSET', 'avatars', '"p"', `1 {"id":${AVATAR}}`],
  ['RPUSH', 'mailbox:"p"', 'L{"n":1}'],
  ['RPUSH', 'inbox:0', 'L{"returned":"full","n":2}', 'S{"id":1,"create":true}'],
  ['RPUSH', 'log:dead', OLD_LETTER],
  ['RPUSH', 'log:output:x', 'a', 'b', 'c'],
  ['HSET', 'groups:output:x', '"g"', '[11,0,"gone"]', '"held"', `[10,${NOW + 600_000},"old consumer"]`],
  ['HSET', 'starts', 'inbox:0', 40, 'log:dead', 4, 'log:output:x', 10],
  ['SET', 'key:"used"', '', 'PX', LIMITS.keyMs],
];

describeStores((open) => {
  async function formatOne({ zoneLeft = false } = {}) {
    const world = await open();
    for (const command of formatOneKeys(await world.wallClockMs())) await world.write(...command);
    if (zoneLeft) {
      await world.write('HDEL', 'members', '"old"');
      await world.write('ZREM', 'leases', '"old"');
    }
    return world;
  }

  /** Asks as a waiting zone does, for longer than a lease. */
  async function lastAnswer({ store, shiftClock }, meanwhile = () => {}) {
    let answer = 'in-use';
    for (let passedMs = 0; answer === 'in-use' && passedMs < 2 * LIMITS.leaseMs; passedMs += 250) {
      await shiftClock(250);
      await meanwhile();
      answer = await store.upgrade();
    }
    return answer;
  }

  test('a new world and a running one are current, and a later format is left alone', async () => {
    const { store, write } = await open();
    expect(await store.upgrade()).toBe('current');
    const region = await own(store);
    expect([await store.upgrade(), await region.commit()]).toEqual(['current', { inboxEnd: 0 }]);
    await write('HSET', 'world', 'format', STORE_FORMAT + 1);
    await expect(store.upgrade()).rejects.toThrow('later release');
  });

  test('an upgrade waits until the lease of the last earlier member has run out', async () => {
    const world = await formatOne();
    const { store, write } = world;
    const renew = async () => write('ZADD', 'leases', (await store.look()).worldMs + LIMITS.leaseMs, '"old"');
    expect(await lastAnswer(world, renew)).toBe('in-use');
    expect(await store.look()).toMatchObject({
      ...{ format: 1, plan: 'old plan', members: [{ id: 'old', role: 'zone', details: 'at old' }] },
      regions: [{ zoneId: 'old' }, { zoneId: null }],
    });
    expect([await lastAnswer(world), await store.upgrade()]).toEqual(['upgraded', 'current']);
    expect(await store.look()).toMatchObject({
      ...{ format: STORE_FORMAT, schemaHash: 'h1', plan: null, members: [] },
      regions: [{ zoneId: null }, { zoneId: null }],
    });
  });

  test('after a silence, earlier members get one lease of grace', async () => {
    const world = await formatOne();
    await world.shiftClock(60_000);
    expect([await world.store.upgrade(), await lastAnswer(world)]).toEqual(['in-use', 'upgraded']);
  });

  test('until the upgrade, no zone or gateway joins or acts', async () => {
    const { store } = await formatOne({ zoneLeft: true });
    const known = await store.beat(beatOf('a', { plan: 'new plan' }));
    expect(known).toMatchObject({ format: 1, members: [], plan: null, intact: false });
    for (const act of [
      () => store.writeSchema(SCHEMA, 'h1'),
      () => claim(store, 0, 'a'),
      () => store.commit(commitOf({ zoneId: 'old', epoch: 1000, sequence: 18 })),
      () => store.readInbox({ region: 0, epoch: 1000, cursor: 40, mark: 1, lastMark: 0 }),
      () => store.login(loginOf('p')),
    ]) {
      await expect(act()).rejects.toThrow('earlier release');
    }
    expect(await store.upgrade()).toBe('upgraded');
    expect(await store.beat(beatOf('a', { known }))).toMatchObject({ plan: null, regions: [{ zoneId: null }, {}] });
  });

  test('an upgraded world has its records, inboxes, players, mail, ids and keys', async () => {
    const { store } = await formatOne({ zoneLeft: true });
    await store.upgrade();

    expect(await store.commit(commitOf({ zoneId: 'old', epoch: 1000, sequence: 18 }))).toBe('stale');
    const [region, home] = [await own(store, 0), await own(store, 1)];
    expect(region).toMatchObject({ schemaVersion: 3, inboxCursor: 40, records: { [ENTITY]: `{"id":${ENTITY}}` } });
    expect(home).toMatchObject({ schemaVersion: null, epoch: 900_001 });
    await region.commit({ posts: [message(ENTITY, 3)] });
    expect(opened(await region.read(40))).toEqual([
      { letter: { returned: 'full', n: 2 } },
      { session: { id: 1, create: true } },
      { letter: { n: 3 } },
    ]);

    expect(await store.login(loginOf('p', { session: 1999 }))).toBe('replaced');
    expect(await store.login(loginOf('p', { session: 2000 }))).toMatchObject({ id: AVATAR, session: 2000 });
    expect(opened(await home.read())).toMatchObject([
      { entity: { id: AVATAR } },
      { letter: { n: 1 } },
      { session: { id: AVATAR, create: false } },
    ]);
    expect([await store.reserveIds(1), await store.post(DEAD_LETTER, 'used')]).toEqual([5e15, 'repeat']);
  });

  test('a back end works on a world of format 1, and writes what that release reads', async () => {
    const { store } = await formatOne({ zoneLeft: true });
    expect([await store.readSchema(), await store.hasPlayer('p')]).toEqual([SCHEMA, true]);
    expect(await store.post(message(ENTITY, 3), 'used')).toBe('repeat');
    for (const post of [message(ENTITY, 3), message({ player: 'p' }, 4), DEAD_LETTER]) {
      expect(await store.post(post)).toBe('posted');
    }
    expect(await store.readLog('dead', 0)).toEqual({ start: 4, entries: [OLD_LETTER, DEAD_LETTER.body] });
    expect(await store.consume(consumeOf({ group: 'held' }))).toBe('held');
    expect(await store.consume(consumeOf())).toEqual({ start: 11, entries: ['b', 'c'] });
    expect(await store.consume(consumeOf({ done: { mark: 1, cursor: 12 } }))).toEqual({ start: 12, entries: ['c'] });
    expect(await store.look()).toMatchObject({ format: 1, deadLetters: 6 });

    await store.upgrade();
    await store.login(loginOf('p'));
    expect(await (await own(store, 0)).read(42)).toEqual(['L{"n":3}']);
    expect((await (await own(store, 1)).read(1)).slice(0, 2)).toEqual(['L{"n":1}', 'L{"n":4}']);
  });

  test('dead letters of format 1 keep their numbers and contents when they are pushed out', async () => {
    const { store, write } = await formatOne({ zoneLeft: true });
    await write('RPUSH', 'log:dead', `{"id":${ENTITY},"letter":"A"}`);
    await store.upgrade();
    const before = await readDeadLetters(store);
    expect(before).toMatchObject([
      { number: 5, time: null, name: 'old' },
      { number: 6, time: null, payload: { id: ENTITY, letter: 'A' } },
    ]);
    await (await own(store)).commit({ appends: many(LIMITS.deadLetters, () => ({ log: 'dead', entry: '{}' })) });
    expect(await store.deadNames()).toEqual(['', 'old']);
    expect((await readDeadLetters(store)).slice(0, 2)).toEqual(before);
  });
});
