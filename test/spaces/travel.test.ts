import { defineSchema } from 'shardless';
import { describe, expect, test } from 'vitest';
import { connect } from '../../lib/client/connect.ts';
import { PROTOCOL_1, withHello } from '../support/hello.ts';
import { BANK, crypt, house, ISLES, kindsIn, move, placeOf, realm, spec, WORLD } from './realm.ts';

describe.each([1, 3])('on %i zones', (zones) => {
  test('a client hears leaves, then the space, then enters, and its command resolves there', async () => {
    const { world, player, play } = await realm({ zones });
    const [here, there] = [world.spawn('wolf', { x: 50, y: 50 }), world.spawn('wolf', { x: 550, y: 50 }, ISLES)];
    const [ann, bob] = [await player('ann', 52, 50), await player('bob', 54, 50)];
    const [log, { self }] = [[], ann];
    for (const name of ['enter', 'leave']) ann.on(name, ({ id }) => log.push([name, id]));
    ann.on('space', (space) => log.push(['space', space]));
    ann.on('status', (status) => log.push(status));
    log.length = 0;
    const leave = (_, ctx) => ctx.teleport(552, 50, { name: 'isles' });
    await Promise.all([play(ann, leave), play(bob, leave)]);
    expect(placeOf(ann)).toEqual([ISLES, 552, 50]);
    expect(log.map(([what]) => what)).toEqual(['leave', 'leave', 'space', 'enter', 'enter']);
    expect(log).toEqual(
      expect.arrayContaining([
        ['leave', here],
        ['leave', bob.self.id],
        ['enter', bob.self.id],
        ['enter', there],
      ]),
    );
    expect([ann.self === self, world.spaceOf(self.id)]).toEqual([true, ISLES]);
  });

  test('entities at the same coordinates in different spaces never see, sense or hear each other', async () => {
    const { world, player, each, go } = await realm({ zones });
    const spaces = [WORLD, ISLES, crypt('a'), crypt('b'), house('a')];
    const clients = [];
    for (const [i, space] of spaces.entries()) clients.push(await player(`p${i}`, 25, 25, space));
    const rover = await player('rover', 25, 25);
    const [heard, sensed] = [new Set(), new Set()];
    const wheres = new Map();
    const act = (self, ctx) => {
      const here = spaces.findIndex(({ name, key }) => name === ctx.space.name && key === ctx.space.key);
      wheres.set(`${self.id} ${ctx.tick}`, here);
      ctx.emit('howl', { n: here }, { to: 'nearby' });
      for (const other of clients) if (ctx.get(other.self.id)) sensed.add(`${here} ${clients.indexOf(other)}`);
      for (const other of ctx.nearby(40, 'player'))
        if (other.id !== rover.self.id) sensed.add(`${here} ${clients.findIndex(({ self }) => self.id === other.id)}`);
    };
    for (const [i, client] of clients.entries()) client.onEvent('howl', ({ n }) => heard.add(`${i} ${n}`));
    for (const client of [...clients, rover]) each.set(client.self.id, act);
    for (const space of [...spaces, ...spaces].reverse()) await go(rover, 25, 25, space);
    await world.step(5);
    const alone = spaces.map((_, i) => `${i} ${i}`);
    expect([[...heard].sort(), [...sensed].sort()]).toEqual([alone, alone]);
    expect(clients.map((client) => kindsIn(client).filter((kind) => kind === 'player').length)).toEqual([
      2, 1, 1, 1, 1,
    ]);
  });

  test('pending commands, mail, timers and watches go along', async () => {
    const { world, player, play, does } = await realm({ zones });
    const [ann, bob] = [await player('ann', 50, 50), await player('bob', 350, 350)];
    await play(
      ann,
      (self, ctx) => void (ctx.watch(bob.self.id), ctx.send(self.id, 'pay', { gold: 1 }, { afterTicks: 20 })),
    );
    await play(bob, (_, ctx) => ctx.watch(ann.self.id));
    await world.until(() => ann.watched.get(bob.self.id) && bob.watched.get(ann.self.id));
    const [ran, left] = [[], []];
    for (const client of [ann, bob]) client.watched.on('leave', (_, reason) => left.push(reason));
    const commands = [crypt(), ISLES, house(), crypt()].map((space) =>
      ann.command(
        'run',
        does((_, ctx) => void (ran.push(ctx.space), ctx.teleport(5, 5, space))),
      ),
    );
    await play(bob, (self, ctx) => void (self.gold++, ctx.send(ann.self.id, 'pay', { gold: 2 })));
    await world.until(Promise.all(commands));
    await world.until(() => bob.watched.get(ann.self.id).gold === 3 && ann.watched.get(bob.self.id).gold === 1);
    expect([ran, left, ann.space]).toEqual([[WORLD, crypt(), ISLES, house()], [], crypt()]);
  });

  test('a look back finds nothing of the space that either has left', async () => {
    const { world, player, go, play } = await realm({ zones });
    const [stayer, goer] = [world.spawn('wolf', { x: 22, y: 22 }), await player('bob', 23, 23)];
    const ann = await player('ann', 21, 21);
    await world.step(4);
    const before = world.tick;
    await Promise.all([go(ann, 21, 21, crypt()), go(goer, 80, 80, crypt())]);
    await go(goer, 30, 30);
    let seen;
    await play(
      ann,
      (_, ctx) =>
        void (seen = [
          ctx.tick - before,
          ctx.get(stayer, { atTick: before }),
          ctx.nearby(40, 'player', { atTick: before }),
          ctx.nearby(40, 'player').length,
        ]),
    );
    expect(seen[0]).toBeLessThan(10);
    expect(seen.slice(1)).toEqual([undefined, [], 1]);
  });
});

