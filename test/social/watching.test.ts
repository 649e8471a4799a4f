import { expect, test } from 'vitest';
import { diary, guild, stock, town, townGame } from './town.ts';

const say = (ctx, n) => ctx.emit('said', { n }, { to: 'watchers' });

/** Ann is a member of a guild in the other zone, and watches it. */
async function watching(options) {
  const all = await town(options);
  const { world, as, at, guildIn } = all;
  const ann = await world.connect({ player: 'ann' });
  const [address, lines] = [guildIn(1), diary(ann)];
  await at(address, (self) => void self.members.set(ann.self.id, true));
  await as(ann, (_, ctx) => ctx.watch(address));
  await world.until(() => ann.watched.get(address));
  return { ...all, ann, address, lines };
}

test('a watcher gets shared fields within 250 ms, and events in order, until it unwatches', async () => {
  const { world, ann, address, lines, as, at, asleep, metric } = await watching();
  expect({ ...ann.watched.get(address), members: 0, lots: 0 }).toEqual({
    ...address,
    address,
    gold: 0,
    motto: '',
    members: 0,
    lots: 0,
  });
  await world.step(200);
  world.set(address, { gold: 5, visits: 1 });
  await world.step(5);
  expect(ann.watched.get(address).gold).toBe(5);
  await at(address, (self, ctx) => ((self.gold = 6), say(ctx, 1), say(ctx, 2)));
  expect([await metric('watches'), await metric('watched_targets'), await metric('watch_checks_total')]).toEqual([
    1, 1, 1,
  ]);
  await as(ann, (_, ctx) => ctx.unwatch(address));
  await asleep();
  expect(lines).toEqual(['enter guild', 'change gold=5', 'change gold=6', 'said 1', 'said 2', 'leave unwatched']);
  expect([[...ann.watched], await metric('watch_subscriptions'), await metric('watched_targets')]).toEqual([[], 0, 0]);
});

test('nothing from the call that expels a member, or after it, reaches them, even if they are let back in that tick', async () => {
  const { world, ann, address, lines, at, does } = await watching();
  const { id } = ann.self;
  await at(address, (self, ctx) => {
    ctx.send(
      address,
      'run',
      does((_, ctx) => say(ctx, 1)),
    );
    ctx.send(
      address,
      'run',
      does((self, ctx) => (self.members.delete(id), (self.motto = 'secret'), say(ctx, 666))),
    );
    ctx.send(
      address,
      'run',
      does((self, ctx) => (self.members.set(id, true), (self.motto = ''), say(ctx, 2))),
    );
  });
  await world.step(5);
  await at(address, (_, ctx) => (say(ctx, 666), ctx.despawn()));
  await world.step(5);
  expect(lines).toEqual(['enter guild', 'said 1', 'leave refused', 'enter guild', 'said 2', 'leave refused']);
});

test("a key's last words are not for those whom only its defaults let in", async () => {
  const { world, scripts, as, at } = await town({ zones: 1 });
  await world.until(world.zones[0].stop());
  const { keyed } = townGame({}, {}, scripts).game.rules;
  const canWatch = (self, { id }) => self.motto !== id;
  await world.addZone(townGame({}, { keyed: { guild: { ...keyed.guild, canWatch } } }, scripts).game);
  const clients = [await world.connect({ player: 'ann' }), await world.connect({ player: 'bob' })];
  const diaries = clients.map(diary);
  await at(guild('a'), (self) => void (self.motto = 'bob'));
  for (const client of clients) await as(client, (_, ctx) => ctx.watch(guild('a')));
  await world.step(10);
  await at(guild('a'), (_, ctx) => (say(ctx, 1), say(ctx, 2), ctx.despawn()));
  await world.step(5);
  expect(diaries).toEqual([['enter guild', 'change motto=', 'said 1', 'said 2'], ['enter guild']]);
});

