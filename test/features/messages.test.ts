import { describe, expect, test } from 'vitest';
import { numbers, range, stage } from './stage.ts';

describe.each([
  ['in one region', 60],
  ['in another zone', 350],
])('to a target %s', (_, x) => {
  test('messages arrive once, in order, with their sender, and never in the tick that sent them', async () => {
    const { world, npc, as, got } = await stage();
    const [from, to] = [npc(50), npc(x)];
    await world.step(3);
    const sentAt = [];
    for (const first of [0, 10, 20]) {
      await as(from, (self, ctx) =>
        range(first, 10).forEach((n) => sentAt.push(ctx.tick) && ctx.send(to, 'note', { n })),
      );
    }
    await world.step(40);
    expect(got).toMatchObject(range(0, 30).map((n) => ({ id: to, from, n })));
    expect(got.filter(({ n, tick }) => tick <= sentAt[n])).toEqual([]);
  });

  test('a message to { player } finds the avatar', async () => {
    const { world, npc, as, got } = await stage();
    const ann = await world.connect({ player: 'ann', params: { x } });
    await as(npc(50), (self, ctx) => ctx.send({ player: 'ann' }, 'note', { n: 1 }));
    await world.step(10);
    expect(got).toMatchObject([{ id: ann.self.id, n: 1 }]);
  });

  test('what cannot be delivered comes back once, with its reason', async () => {
    const { world, npc, as, back } = await stage({ failOnRuleError: false });
    const [id, to, rock, gone] = [npc(50), npc(x), npc(x, 'rock'), npc(x)];
    await as(gone, (self, ctx) => ctx.despawn());
    const cases = [
      [null, 'note', 'missing'],
      [gone, 'note', 'missing'],
      [{ player: 'stranger' }, 'note', 'missing'],
      [rock, 'note', 'unhandled'],
      [to, 'crash', 'failed'],
      [to, 'refuse', 'no thanks'],
    ];
    await as(id, (self, ctx) => cases.forEach(([target, name], n) => ctx.send(target, name, { n })));
    await world.step(40);
    expect(back.sort((a, b) => a.n - b.n)).toEqual(cases.map(([to, , reason], n) => ({ id, n, to, reason })));
    expect(await world.deadLetters()).toEqual([]);
  });

  test('what cannot come back either is a dead letter', async () => {
    const { world, npc, as } = await stage();
    const [from, mayfly, to] = [npc(50), npc(50), npc(x)];
    await as(from, (self, ctx) => ctx.send(to, 'stray', { n: 1 }));
    await world.step(10);
    await as(mayfly, (self, ctx) => {
      ctx.send(to, 'refuse', { n: 2 });
      ctx.despawn();
    });
    await world.step(10);
    await world.send(to, 'refuse', { n: 3 });
    await world.step(30);
    expect(await world.deadLetters()).toMatchObject([
      { number: 1, time: expect.any(Number), name: 'stray', payload: { n: 1 }, from, to, reason: 'unhandled' },
      { number: 2, name: 'refuse', payload: { n: 2 }, from: mayfly, to, reason: 'no thanks' },
      { number: 3, name: 'refuse', payload: { n: 3 }, from: null, to, reason: 'no thanks' },
    ]);
  });
});

test('a full mailbox returns the overflow, and the rest runs in order at login', async () => {
  const { world, npc, as, got, back, logOut } = await stage();
  await logOut(await world.connect({ player: 'ann' }));
  await as(npc(350), (self, ctx) => range(0, 1002).forEach((n) => ctx.send({ player: 'ann' }, 'note', { n })));
  await world.step(20);
  expect(got).toEqual([]);
  expect(back).toMatchObject([1000, 1001].map((n) => ({ n, reason: 'full' })));
  await world.connect({ player: 'ann' });
  await world.step(5);
  expect(numbers(got)).toEqual(range(0, 1000));
});

test("an entity's full mail returns the overflow", async () => {
  const { world, npc, as, back } = await stage();
  const [from, to] = [npc(50), npc(60)];
  await as(from, (self, ctx) => range(0, 10_001).forEach((n) => ctx.send(to, 'note', { n }, { afterTicks: 100 })));
  await world.step(5);
  expect(back).toMatchObject([{ n: 10_000, reason: 'full' }]);
});
