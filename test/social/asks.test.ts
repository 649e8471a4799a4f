import { expect, test } from 'vitest';
import { guild, town } from './town.ts';

const keep = (self, _, { gold }) => ({ value: (self.gold += gold) });
const refuse = (_, ctx) => ctx.reject('no');

async function asking(options) {
  const all = await town(options);
  const ann = await all.world.connect({ player: 'ann' });
  /** A rule that pays 10 with an ask. */
  const pays = (to, rule, how) => (self, ctx) => ((self.gold -= 10), ctx.ask(to, 'query', all.does(rule, 10), how));
  return { ...all, ann, pays, ask: (...parameters) => all.as(ann, pays(...parameters), 'query') };
}

test("the target's reply is the result, after the messages that it sent the asker, two ticks later", async () => {
  const { world, ann, ask, as, does, guildIn } = await asking();
  const timed = async (work) => -world.tick + (await work().then(() => world.tick));
  const tips = (self, ctx, payload) => (
    ctx.send(
      ctx.from,
      'run',
      does((self) => void (self.hp = 7)),
    ),
    keep(self, ctx, payload)
  );
  expect([await ask(guildIn(1), tips), ann.self.hp, ann.self.gold]).toEqual([{ value: 10 }, 7, 90]);
  expect((await timed(() => ask(guildIn(1), keep))) - (await timed(() => as(ann, () => {})))).toBe(2);
});

test.each([
  ['no', () => guild('a'), refuse],
  ['', () => guild('a'), (_, ctx) => ctx.reject('')],
  ['failed', () => guild('a'), () => ({ value: 'text' })],
  ['missing', () => null, keep],
  ['missing', () => 12345, keep],
  ['missing', () => ({ player: 'nobody' }), keep],
  ['unhandled', (world) => world.spawn('rock', { x: 300, y: 9 }), keep],
])('an ask that comes back as %s is refunded before the command fails', async (reason, target, rule) => {
  const { world, ann, ask } = await asking({ failOnRuleError: false });
  const to = target(world);
  await world.step();
  await expect(ask(to, rule)).rejects.toMatchObject({ code: 'returned', reason });
  expect([ann.self.gold, await world.deadLetters()]).toEqual([100, []]);
});

test('an ask must be the return value of a command or a handler, and a reply must fit', async () => {
  const { world, ann, as, ask, does } = await asking({ failOnRuleError: false });
  const asks = (ctx) => ctx.ask(guild('a'), 'query', does(keep, 1));
  await expect(as(ann, (_, ctx) => void asks(ctx))).rejects.toMatchObject({ code: 'failed' });
  await expect(as(ann, (_, ctx) => (asks(ctx), asks(ctx)))).rejects.toMatchObject({ code: 'failed' });
  expect(await as(ann, (_, ctx) => asks(ctx))).toBeUndefined();
  expect(world.get(guild('a')).gold).toBe(1);
  await expect(ask(guild('a'), () => ({ value: 1001 }))).rejects.toMatchObject({
    code: 'unknown',
    reason: expect.stringMatching(/does not fit/),
  });
});

test('in a chain only the hop that failed returns, and a forwarder may be gone when the answer comes', async () => {
  const { world, ann, ask, does, returned } = await asking();
  const forwards =
    (rule, also) =>
    (self, ctx, { gold }) => (also?.(ctx), ctx.ask({ kind: 'vault', key: 'v' }, 'query', does(rule, gold)));
  expect(await ask(guild('a'), forwards(keep))).toEqual({ value: 10 });
  await expect(ask(guild('a'), forwards(refuse))).rejects.toMatchObject({ code: 'returned', reason: 'no' });
  expect([ann.self.gold, world.get(guild('a')).gold, returned.length]).toEqual([80, 10, 1]);

  const chest = () => world.spawn('chest', { x: 300, y: 9 });
  const despawn = (ctx) => ctx.despawn();
  const [first, second] = [chest(), chest()];
  await world.step(2);
  expect(await ask(first, forwards(keep, despawn))).toEqual({ value: 20 });
  await expect(ask(second, forwards(refuse, despawn))).rejects.toMatchObject({ code: 'returned', reason: 'no' });
  expect(await world.deadLetters()).toMatchObject([{ from: second, reason: 'no' }]);
});