test('canWatch runs again only for the watcher whose entry has changed', async () => {
  const { world, address, as, at, metric } = await watching();
  const bob = await world.connect({ gateway: 0 });
  await as(bob, (_, ctx) => ctx.watch(address));
  await world.step(5);
  const before = bob.stats.bytesReceived;
  await at(address, (self) => void self.members.set(999, true));
  await at(address, (self) => void (self.lots = stock(1000)));
  expect([await metric('watch_checks_total'), bob.watched.get(address)]).toEqual([2, undefined]);
  expect(bob.stats.bytesReceived - before).toBeLessThan(100);
  await at(address, (self) => void self.members.set(bob.self.id, true));
  await world.step(3);
  expect([await metric('watch_checks_total'), bob.watched.get(address).lots.size]).toEqual([3, 1000]);
});

test('what is rolled back is neither seen nor heard', async () => {
  const { world, address, lines, does, zoneOf } = await watching();
  let runs = 0;
  await world.send(
    address,
    'run',
    does((self, ctx) => {
      if (runs++ > 0) return;
      zoneOf(1).cutOff('store');
      self.motto = 'never';
      say(ctx, 666);
    }),
  );
  await world.until(() => runs === 2);
  await world.send(
    address,
    'run',
    does((self) => void (self.gold = 1)),
  );
  await world.step(40);
  expect(lines).toEqual(['enter guild', 'change gold=1']);
});

test('a friend shows while online and willing, by player or by id, once, and apart from the view', async () => {
  const { world, as, logOut } = await town({ graceSeconds: 0 });
  const ann = await world.connect();
  const lines = diary(ann);
  const shows = (client) => world.until(() => ann.watched.get({ player: 'bob' })?.id === client.self.id, 12);
  await as(ann, (_, ctx) => ctx.watch({ player: 'bob' }));
  await world.step(400);
  let bob = await world.connect({ player: 'bob' });
  await shows(bob);
  await as(ann, (_, ctx) => ctx.watch(bob.self.id));
  await world.step(5);
  await as(bob, (self, ctx) => (Object.assign(self, { mood: 'glad', gold: 1 }), say(ctx, 1)));
  expect([bob.self.mood, ann.entities.get(bob.self.id).mood, [...ann.watched].length]).toEqual(['glad', undefined, 1]);
  await as(bob, (self) => void (self.x = 350));
  await as(ann, (_, ctx) => ctx.unwatch(bob.self.id));
  await world.step(10);
  expect([ann.entities.has(bob.self.id), Object.keys(ann.watched.get(bob.self.id))]).toEqual([
    false,
    ['id', 'kind', 'hp', 'tags', 'mood'],
  ]);
  await logOut(bob);
  await world.step(400);
  await shows((bob = await world.connect({ player: 'bob' })));
  await as(bob, (self) => void (self.shy = true));
  await logOut(bob);
  expect(lines).toEqual([
    'enter player',
    'change mood=glad',
    'said 1',
    'leave offline',
    'enter player',
    'leave refused',
  ]);
});

test('a despawn ends the watch, a kind with no canWatch never shows, and there are at most 256', async () => {
  const { world, as, at, stored, metric } = await town({ failOnRuleError: false });
  const ann = await world.connect();
  const lines = diary(ann);
  const [chest, rock] = ['chest', 'rock'].map((kind) => world.spawn(kind, { x: 350, y: 9 }));
  await as(ann, (_, ctx) => [chest, rock, 777, null, guild(''), { kind: 'vault', key: 'v' }].forEach(ctx.watch));
  await world.step(10);
  await at(chest, (_, ctx) => ctx.despawn());
  await world.step(200);
  expect(lines).toEqual(['enter chest', 'leave despawned']);
  expect(JSON.parse(stored('rows:0').get(`${ann.self.id}:session`)).watches).toEqual([`${rock}`, '["vault","v"]']);
  const watchMany = (count) =>
    as(ann, (_, ctx) => Array.from({ length: count }, (_, i) => ctx.watch({ player: `p${i}` })) && undefined);
  await expect(watchMany(255)).rejects.toMatchObject({ code: 'failed' });
  await watchMany(254);
  expect(await metric('zone_overflows_total', { queue: 'watches' })).toBe(1);
});

