import { describe, expect, test } from 'vitest';
import { LIMITS } from '../../lib/store/store.ts';
import { BIG_ID, dead, DEAD_LETTER, loginOf, many, message, opened, own } from './fixtures.ts';
import { describeStores } from './stores.ts';

describeStores((open) => {
  describe('routing', () => {
    test('a message follows a target that moved, and seenIn counts only for an unknown one', async () => {
      const { store } = await open();
      const [region, neighbour] = [await own(store, 0), await own(store, 1)];
      await region.commit({ spawned: [1], saved: ['1', '{}'] });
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
      expect(opened(await region.read())).toEqual([1, 2].map((n) => ({ letter: { returned: 'missing', n } })));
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
      expect(opened(await region.read(last))).toEqual([
        { letter: { n: last } },
        { letter: { returned: 'full', n: last + 1 } },
        { entity: {} },
        { session: {} },
      ]);
    });

    test('a full mailbox returns messages and leaves a key unused, but takes what has no way back', async () => {
      const { store } = await open();
      const region = await own(store);
      const to = { player: 'p' };
      await store.login(loginOf('p'));
      const posts = many(LIMITS.mailboxEntries + 1, (i) => message(to, i, { sender: 1 }));
      posts.push({ kind: 'return', to, body: '{"back":1}' }, message(to, -1));
      await region.commit({ spawned: [1], logouts: [{ id: 7, row: '{}', region: 1, player: 'p' }], posts });
      expect(opened(await region.read(1))).toEqual([{ letter: { returned: 'full', n: LIMITS.mailboxEntries } }]);
      expect([await store.post(message(to, -2), 'k'), await store.post(message(7, -2), 'k')]).toEqual(['full', 'full']);
      expect(await store.post(message(to, -3))).toBe('full');
      expect(await dead(store)).toEqual([]);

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

    test('a post to nobody leaves its key for the return, which is a dead letter once', async () => {
      const { store } = await open();
      expect([await store.post(message(5, 1), 'k'), await store.post(message(null, 1))]).toEqual([
        'missing',
        'missing',
      ]);
      const back = { kind: 'return', to: null, body: '{"returned":"missing","n":1}' };
      expect([await store.post(back, 'k'), await store.post(back, 'k')]).toEqual(['posted', 'repeat']);
      expect(await dead(store)).toEqual([{ number: 1, time: expect.any(Number), returned: 'missing', n: 1 }]);
    });

    test('ids of 16 digits stay apart as targets, senders and avatars', async () => {
      const { store } = await open();
      const [region, neighbour] = [await own(store, 0), await own(store, 1)];
      const [sender, traveller, avatar, nobody] = many(4, (i) => BIG_ID - i);
      const admission = await store.login(loginOf('p', { newId: avatar }));
      const body = `{"from":${sender},"text":"a/b \\" é 🙂 \\ud800"}`;
      await region.commit({
        ...{ spawned: [sender], inboxCursor: 1, departures: [{ id: traveller, row: '{}', region: 1 }] },
        logouts: [{ id: avatar, row: `{"id":${avatar}}`, region: 1, player: 'p' }],
        posts: [
          message(traveller, 1),
          message({ player: 'p' }, 2),
          message(nobody, 0, { sender, body }),
          message(nobody, 0, { body }),
        ],
      });
      await store.login(loginOf('p', admission));
      expect(opened(await neighbour.read())).toEqual([
        ...[{ entity: {} }, { letter: { n: 1 } }, { entity: { id: avatar } }, { letter: { n: 2 } }],
        { session: { ...admission, id: avatar, create: false, gateway: 'g' } },
      ]);
      const returned = { ...JSON.parse(body), returned: 'missing' };
      expect(opened(await region.read(1))).toEqual([{ letter: returned }]);
      expect(await dead(store)).toMatchObject([returned]);
    });

    test('an idempotency key holds until it expires', async () => {
      const { store, ageKeys } = await open();
      const post = (key) => store.post(DEAD_LETTER, key);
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
      expect(opened(await region.read())).toEqual(
        [first, first, resumed, second].map((to, i) => ({ session: { ...to, create: i === 0, gateway: 'g' } })),
      );
    });

    test('a login wakes an avatar that was put away, once, with its mail', async () => {
      const { store } = await open();
      const [region, home] = [await own(store, 0), await own(store, 1)];
      await store.login(loginOf('p'));
      await region.commit({ saved: ['7', '{}'] });
      const logouts = [{ id: 7, row: '{"gold": 5}', region: 1, player: 'p' }];
      await region.commit({
        deleted: ['7'],
        logouts,
        posts: [message(7, 1), message({ player: 'p' }, 2, { sender: 9 })],
      });
      expect(await home.read()).toEqual([]);
      await store.login(loginOf('p', { newId: 8 }));
      await store.login(loginOf('p', { newId: 9 }));
      const session = { session: { id: 7, create: false } };
      expect(opened(await home.read())).toMatchObject([
        { entity: { gold: 5 } },
        { letter: { n: 1 } },
        { letter: { n: 2 } },
        session,
        session,
      ]);
      expect((await own(store, 0)).records).toEqual({});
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
});
