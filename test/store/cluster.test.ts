import { describe, expect, test } from 'vitest';
import { LIMITS, STORE_FORMAT } from '../../lib/store/store.ts';
import { waitFor } from '../support/wait.ts';
import { beatOf, claim, loginOf, message, outputs, own, readerOf, SCHEMA } from './fixtures.ts';
import { describeStores, outlast } from './stores.ts';

const HOUR_MS = 3_600_000;

const ids = (state) => state.members.map((member) => member.id);

describeStores((open) => {
  describe('schema', () => {
    test('an onlooker creates no world', async () => {
      const { store, isUntouched } = await open();
      expect(await store.readSchema()).toBeNull();
      expect(await store.look()).toEqual({
        ...{ format: STORE_FORMAT, revision: '0', worldMs: 0, schemaHash: null, members: [], regions: [] },
        ...{ plan: null, areas: null, change: 0, deadLetters: 0, droppedOutputs: 0, era: 0, birthMs: 0, patch: null },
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
      expect(await claim(store, 1, 'b')).toBe('refused');
      await store.beat(beatOf('b'));
      expect(await claim(store, 0, 'b')).toBe('refused');
      await outlast(world, ['b']);
      expect(ids(await store.look())).toEqual(['b']);
      const { epoch } = await claim(store, 0, 'b');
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
      expect(await claim(store, 0, 'b')).toBe('refused');
      expect(await region.commit()).toEqual({ inboxEnd: 0 });
      await outlast(world, ['b']);
      expect(await claim(store, 0, 'b')).toHaveProperty('epoch');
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

  describe('beats', () => {
    const auditOf = (mark, lastMark, ...regions) => ({ audit: { mark, lastMark, regions } });
    const standing = (region, { epoch }, sequence = 0, lastMark = 0) => ({ region, epoch, sequence, lastMark });

    test('tell a zone the end of each inbox that is not empty', async () => {
      const { store } = await open();
      const region = await own(store);
      const unread = async () => Object.fromEntries((await store.beat(beatOf('a'))).unread);
      expect(await unread()).toEqual({});
      await region.commit({ spawned: [1], posts: [message(1, 1), message(1, 2)] });
      await store.login(loginOf('p', { newRegion: 10 }));
      expect(await unread()).toEqual({ 0: 2, 10: 1 });
      await region.commit({ inboxCursor: 1 });
      expect(await unread()).toEqual({ 0: 2, 10: 1 });
      await region.commit({ inboxCursor: 2, posts: [message(1, 3)] });
      expect(await unread()).toEqual({ 0: 3, 10: 1 });
      await region.commit({ inboxCursor: 3 });
      expect(await unread()).toEqual({ 10: 1 });
      expect((await store.beat(beatOf('g', { member: { id: 'g', role: 'gateway', details: '' } }))).unread.size).toBe(
        0,
      );
    });

    test('bring the placement only when an owner or the plan has changed', async () => {
      const { store } = await open();
      const region = await own(store);
      let known = await store.beat(beatOf('a', { plan: 'p1' }));
      const isSentAfter = async (action) => {
        await action();
        const before = known;
        known = await store.beat(beatOf('g', { known, member: { id: 'g', role: 'gateway', details: '' } }));
        const { revision, regions, plan } = await store.look();
        expect(known).toMatchObject({ revision, regions, plan });
        return known.regions !== before.regions || known.plan !== before.plan;
      };
      expect(await isSentAfter(() => region.commit({ saved: ['1', 'x'] }))).toBe(false);
      expect(await isSentAfter(() => store.beat(beatOf('a', { plan: 'p1' })))).toBe(false);
      expect(await isSentAfter(() => store.beat(beatOf('a', { plan: 'p2' })))).toBe(true);
      expect(await isSentAfter(() => claim(store, 1, 'a'))).toBe(true);
      expect(await isSentAfter(() => region.commit({ nextOwner: null }))).toBe(true);
      expect(await isSentAfter(() => store.leave('a'))).toBe(false);
      expect(await isSentAfter(() => store.writeSchema(SCHEMA, SCHEMA.hash))).toBe(true);
    });

    test('a revision that was lost does not come back for another placement', async () => {
      const { store, save, restartFromSave, shiftClock } = await open({ restarts: true });
      await own(store);
      await save();
      const known = await store.beat(beatOf('a', { plan: 'lost' }));
      await restartFromSave();
      await shiftClock(10);
      expect((await store.beat(beatOf('a', { plan: 'kept', known }))).plan).toBe('kept');
    });

    test('an audit names the regions whose claim, commit or read was lost', async () => {
      const { store, save, restartFromSave } = await open({ restarts: true });
      const [idle, writer, reader] = [await own(store, 0), await own(store, 1), await own(store, 2)];
      await reader.commit({ spawned: [2], posts: [message(2, 1)] });
      const audit = async (...list) => {
        const { ended, intact } = await store.beat(beatOf('a', auditOf(...list)));
        return { ended, intact };
      };
      expect(await audit(1, 0, standing(0, idle))).toEqual({ ended: [], intact: true });
      await save();
      await writer.commit();
      await reader.read(0, { mark: 1 });
      const all = [
        standing(0, idle),
        standing(1, writer, 1),
        standing(2, reader, 1, 1),
        standing(3, await own(store, 3)),
      ];
      expect(await audit(2, 1, ...all)).toEqual({ ended: [], intact: true });
      await restartFromSave();

      // The answer stays the same for a zone that missed it.
      for (const mark of [3, 4]) expect(await audit(mark, 2)).toEqual({ ended: [], intact: false });
      expect(await audit(5, 0, ...all)).toEqual({ ended: [1, 2, 3], intact: true });
      expect(await audit(6, 5)).toEqual({ ended: [], intact: true });
    });

    test('a commit that is stored but not yet confirmed passes an audit', async () => {
      const { store } = await open();
      const region = await own(store);
      await region.commit();
      expect((await store.beat(beatOf('a', auditOf(1, 0, standing(0, region, 0))))).ended).toEqual([]);
    });

    test('a zone that was taken for dead audits everything', async () => {
      const world = await open();
      const { store } = world;
      const region = await own(store);
      await store.beat(beatOf('a', auditOf(1, 0, standing(0, region))));
      await outlast(world, ['b']);
      await claim(store, 0, 'b');
      expect((await store.beat(beatOf('a', auditOf(2, 1)))).intact).toBe(false);
      expect((await store.beat(beatOf('a', auditOf(3, 0, standing(0, region))))).ended).toEqual([0]);
    });

    test('so does one whose region was claimed before any beat had found its lease run out', async () => {
      const { store, write } = await open();
      const region = await own(store);
      await store.beat(beatOf('a', auditOf(1, 0, standing(0, region))));
      await store.beat(beatOf('b'));
      await write('ZADD', 'leases', 0, 'a');
      expect(await claim(store, 0, 'b')).toHaveProperty('epoch');
      expect((await store.beat(beatOf('a', auditOf(2, 1)))).intact).toBe(false);
    });

    test('a handover costs neither zone a full audit', async () => {
      const { store } = await open();
      const region = await own(store);
      for (const id of ['a', 'b']) await store.beat(beatOf(id, auditOf(1, 0)));
      await region.commit({ nextOwner: 'b' });
      await claim(store, 0, 'b');
      for (const id of ['a', 'b']) expect((await store.beat(beatOf(id, auditOf(2, 1)))).intact).toBe(true);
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
    expect(await bellsOf(() => store.beat(beatOf('a', { urgent: true })))).toEqual(['cluster']);
    expect(await bellsOf(() => readerOf(store, { zoneId: 'b' }).catchUp())).toEqual([]);
    expect(await bellsOf(() => store.leave('b'))).toEqual(['cluster']);
    expect(await bellsOf(() => claim(store, 1, 'a'))).toEqual(['cluster']);
    const everything = { departures: [{ id: 1, row: '{}', region: 1 }], appends: outputs(1), nextOwner: null };
    expect(await bellsOf(() => region.commit(everything))).toEqual(['cluster', 'inbox:1', 'log:output:x']);
    cancels.forEach((cancel) => cancel());
    expect(await bellsOf(() => store.beat(beatOf('c')))).toEqual([]);
  });
});
