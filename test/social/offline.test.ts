import { expect, test } from 'vitest';
import { guild, town } from './town.ts';

const BOB = { player: 'bob' };
const keep = (self, _, { gold }) => ({ value: (self.gold += gold) });

async function withBobAway(before = () => {}) {
  const all = await town({ graceSeconds: 0 });
  const [ann, bob] = [await all.world.connect({ player: 'ann' }), await all.world.connect(BOB)];
  await all.as(bob, (self, ctx) => before(self, ctx, all.does));
  await all.logOut(bob);
  const logIn = async () => {
    const client = await all.world.connect(BOB);
    await all.world.step(5);
    return client;
  };
  return { ...all, ann, bobId: bob.self.id, logIn };
}

test("'return' is an ask's default, 'wait' a send's, and 'wake' runs on the stored avatar", async () => {
  const { world, ann, as, does, bobId, logIn, returned } = await withBobAway();
  const ask = (to, gold, how) => as(ann, (_, ctx) => ctx.ask(to, 'query', does(keep, gold), how), 'query');
  await expect(ask(BOB, 0)).rejects.toMatchObject({ code: 'returned', reason: 'offline' });
  await as(ann, (_, ctx) => ctx.send(BOB, 'run', does(keep, 1)));
  await as(ann, (_, ctx) => ctx.send(bobId, 'run', does(keep), { offline: 'return' }));
  expect(await ask(BOB, 10, { offline: 'wake' })).toEqual({ value: 110 });
  expect(await ask(bobId, 10, { offline: 'wake' })).toEqual({ value: 120 });
  const waits = ann.command(
    'query',
    does((_, ctx) => ctx.ask(BOB, 'query', does(keep, 5), { offline: 'wait' })),
  );
  await world.step(10);
  expect((await logIn()).self.gold).toBe(126);
  expect([await waits, returned.map(({ reason }) => reason)]).toEqual([{ value: 126 }, ['offline', 'offline']]);
});

test('a woken avatar is seen by nobody, sees nobody, keeps its timers waiting, and is woken again by a return', async () => {
  let timerRan = false;
  const all = await withBobAway((self, ctx, does) =>
    ctx.send(
      self.id,
      'run',
      does(() => void (timerRan = true)),
      { afterTicks: 30 },
    ),
  );
  const { world, ann, at, does, bobId, logIn, returned, asleep } = all;
  const [entered, saw] = [[], []];
  ann.on('enter', ({ id }) => entered.push(id));
  await world.step(40);
  const rule = (self, ctx) => {
    saw.push(self.id, ctx.player.id, ctx.nearby(40), ctx.get(ann.self.id));
    ctx.watch(ann.self.id);
    ctx.kick('boo');
    for (const to of ['self', 'nearby', 'watchers']) ctx.emit('said', { n: 1 }, { to });
    ctx.send(
      guild('a'),
      'run',
      does((_, ctx) => ctx.reject('no'), 3),
    );
    self.x = 350;
  };
  await at(BOB, rule, { offline: 'wake' });
  await world.until(() => returned.length > 0);
  await asleep();
  expect([saw, entered, timerRan]).toEqual([[bobId, 'bob', [], undefined], [ann.self.id], false]);
  const bob = await logIn();
  expect([bob.self.gold, Math.round(bob.self.x), timerRan, [...bob.watched]]).toEqual([103, 350, true, []]);
});

test('offline is judged when a timer is due', async () => {
  const { world, ann, as, does, logIn, logOut, returned } = await withBobAway();
  const ran = [];
  const sendAll = (afterTicks) =>
    as(ann, (_, ctx) => {
      const due = ctx.tick + afterTicks;
      for (const offline of ['return', 'wake'])
        ctx.send(
          BOB,
          'run',
          does((_, { tick }) => void ran.push(`${offline} ${tick - due}`)),
          { afterTicks, offline },
        );
    });
  await sendAll(150);
  await world.step(10);
  const bob = await logIn();
  await world.step(150);
  expect([ran.splice(0), returned]).toEqual([['return 0', 'wake 0'], []]);
  await sendAll(150);
  await logOut(bob);
  await world.step(160);
  expect([ran, returned]).toEqual([['wake 0'], [{ to: BOB, reason: 'offline' }]]);
});

test.each([0, 1, 2, 3])('wakes that race a login, %i ticks ahead, find one avatar, and lose no write', async (lead) => {
  const { world, does, logIn, stored } = await withBobAway();
  let login;
  for (let i = 0; i < 12; i++) {
    void world.send(BOB, 'run', does(keep, 1), { offline: 'wake' });
    if (i === lead) login = logIn();
    await world.step();
  }
  const bob = await login;
  await world.step(10);
  expect([bob.self.gold, stored('avatars').size, await world.deadLetters()]).toEqual([112, 0, []]);
});

test("a forwarder who has logged out does not hold up the asker, and the back end's 'return' is a dead letter", async () => {
  const { world, ann, as, does } = await withBobAway();
  const forwards = (_, ctx) => ctx.ask(guild('a'), 'query', does(keep, 4));
  expect(await as(ann, (_, ctx) => ctx.ask(BOB, 'query', does(forwards), { offline: 'wake' }), 'query')).toEqual({
    value: 4,
  });
  await world.send(BOB, 'stray', {}, { offline: 'return' });
  expect(await world.deadLetters()).toMatchObject([{ to: BOB, reason: 'offline' }]);
  await expect(world.send(BOB, 'stray', {}, { offline: 'later' })).rejects.toThrow(/'wait', 'return' or 'wake'/);
});
