import { describe, expect, test } from 'vitest';
import { PAIRS } from './rig/builds.ts';
import { command, eventually } from './rig/party.ts';
import { buildChest, cartsSeenBy, consume, inView, storeWorld } from './rig/stored-world.ts';
import { World } from './rig/world.ts';

describe.concurrent.each(PAIRS)('a world stored by $version', ({ release, today }) => {
  test.for(['SIGTERM', 'SIGKILL'] as const)('opens whole after %s', async (signal, context) => {
    const world = await World.create(context);
    const stored = await storeWorld(world, release, signal);
    const zone = await world.zone(today);
    const gateway = await world.gateway(today);
    const backEnd = await world.backEnd(today);
    const logIn = (name: string) =>
      world.connect(today, gateway.url, { ...stored.logins[name], params: { name: 'new', x: 100, y: 100 } });
    const [ann, bob, cat] = await Promise.all(['ann', 'bob', 'cat'].map(logIn));
    const timer = `timer, when due, in ${zone.pid}`;

    expect(bob.tick, "the world's clock").toBeGreaterThan(stored.tick);
    for (const [client, name, { id, x, y, player }] of [
      [ann, 'Ann', stored.ann],
      [bob, 'Bob', stored.bob],
    ]) {
      const place = { x: expect.closeTo(x, 1), y: expect.closeTo(y, 1) };
      expect(client.player).toBe(player);
      expect(client.self, `${name}'s avatar`).toMatchObject({ id, name, ...place });
      expect(await command(client, 'write', { text: '' })).toEqual({ before: `${name}'s diary` });
    }

    const credit = (amount: number) =>
      backEnd.send({ player: bob.player }, 'credit', { amount }, { key: `order "${amount}"` });
    const sent = [await credit(1), await credit(4), await credit(20), await credit(30)];
    expect(sent, 'idempotency keys').toEqual([false, false, false, true]);

    await eventually(() => {
      expect(
        ann.self.notes.filter((note) => note !== timer),
        "a sleeping avatar's mailbox",
      ).toEqual(['first', 'second']);
      expect(cat.self.notes, 'the mailbox of a player never seen').toEqual(['welcome']);
      expect([ann.self.gold, bob.self.gold], 'gold, with what was on its way').toEqual([1100, 960]);
      expect(ann.self.notes.toSorted(), "a sleeping avatar's timer").toEqual(['first', 'second', timer]);
      expect(bob.self.notes, "a waking avatar's timer").toEqual([timer]);
    });

    const receipts = await consume(backEnd, 'new', 'receipt', 6);
    expect(receipts.slice(0, 4), 'outputs and their ids').toEqual(stored.receipts);
    expect(receipts.map(({ payload }) => payload.amount)).toEqual([1, 2, 3, 4, 20, 30]);
    expect(new Set(receipts.map(({ id }) => id)).size).toBe(6);
    expect(await consume(backEnd, 'halfway', 'receipt', 4), 'a group that was behind').toEqual(receipts.slice(2));
    expect(await consume(backEnd, 'up to date', 'receipt', 2), 'a group that was not').toEqual(receipts.slice(4));

    const chests = [
      ...stored.chests.map((chest, i) => ({ ...chest, notes: ['built', ...(i === 0 ? [timer] : []), 'unread'] })),
      ...stored.lastChests.map((chest) => ({ ...chest, notes: ['built'] })),
    ].sort((a, b) => a.id - b.id);
    await eventually(() => {
      expect(inView(bob, 'chest').map(({ id }) => id)).toEqual(chests.map(({ id }) => id));
      expect(cartsSeenBy(bob), 'entities that were crossing borders').toEqual(stored.carts);
    });
    const reports = new Map();
    backEnd.consume('audit', 'report', (report) =>
      reports.set(report.id, { ...report, notes: report.notes.toSorted() }),
    );
    await eventually(async () => {
      for (const { id } of chests) await backEnd.send(id, 'report', {});
      expect(
        chests.map(({ id }) => reports.get(id)),
        'every field of each entity, its timer and its inbox',
      ).toEqual(chests);
    });

    expect(await backEnd.deadLetters(), 'dead letters').toMatchObject(stored.deadLetters);
    await backEnd.send({ player: bob.player }, 'note', { text: '' });
    await eventually(async () =>
      expect((await backEnd.deadLetters()).map(({ number }) => number)).toEqual([1, 2, 3, 4]),
    );

    const oldIds = [stored.ann, stored.bob, ...stored.carts, ...chests].map(({ id }) => id);
    expect(oldIds, 'ids are never reused').not.toContain(cat.self.id);
    expect(oldIds, 'ids are never reused').not.toContain((await buildChest(bob, { x: 100, y: 100 })).id);
  });
});