test('no event is lost or repeated while the target crosses borders, zones come and go, and the watcher changes gateway', async () => {
  const { world, as, does } = await town();
  const [ann, bob] = [await world.connect(), await world.connect({ gateway: 1 })];
  const lines = diary(ann);
  await as(ann, (_, ctx) => ctx.watch(bob.self.id));
  await world.until(() => lines.length > 0);
  const talk = (self, ctx, { gold: n }) => {
    say(ctx, n);
    if (n % 7 === 0 || n % 11 === 0) self.x = 400 - self.x;
    if (n < 300) ctx.send(self.id, 'run', does(talk, n + 1));
  };
  await as(bob, (self, ctx) => talk(self, ctx, { gold: 1 }));
  await world.step(40);
  await world.until(world.zones[0].stop());
  await world.addZone();
  await world.until(world.gateways[0].stop());
  await world.until(() => lines.includes('said 300'));
  expect(lines).toEqual(['enter player', ...Array.from({ length: 300 }, (_, i) => `said ${i + 1}`)]);
});

test.each(["the target's zone", "the watcher's zone", 'the gateway'])(
  'the watch comes back by itself when %s dies',
  async (who) => {
    const { world, ann, address, lines, as, at, zoneOf } = await watching();
    const chest = world.spawn('chest', { x: 350, y: 9 });
    await as(ann, (_, ctx) => ctx.watch(chest));
    await world.until(() => ann.watched.get(chest));
    ({ "the target's zone": zoneOf(1), "the watcher's zone": zoneOf(0), 'the gateway': world.gateways[0] })[who].kill();
    await Promise.all([at(address, (self) => void (self.gold = 9)), at(chest, (self) => void (self.shut = true))]);
    await world.until(() => lines.length >= 4);
    await world.step(60);
    expect(lines.sort()).toEqual(['change gold=9', 'enter chest', 'enter guild', 'leave refused']);
  },
);

test('keys that differ in half of a surrogate pair stay apart', async () => {
  const { world, ann, as, at } = await watching();
  const addresses = ['Owl\ud83d', 'Owl\ud83e'].map(guild);
  for (const [gold, address] of addresses.entries())
    await at(address, (self) => void Object.assign(self, { gold, members: new Map([[ann.self.id, true]]) }));
  await as(ann, (_, ctx) => addresses.forEach(ctx.watch));
  await world.step(10);
  expect(addresses.map((address) => ann.watched.get(address).gold)).toEqual([0, 1]);
});

test('a leave waits neither for a large change, nor after a reconnect for a watch that has no verdict', async () => {
  const { world, ann, address, lines, as, at } = await watching();
  ann.network.bytesPerSecond = 20_000;
  await at(address, (self, ctx) => ((self.lots = stock(20_000)), say(ctx, 1)));
  await at(address, (self) => void (self.members.clear(), self.lots.clear()));
  await world.until(() => lines.includes('leave refused'), 10);
  await at(address, (self) => void self.members.set(ann.self.id, true));
  await as(ann, (_, ctx) => ctx.watch(12345));
  await world.step(5);
  world.gateways[0].kill();
  world.set(address, { members: new Map() });
  await world.until(() => ann.status === 'reconnecting');
  await world.until(() => ann.status === 'connected');
  await world.step(10);
  expect(lines).toEqual(['enter guild', 'said 1', 'leave refused', 'enter guild', 'leave refused']);
});

test('watches end with the session', async () => {
  const { world, ann, asleep, logOut, metric } = await watching();
  await logOut(ann);
  const again = await world.connect({ player: 'ann' });
  await asleep();
  expect([[...again.watched], await metric('watches')]).toEqual([[], 0]);
});

test('a large target arrives whole, holding up neither movement nor other watches', async () => {
  const { world, ann, address, lines, as, at } = await watching();
  const chest = world.spawn('chest', { x: 350, y: 9 });
  await as(ann, (_, ctx) => ctx.watch(chest));
  await world.step(10);
  ann.network.bytesPerSecond = 200_000;
  await at(address, (self, ctx) => ((self.lots = stock(50_000)), say(ctx, 1)));
  await at(chest, (self) => void (self.gold = 1));
  let lagTicks = 0;
  await world.until(() => ((lagTicks = Math.max(lagTicks, world.tick - ann.tick)), lines.includes('said 1')));
  expect(lines.slice(2)).toEqual(['change gold=1', 'change lots', 'said 1']);
  expect([ann.watched.get(address).lots.size, lagTicks < 10]).toEqual([50_000, true]);
});