test.each([
  [[1, 1, { name: 'moon' }], 'no space "moon". It has: world, isles, crypt, house'],
  [[1, 1, { name: 'crypt' }], 'the key of an instance of crypt must be a string'],
  [[1, 1, { name: 'crypt', key: '' }], 'the key of an instance of crypt must be a string'],
  [[1, 1, { name: 'crypt', key: 7 }], 'but got 7'],
  [[1, 1, { name: 'crypt', key: 'é'.repeat(513) }], '1 to 1024 bytes'],
  [[1, 1, { name: 'isles', key: 'a' }], 'isles has no instances, so it takes no key'],
  [[1, 1, { name: 'isles', id: 3 }], 'has no field "id"'],
  [[1, 1, 'isles'], 'must be { name } or { name, key }'],
  [[NaN, 1, crypt()], 'player.x must be a finite number'],
])('teleport%j is an error, and undoes the call', async (parameters, message) => {
  const { world, player, play, open } = await realm({ failOnRuleError: false });
  const ann = await player('ann', 50, 50);
  await expect(play(ann, (self, ctx) => void (self.gold++, ctx.teleport(...parameters)))).rejects.toMatchObject({
    code: 'failed',
  });
  expect(world.cluster.ruleErrors[0].error.message).toContain(message);
  expect([placeOf(ann), ann.self.gold, open()]).toEqual([[WORLD, 50, 50], 0, []]);
});

test('a call that rejects after a teleport goes nowhere, and each space clamps to its own size', async () => {
  const { world, player, play, go, open } = await realm();
  const ann = await player('ann', 999, 999);
  await expect(play(ann, (_, ctx) => (ctx.teleport(1, 1, crypt()), ctx.reject('no')))).rejects.toThrow('no');
  await play(ann, (self) => void (self.x = 999));
  expect([placeOf(ann), open()]).toEqual([[WORLD, 400, 400], []]);
  await go(ann, 999, 999, ISLES);
  expect(placeOf(ann)).toEqual([ISLES, 600, 300]);
  await go(ann, 28, 999, house());
  ann.predict(move);
  ann.setInput({ dx: 1 });
  for (let i = 0; i < 12; i++, await world.step()) expect(ann.sample().get(ann.self.id).x).toBeLessThanOrEqual(30);
  expect([ann.self.x, ann.self.y, ann.stats.corrections]).toEqual([30, 30, 0]);
});

test('what follows a teleport in its call is of the destination', async () => {
  const { world, player, play } = await realm();
  const [ann, near, far] = [
    await player('ann', 50, 50),
    await player('bob', 50, 50),
    await player('cy', 9, 9, crypt()),
  ];
  const heard = [near, far, ann].map(
    (client, _, __, log = []) => (client.onEvent('howl', ({ n }) => log.push(n)), log),
  );
  let made;
  await play(ann, (self, ctx) => {
    ctx.emit('howl', { n: 1 }, { to: 'nearby' });
    const before = ctx.spawn('wolf', { x: self.x, y: self.y });
    ctx.teleport(10, 10, crypt());
    ctx.emit('howl', { n: 2 }, { to: 'nearby' });
    made = [before, ctx.spawn('wolf', { x: self.x, y: self.y }), ctx.space, ctx.nearby(40)];
  });
  await world.step(4);
  expect([world.spaceOf(made[0]), world.spaceOf(made[1]), made[2], made[3]]).toEqual([WORLD, crypt(), crypt(), []]);
  expect(heard).toEqual([[1, 2], [2], [1, 2]]);
});

