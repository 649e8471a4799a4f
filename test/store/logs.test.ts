import { expect, test } from 'vitest';
import { LIMITS } from '../../lib/store/store.ts';
import { readDeadLetters } from '../../services/host/back-end/dead-letters.ts';
import { consumeOf, many, outputs, own } from './fixtures.ts';
import { describeStores } from './stores.ts';

describeStores((open) => {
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

  test('a commit is whole whatever the dead letters that it pushes out hold', async () => {
    const { store } = await open();
    const region = await own(store);
    const bury = (entries) => entries.map((entry) => ({ log: 'dead', entry }));
    const odd = ['null', '5', 'true', 'not JSON', '{"name":5}'];
    await region.commit({ appends: bury([...odd, ...many(LIMITS.deadLetters - odd.length, () => '{}')]) });
    await region.commit({ appends: [...bury(odd), ...outputs(1)] });
    expect((await store.readLog('output:x', 0)).entries).toEqual(['0']);
    expect((await store.readLog('dead:', 0)).entries.map((entry) => JSON.parse(entry).letter)).toEqual(odd);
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
