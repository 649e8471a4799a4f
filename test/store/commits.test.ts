import { expect, test } from 'vitest';
import { LIMITS } from '../../lib/store/store.ts';
import { beatOf, BIG_ID, claim, commitOf, consumeOf, loginOf, many, message, outputs, own } from './fixtures.ts';
import { describeStores } from './stores.ts';

describeStores((open) => {
  test('the next claim loads the records, the schema version and the inbox cursor', async () => {
    const { store } = await open();
    const region = await own(store);
    expect([region.schemaVersion, region.records, region.inboxCursor]).toEqual([null, {}, 0]);
    const spawned = [BIG_ID, 9, BIG_ID - 1, 10];
    const saved = spawned.flatMap((id) => [`${id}`, `row ${id} 🙂`]);
    const posts = [message(BIG_ID, 1), message(9, 2)];
    expect(await region.commit({ spawned, saved, posts })).toEqual({ inboxEnd: 2 });
    await region.commit({ despawned: [BIG_ID - 1], deleted: [`${BIG_ID - 1}`], schemaVersion: 3, inboxCursor: 1 });
    expect(await region.read(0)).toBe('stale');
    expect(await region.read(1)).toEqual(['L{"n":2}']);
    expect(await region.read(5)).toEqual([]);
    expect(await claim(store, 0, 'a')).toEqual({
      ...{ epoch: expect.any(Number), schemaVersion: 3, inboxCursor: 1 },
      records: { 9: 'row 9 🙂', 10: 'row 10 🙂', [BIG_ID]: `row ${BIG_ID} 🙂` },
    });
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
    expect(await claim(store, 0, 'b')).toHaveProperty('epoch');
  });

  test('after a restart that lost writes, whoever acted on them is refused, and no epoch, id or session repeats', async () => {
    const { store, save, restartFromSave, shiftClock } = await open({ restarts: true });
    const [writer, reader, bystander] = [await own(store), await own(store, 2), await own(store, 3)];
    await writer.commit({ spawned: [1], saved: ['1', 'kept'], appends: outputs(1) });
    await reader.commit({ spawned: [2] });
    await store.consume(consumeOf({ mark: 1 }));
    await save();
    await writer.commit({ saved: ['1', 'lost'], posts: [message(2, 1)], appends: outputs(1) });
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
    expect((await own(store, 0)).records).toEqual({ 1: 'kept' });
    expect(await (await own(store, 2)).read()).toEqual(['L{"n":2}']);
    const fresh = [(await own(store, 1)).epoch, await store.reserveIds(1), (await store.login(loginOf('p'))).session];
    fresh.forEach((value, i) => expect(value).toBeGreaterThan(lost[i]));
  });

  test('one commit holds 10,000 records and as many posts, departures and despawns', async () => {
    const { store } = await open();
    const [region, neighbour] = [await own(store, 0), await own(store, 1)];
    const spawned = many(10_001, (i) => i + 1);
    const records = Object.fromEntries(spawned.map((id) => [id, `{"id":${id}}`]));
    const [saved, deleted] = [Object.entries(records).flat(), Object.keys(records)];
    const posts = spawned.map((id) => message(id, id));
    expect(await region.commit({ spawned, saved, posts })).toEqual({ inboxEnd: 10_001 });
    expect(await region.read(1)).toEqual(many(LIMITS.readEntries, (i) => `L{"n":${i + 2}}`));
    const reloaded = await own(store, 0);
    expect(reloaded.records).toEqual(records);
    await reloaded.commit({ deleted, departures: spawned.map((id) => ({ id, row: records[id], region: 1 })) });
    expect(await neighbour.commit({ saved })).toEqual({ inboxEnd: 10_001 });
    await neighbour.commit({ deleted, despawned: spawned });
    expect([(await own(store, 0)).records, (await own(store, 1)).records]).toEqual([{}, {}]);
    expect(await store.post(message(10_001, 0))).toBe('missing');
  });
});