test('two players ask each other at once, and a chain without end is cut', async () => {
  const { world, ann, ask, pays, does, metric } = await asking();
  const bob = await world.connect({ player: 'bob' });
  const results = [
    ann.command('query', does(pays({ player: 'bob' }, keep))),
    bob.command('query', does(pays(ann.self.id, keep))),
  ];
  expect(await world.until(Promise.all(results))).toEqual([{ value: 100 }, { value: 100 }]);
  let hops = 0;
  const onward = (_, ctx) => ctx.ask(guild(`${++hops % 2}`), 'query', does(onward));
  await expect(ask(guild('a'), onward)).rejects.toMatchObject({
    code: 'returned',
    reason: 'a chain of asks has at most 16 hops',
  });
  expect([hops, await metric('zone_overflows_total', { queue: 'hops' })]).toEqual([16, 1]);
});

test('pending asks hold up no command, up to their own limit', async () => {
  const { world, ann, as, does, zoneOf, guildIn, metric, stored } = await asking();
  const asks = () =>
    ann.command(
      'query',
      does((_, ctx) => ctx.ask(guildIn(1), 'query', does(keep, 1))),
    );
  zoneOf(1).kill();
  const results = [];
  for (let round = 0; round < 8; round++, await as(ann, () => {})) results.push(...Array.from({ length: 32 }, asks));
  await expect(world.until(asks())).rejects.toMatchObject({
    code: 'rejected',
    reason: '256 asks are waiting for their answers',
  });
  expect(await metric('zone_overflows_total', { queue: 'asks' })).toBe(1);
  expect((await world.until(Promise.all(results))).map(({ value }) => value)).toEqual(results.map((_, i) => i + 1));
  expect(await world.until(asks())).toEqual({ value: 257 });
  expect(JSON.parse(stored('rows:0').get(`${ann.self.id}:session`)).asks).toHaveLength(1);
});

const UPSETS = {
  'crosses a border': ({ world, ann }) => world.set(ann.self.id, { x: 350 }),
  'loses its zone': ({ zoneOf }) => zoneOf(0).kill(),
  "loses the target's zone": ({ zoneOf }) => zoneOf(1).kill(),
  'loses its gateway': ({ world }) => world.gateways[0].kill(),
  'has its zone stopped': ({ zoneOf }) => void zoneOf(0).stop(),
};

test.each(Object.keys(UPSETS).flatMap((name) => [1, 2, 3, 4].map((ticks) => [name, ticks])))(
  'an asker that %s after %i ticks gets one answer to each, and the total holds',
  async (name, ticks) => {
    const all = await asking();
    const { world, ann, pays, does, guildIn } = all;
    const results = [keep, refuse].map((rule) =>
      ann.command('query', does(pays(guildIn(1), rule))).catch(({ code }) => code),
    );
    await world.step(ticks);
    UPSETS[name](all);
    expect(await world.until(Promise.all(results))).toEqual([{ value: 10 }, 'returned']);
    await world.step(80);
    expect([ann.self.gold, world.get(guildIn(1)).gold]).toEqual([90, 10]);
  },
);

test('an asker who logs out is refunded at the next login', async () => {
  const { world, ann, pays, does, zoneOf, guildIn, logOut } = await asking({ graceSeconds: 0 });
  zoneOf(1).kill();
  const result = ann.command('query', does(pays(guildIn(1), refuse))).catch(({ code }) => code);
  await world.step(3);
  await logOut(ann);
  await world.step(80);
  const again = await world.connect({ player: 'ann' });
  await world.step(3);
  expect([await result, again.self.gold, await world.deadLetters()]).toEqual(['unknown', 100, []]);
});

test('an ask that Redis loses is answered as unknown', async () => {
  const { world, ann, as, pays, does, guildIn, zoneOf } = await asking();
  await world.step(30);
  const kept = world.cluster.store.dump();
  zoneOf(1).pause();
  const result = ann.command('query', does(pays(guildIn(1), keep))).catch(({ code }) => code);
  await as(ann, () => {});
  world.cluster.store.restart(kept);
  zoneOf(1).resume();
  expect([await world.until(result), ann.self.gold]).toEqual(['unknown', 100]);
});
