import { expect, test } from 'vitest';
import { seededRandom } from '../../lib/runtime/random.ts';
import { LIMITS } from '../../lib/store/store.ts';
import { beatOf, claim, commitOf, many, message, own, readerOf, SCHEMA } from './fixtures.ts';
import { describeStores, outlast } from './stores.ts';

/** Long enough that Redis scans the hash in pages, however it is set to pack small ones. */
const textOf = (version) => `${version}`.padEnd(100, '.');
const recordsOf = (count, version = 0) => Object.fromEntries(many(count, (i) => [`k${i}`, textOf(version)]));
const savedOf = (records) => Object.entries(records).flat();

describeStores((open) => {
  /** Zone `a` runs region 0, which has `count` records, and zone `b` is about to read it. */
  async function running(count, options) {
    const world = await open(options);
    const region = await own(world.store);
    const records = recordsOf(count);
    await region.commit({ saved: savedOf(records) });
    await world.store.beat(beatOf('b'));
    return { ...world, region, records, reader: readerOf(world.store, { zoneId: 'b', count: 10 }) };
  }

  test('a region comes in pages, and the last says how many records there are', async () => {
    const { reader, records, region } = await running(200);
    const first = await reader.next();
    expect(first).toMatchObject({ caughtUp: false, size: 200, claim: null });
    expect(first.records.length / 2).toBeLessThan(50);
    expect(await reader.catchUp()).toMatchObject({ size: 200, claim: null, cursor: { scan: null } });
    expect(reader.records).toEqual(records);
    expect(await region.commit()).toEqual({ inboxEnd: 0 });
  });

  test('a reader that has caught up gets only what has changed, and then claims in one round trip', async () => {
    const { store, reader, region } = await running(200);
    await reader.catchUp();
    expect(await reader.next()).toMatchObject({ records: [], size: 200 });
    await region.commit({ saved: ['k1', 'changed', 'new', ''], deleted: ['k2'] });
    expect(await reader.next()).toMatchObject({ records: ['k1', 'changed', 'new', '', 'k2', null], size: 200 });
    await region.commit({ deleted: ['k3'], spawned: [1], posts: [message(1, 1), message(1, 2)] });
    await region.commit({ saved: ['k3', 'back'], schemaVersion: 4, inboxCursor: 1, nextOwner: 'b' });
    const { records, size, claim: claimed } = await reader.next(true);
    expect([records, size]).toEqual([['k3', 'back'], 200]);
    expect(claimed).toMatchObject({ schemaVersion: 4, inboxCursor: 1 });
    expect(claimed.epoch).toBeGreaterThan(region.epoch);
    expect(await store.commit(commitOf({ zoneId: 'b', epoch: claimed.epoch }))).toEqual({ inboxEnd: 2 });
  });

  test.each([1, 2, 3])('records change, go and come back while replies are lost, with seed %i', async (seed) => {
    const { store, reader, region, records } = await running(300);
    const random = seededRandom(seed);
    const someKeys = (most) => many(Math.floor(random() * (most + 1)), () => `k${Math.floor(random() * 400)}`);
    // The early rounds end before the scan does.
    for (let round = 1; round <= [10, 40, 120][seed - 1]; round++) {
      const [saved, deleted] = [Object.fromEntries(someKeys(4).map((key) => [key, textOf(round)])), someKeys(4)];
      await region.commit({ saved: savedOf(saved), deleted });
      Object.assign(records, saved);
      for (const key of deleted) delete records[key];
      const page = await (random() < 0.25 ? reader.send().then(() => null) : reader.next());
      if (page?.caughtUp) expect(reader.records).toEqual(records);
      await store.beat(beatOf('b'));
    }
    await region.commit({ nextOwner: 'b' });
    expect(await reader.catchUp(true)).toMatchObject({ size: Object.keys(records).length, claim: { inboxCursor: 0 } });
    expect(reader.records).toEqual(records);
  });

  test('a reader follows commits of more records than Lua can unpack', async () => {
    const { store, region } = await running(0);
    const reader = readerOf(store, { zoneId: 'b' });
    await reader.catchUp();
    const records = recordsOf(9001, 1);
    await region.commit({ saved: savedOf(records) });
    expect((await reader.catchUp()).size).toBe(9001);
    expect(reader.records).toEqual(records);
    await region.commit({ deleted: Object.keys(records) });
    expect([(await reader.catchUp()).size, reader.records]).toEqual([0, {}]);
  });

  test('a claim whose reply is lost can be made again', async () => {
    const { store, reader, region, records } = await running(200);
    await reader.next();
    await region.commit({ nextOwner: 'b' });
    const unheard = (await reader.send(true)).claim;
    const { epoch } = (await reader.catchUp(true)).claim;
    expect(reader.records).toEqual(records);
    expect(await store.commit(commitOf({ zoneId: 'b', epoch: unheard.epoch }))).toBe('stale');
    expect(await store.commit(commitOf({ zoneId: 'b', epoch }))).toEqual({ inboxEnd: 0 });
  });

  test('a reader that missed its last page is lost, and the next one has everything', async () => {
    const { store, reader, region, records } = await running(20);
    await reader.catchUp();
    await region.commit({ saved: ['last', 'word'], nextOwner: 'b' });
    await reader.send(true);
    expect(await reader.next(true)).toBe('lost');
    expect((await claim(store, 0, 'b')).records).toEqual({ ...records, last: 'word' });
  });

  test('a reader that is replaced is lost, and its claim takes nothing', async () => {
    const { store, reader, region, records } = await running(50);
    await reader.next();
    await region.commit({ saved: ['k1', 'changed'] });
    const next = readerOf(store, { zoneId: 'b', token: 'other', count: 10 });
    await next.catchUp();
    await region.commit({ nextOwner: 'b' });
    expect([await reader.next(), await reader.next(true)]).toEqual(['lost', 'lost']);
    expect((await store.look()).regions[0].epoch).toBe(region.epoch);
    expect((await next.next(true)).size).toBe(50);
    expect(next.records).toEqual({ ...records, k1: 'changed' });
  });

  test('a reader that is silent too long is lost, once it has missed a commit', async () => {
    const world = await running(5);
    const { reader, region } = world;
    await reader.catchUp();
    await outlast(world, ['a', 'b'], LIMITS.readerMs);
    expect((await reader.next()).size).toBe(5);
    await outlast(world, ['a', 'b'], LIMITS.readerMs);
    await region.commit({ saved: ['k1', 'changed'] });
    expect(await reader.next()).toBe('lost');
  });

  test('a reader that saw what the store has lost is lost, though other changes take its place', async () => {
    const { store, reader, region, save, restartFromSave } = await running(5, { restarts: true });
    await reader.catchUp();
    await save();
    await region.commit({ saved: ['k1', 'lost'] });
    await reader.catchUp();
    await restartFromSave();
    expect(await region.commit({ sequence: 2, saved: ['k2', 'other'] })).toEqual({ inboxEnd: 0 });
    await store.beat(beatOf('b'));
    expect([await reader.next(), await reader.next()]).toEqual(['lost', 'lost']);
  });

  test('a new schema ends a load', async () => {
    const { store, reader } = await running(200);
    await store.leave('a');
    await reader.next(true);
    await store.leave('b');
    await store.writeSchema(SCHEMA, SCHEMA.hash);
    await store.beat(beatOf('b'));
    expect(await reader.next()).toBe('lost');
  });

  test('it is refused to a zone that is not alive, and a claim of a live zone’s region disturbs nobody', async () => {
    const { store, reader, region } = await running(5);
    await reader.catchUp();
    expect(await readerOf(store, { zoneId: 'stranger' }).next()).toBe('refused');
    expect([await claim(store, 0, 'b'), await reader.next(true)]).toEqual(['refused', 'refused']);
    expect(await region.commit({ saved: ['k1', 'changed'] })).toEqual({ inboxEnd: 0 });
    expect((await reader.next()).records).toEqual(['k1', 'changed']);
  });

  test('from a handover until its new owner has loaded it, a region is refused to other readers', async () => {
    const { store, reader, region } = await running(200);
    const intrude = () => readerOf(store, { token: 'other' }).next();
    await region.commit({ nextOwner: 'b' });
    expect(await intrude()).toBe('refused');
    const first = await reader.next(true);
    expect([first.caughtUp, await intrude()]).toEqual([false, 'refused']);
    expect((await reader.catchUp()).claim).toEqual(first.claim);
    expect(await intrude()).toMatchObject({ claim: null });
  });

  test('a region whose new owner dies while loading goes to another', async () => {
    const world = await running(200);
    const { store, reader, region, records } = world;
    await region.commit({ nextOwner: 'b' });
    const { epoch } = (await reader.next(true)).claim;
    await outlast(world, ['a']);
    expect((await claim(store, 0, 'a')).records).toEqual(records);
    await store.beat(beatOf('b'));
    expect(await reader.next()).toBe('lost');
    expect(await store.commit(commitOf({ zoneId: 'b', epoch }))).toBe('stale');
  });
});