test('a spawn goes to the space that it names, and never opens an instance', async () => {
  const { world, player, at, open, returned } = await realm({ zones: 2 });
  const ann = await player('ann', 9, 9, crypt('open'));
  const ids = await at(BANK, (self, ctx) => {
    const spawned = [undefined, ISLES, crypt('open'), crypt('shut')].map((space) =>
      ctx.spawn('wolf', { x: 500, y: 9, gold: 7 }, space),
    );
    ctx.send(spawned[3], 'pay', { gold: 5 });
    return spawned;
  });
  await world.until(() => returned.length > 0);
  expect(ids.map((id) => [world.spaceOf(id), world.get(id)?.x])).toEqual([
    [WORLD, 400],
    [ISLES, 500],
    [crypt('open'), 100],
    [undefined, undefined],
  ]);
  expect([open(), returned, world.get(BANK).gold]).toEqual([[ann.space], ['missing'], 5]);
  expect(await world.deadLetters()).toMatchObject([
    { name: '(entity)', reason: 'closed', payload: { id: ids[3], fields: { gold: 7 }, space: crypt('shut') } },
  ]);
  expect(() => world.spawn('wolf', { x: 1, y: 1 }, crypt('shut'))).toThrow('never opens an instance');
});

test('join, disconnected and a handler for a player who is offline can all teleport', async () => {
  const { world, at, logOut } = await realm(
    { zones: 2 },
    {
      join: (_, ctx) => ctx.teleport(3, 4, house(ctx.player.id)),
      kinds: { player: { disconnected: (_, ctx) => void (ctx.space.name === 'house' && ctx.teleport(500, 7, ISLES)) } },
    },
  );
  const places = [];
  const visit = async () => {
    const client = await world.connect({ player: 'ann' });
    places.push(placeOf(client));
    await logOut(client);
  };
  await visit();
  await visit();
  expect(
    await at({ player: 'ann' }, (self, ctx) => [ctx.space, self.x, ctx.teleport(999, 6, crypt())], { offline: 'wake' }),
  ).toEqual([ISLES, 500, undefined]);
  await visit();
  expect(places).toEqual([
    [house('ann'), 3, 4],
    [ISLES, 500, 7],
    [crypt(), 100, 6],
  ]);
});

test.each([
  ['a WebSocket', {}, undefined],
  ['loss, jitter and repeats', { loss: 0.3, jitterMs: 120, duplicates: 0.2, latencyMs: 80 }, undefined],
  ['a budget that holds little', { loss: 0.1 }, 200],
])('no view or drawing mixes two spaces, under %s', async (_, network, budgetBytes) => {
  const { world, player, go, each } = await realm(
    { zones: 2, gateways: 2, budgetBytes },
    {
      populate: (region) => Array.from({ length: 60 }, (__, i) => region.spawn('wolf', { x: i, y: 9 })),
    },
  );
  for (let i = 0; i < 60; i++)
    each.set(world.spawn('wolf', { x: i, y: 9 }), (self, ctx) => void (self.y = 9 + ctx.random()));
  const ann = await player('ann', 25, 9, undefined, network);
  const strangers = [];
  const check = (entities) => {
    for (const id of entities.keys())
      if (id !== ann.self.id && world.spaceOf(id)?.key !== ann.space.key) strangers.push(id);
  };
  ann.on('snapshot', () => [ann.entities, ann.sample()].forEach(check));
  for (let i = 0; i < 12; i++) {
    const going = go(ann, 25, 9, [crypt('a'), crypt('b'), WORLD][i % 3]);
    if (i === 7) world.gateways[0].kill();
    await going;
  }
  await world.until(() => ann.entities.size === 61);
  expect([strangers, ann.space]).toEqual([[], WORLD]);
});

test("a space's elevation is the world's unless it has its own", async () => {
  const schema = defineSchema({
    ...spec,
    spaces: { ...spec.spaces, isles: { ...spec.spaces.isles, elevation: [-5, 50] } },
  });
  const { player, play, go } = await realm({}, { schema });
  const ann = await player('ann', 9, 9, ISLES);
  await play(ann, (self) => void (self.z = 99));
  expect(ann.self.z).toBe(50);
  await go(ann, 9, 9, WORLD);
  expect(ann.self.z).toBe(0);
  expect(defineSchema({ ...spec, world: { ...spec.world, elevation: [0, 9] } }).spaces.crypt.elevation).toEqual([0, 9]);
});

test('a client of protocol 1 is told why it is refused', async () => {
  const { world } = await realm();
  const connecting = connect('ws://test', { platform: withHello(world.cluster.platform(0), PROTOCOL_1) });
  await expect(world.until(connecting)).rejects.toThrow('this game uses spaces, which protocol 1 lacks');
});

test('area affinity gathers the players of an instance, and those of another continent', async () => {
  const { world, player } = await realm({ gateways: 3, affinity: true });
  for (const space of [crypt(), ISLES]) {
    const clients = [];
    for (let i = 0; i < 6; i++) clients.push(await player(`${space.name}${i}`, 90, 90, space));
    await world.step(260);
    const counts = await Promise.all(world.gateways.map((gateway) => gateway.metric('shardless_clients')));
    expect([counts.sort(), clients.map((client) => client.space)]).toEqual([[0, 0, 6], Array(6).fill(space)]);
    for (const client of clients) await client.close();
  }
});
