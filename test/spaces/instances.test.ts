import { describe, expect, test } from 'vitest';
import { storedWorld } from '../support/stored-world.ts';
import { total } from '../zone/fixtures.ts';
import { BANK, crypt, house, ISLES, kindsIn, placeOf, realm, WORLD } from './realm.ts';

/** Every key and field of the store that names an instance. */
function traces({ cluster }) {
  const { hashes, lists, sortedSets } = cluster.store.keys;
  const names = [...hashes, ...lists, ...sortedSets].flatMap(([key, held]) =>
    Array.from(held.keys(), (field) => `${key} ${field}`),
  );
  return names.filter((name) => /\b2199\d{9}\b|^instanceIds/.test(name));
}

test('five players enter one key from five zones in one tick, and it is populated once', async () => {
  const { world, player, each, populated } = await realm({ zones: 6 });
  const clients = [];
  for (const [x, y, space] of [
    [9, 9],
    [390, 9],
    [9, 390],
    [390, 390],
    [9, 9, ISLES],
  ])
    clients.push(await player(`p${clients.length}`, x, y, space));
  const [tick, views] = [world.tick + 1, []];
  for (const client of clients) {
    each.set(client.self.id, (_, ctx) => void (ctx.tick === tick && ctx.teleport(25, 25, crypt())));
    client.on('space', () => views.push(kindsIn(client).includes('chest')));
  }
  await world.step(3);
  expect([populated.length, views]).toEqual([1, Array(5).fill(true)]);
  expect(clients.map((client) => client.entities.size)).toEqual(Array(5).fill(6));
});

describe.each([1, 3])('on %i zones', (zones) => {
  test('a deserted instance lingers, closes, and leaves nothing in the store or in a zone', async () => {
    const { world, player, go, at, populated, closed, open, returned } = await realm({ zones });
    const ann = await player('ann', 9, 9, crypt());
    await go(ann, 9, 9, WORLD);
    await world.step(30);
    await go(ann, 9, 9, crypt());
    await world.step(60);
    await go(ann, 9, 9, WORLD);
    const [{ chest }] = populated;
    await at(ann.self.id, (_, ctx) => ctx.send(chest, 'pay', { gold: 3 }, { afterTicks: 1000 }));
    await world.step(33);
    expect([populated.length, closed]).toEqual([1, []]);
    await world.step(15);
    expect([closed, open(), world.get(BANK).gold, returned, ann.self.gold]).toEqual([[chest], [], 10, ['missing'], 3]);
    expect([traces(world), world.get(chest), await world.deadLetters()]).toEqual([[], undefined, []]);
    expect(Math.max(...world.cluster.zones.map(({ service }) => service.parts.table.size))).toBe(1);
    await go(ann, 9, 9, crypt());
    expect(populated.length).toBe(2);
    expect(await total(world.zones, 'shardless_instance_changes_total', { space: 'crypt', change: 'opened' })).toBe(2);
  });

  test('closeSpace sends avatars back to where they last stood outside, or to the middle', async () => {
    const { world, player, go, play, closed } = await realm(
      { zones },
      { join: (_, ctx) => void (ctx.player.id === 'cy' && ctx.teleport(9, 9, crypt())) },
    );
    const [ann, bob, cy] = [
      await player('ann', 500, 70, ISLES),
      await player('bob', 30, 40),
      await world.connect({ player: 'cy' }),
    ];
    await go(ann, 9, 9, house());
    await go(ann, 9, 9, crypt());
    await play(bob, (self, ctx) => void ((self.x -= 2), ctx.teleport(9, 9, crypt())));
    await play(bob, (_, ctx) => ctx.closeSpace());
    await world.step(3);
    expect([ann, bob, cy].map(placeOf)).toEqual([
      [ISLES, 500, 70],
      [WORLD, 28, 40],
      [WORLD, 200, 200],
    ]);
    expect([closed.length, world.get(BANK).gold]).toEqual([1, 10]);
  });

  test('whoever logs out inside comes back to that instance, and never to the next of its key', async () => {
    const { world, player, go, logOut, at, open, returned, does } = await realm({ zones, failOnRuleError: false });
    const bob = await player('bob', 9, 9, crypt());
    let ann = await player('ann', 510, 70, ISLES);
    await go(ann, 12, 13, crypt());
    await logOut(ann);
    const wolf = await at({ player: 'ann' }, (_, ctx) => ctx.spawn('wolf', { x: 9, y: 9 }), { offline: 'wake' });
    await world.until(() => bob.entities.has(wolf));
    ann = await world.connect({ player: 'ann' });
    expect([placeOf(ann), ann.entities.has(bob.self.id)]).toEqual([[crypt(), 12, 13], true]);
    await logOut(ann);
    await go(bob, 9, 9, WORLD);
    await world.until(() => open().length === 0);
    await go(bob, 9, 9, crypt());
    await at(bob.self.id, (_, ctx) =>
      ctx.send(
        { player: 'ann' },
        'run',
        does((__, own) => own.spawn('wolf', { x: 9, y: 9 })),
        { offline: 'wake' },
      ),
    );
    await world.until(() => returned.length > 0);
    expect(world.cluster.ruleErrors[0].error.message).toContain('this crypt is closing or has closed');
    ann = await world.connect({ player: 'ann' });
    expect([placeOf(ann), kindsIn(bob)]).toEqual([
      [ISLES, 510, 70],
      ['chest', 'player'],
    ]);
  });

  test.each([-2, -1, 0, 1, 2])(
    'one who arrives %i ticks from the closing is in the old one or a new one',
    async (offset) => {
      const { world, player, each, populated, closed } = await realm({ zones });
      const [ann, bob] = [await player('ann', 9, 9, crypt()), await player('bob', 300, 300)];
      const [tick, chests] = [world.tick + 4, new Set()];
      each.set(ann.self.id, (_, ctx) => void (ctx.tick === tick && ctx.closeSpace()));
      each.set(bob.self.id, (_, ctx) => void (ctx.tick === tick + offset && ctx.teleport(9, 9, crypt())));
      bob.on('enter', ({ id, kind }) => kind === 'chest' && chests.add(id));
      await world.step(12);
      expect([closed, ann.space]).toEqual([[populated[0].chest], WORLD]);
      if (offset < 0) expect([placeOf(bob), populated.length]).toEqual([[WORLD, 300, 300], 1]);
      else expect([bob.space, [...chests]]).toEqual([crypt(), [populated[1].chest]]);
    },
  );

  test('a kept instance is stored when deserted, and woken by arrivals, mail, timers and watchers', async () => {
    const { world, player, go, play, at, does, populated, closed, open, logOut } = await realm({ zones });
    let ann = await player('ann', 9, 9, house());
    const [{ chest }, late] = [populated[0], []];
    const stored = () => world.until(() => open().length === 0);
    await at(chest, (self, ctx, due = ctx.tick + 400) =>
      ctx.send(
        self.id,
        'run',
        does((_, { tick }) => void late.push(tick - due)),
        { afterTicks: 400 },
      ),
    );
    await logOut(ann);
    await stored();
    await world.until(() => late.length > 0);
    await stored();
    await world.send(chest, 'pay', { gold: 5 });
    await world.until(() => world.get(chest).gold === 15);
    await stored();
    ann = await world.connect({ player: 'ann' });
    expect([placeOf(ann), ann.entities.get(chest).gold]).toEqual([[house(), 9, 9], 15]);
    await go(ann, 9, 9, WORLD);
    await stored();
    await play(ann, (_, ctx) => ctx.watch(chest));
    await world.until(() => ann.watched.get(chest));
    await world.step(100);
    expect([late, closed, populated.length, open()]).toEqual([[0], [], 1, [house()]]);
    await at(chest, (_, ctx) => ctx.closeSpace());
    await world.step(10);
    expect([closed, traces(world), ann.watched.get(chest), world.get(BANK).gold]).toEqual([[chest], [], undefined, 15]);
  });
});

test('closing can save an entity, a failed one leaves a dead letter, and nothing can be spawned meanwhile', async () => {
  const kinds = {
    wolf: { closing: (_, ctx) => ctx.teleport(7, 7, ISLES) },
    chest: { closing: (_, ctx) => ctx.spawn('wolf', { x: 1, y: 1 }) },
  };
  const { world, player, play, populated } = await realm({ failOnRuleError: false }, { kinds });
  const ann = await player('ann', 9, 9, crypt());
  const wolf = world.spawn('wolf', { x: 9, y: 9 }, crypt());
  await play(ann, (_, ctx) => void (ctx.closeSpace(), ctx.teleport(11, 11, crypt())));
  expect([placeOf(ann), populated.length, world.spaceOf(wolf)]).toEqual([[crypt(), 11, 11], 2, ISLES]);
  expect(world.cluster.ruleErrors.map(({ rule, error }) => `${rule}: ${error.message}`)).toEqual([
    expect.stringMatching(/^chest.closing: this crypt is closing/),
  ]);
  expect(await world.deadLetters()).toMatchObject([
    { reason: 'closed', payload: { id: populated[0].chest, fields: { gold: 10 } } },
  ]);
  await expect(play(await player('bob', 1, 1), (_, ctx) => ctx.closeSpace())).rejects.toThrow('threw');
});

test('an instance of 12,000 entities closes over several commits, each entity once', async () => {
  const { world, player, play, closed, open } = await realm(
    {},
    {
      populate: (region) => {
        for (let i = 0; i < 12_000; i++) region.spawn('chest', { x: 99, y: 99 });
      },
    },
  );
  const ann = await player('ann', 9, 9, crypt());
  await play(ann, (_, ctx) => ctx.closeSpace());
  await world.until(() => open().length === 0);
  await world.step(2);
  expect([closed.length, new Set(closed).size, ann.space, traces(world)]).toEqual([12_001, 12_001, WORLD, []]);
});

test.each([
  ['throws', () => null.length, /null/],
  [
    'never returns',
    () => {
      for (;;);
    },
    /ran for over 100 ms/,
  ],
])('a populate that %s leaves the travellers where they were, and is logged', async (_, fail, message) => {
  const errors = [];
  const logger = { debug() {}, info() {}, warn() {}, error: (__, text) => errors.push(text) };
  let isBroken = true;
  const { world, player, go, open } = await realm(
    { zones: 2, failOnRuleError: false, ruleTimeoutMs: 100, logger },
    { populate: ({ space }) => isBroken && space.name === 'crypt' && fail() },
  );
  const [ann, bob] = [await player('ann', 510, 70, ISLES), await player('bob', 8, 9, house())];
  const spaces = [];
  for (const client of [ann, bob]) client.on('space', (space) => spaces.push(space));
  await Promise.all([go(ann, 9, 9, crypt()), go(bob, 9, 9, crypt())]);
  await world.step(25);
  expect([placeOf(ann), placeOf(bob), spaces, open()]).toEqual([[ISLES, 510, 70], [house(), 8, 9], [], [house()]]);
  expect(errors).toEqual([expect.stringMatching(/^populate of a crypt threw/)]);
  expect(errors[0]).toMatch(message);
  isBroken = false;
  await go(ann, 9, 9, crypt());
  expect(kindsIn(ann)).toEqual(['chest', 'player']);
});

test('at the limit a traveller stays where it was, and one for an open instance gets in', async () => {
  const { world, player, go, open } = await realm({ zones: 2, maxInstances: 1 });
  const [ann, bob] = [await player('ann', 9, 9, crypt('a')), await player('bob', 9, 9, crypt('b'))];
  const cy = await player('cy', 30, 40);
  await go(cy, 9, 9, crypt('c'));
  await go(bob, 5, 5, house());
  expect([placeOf(cy), placeOf(bob)]).toEqual([
    [WORLD, 30, 40],
    [crypt('b'), 9, 9],
  ]);
  expect(await total(world.zones, 'shardless_zone_overflows_total', { queue: 'instances' })).toBe(2);
  await go(cy, 9, 9, crypt('a'));
  await go(bob, 9, 9, crypt('a'));
  await world.until(() => open().length === 1);
  await go(ann, 9, 9, crypt('c'));
  expect([cy.space, ann.space]).toEqual([crypt('a'), crypt('c')]);
});

test('instances spread over the zones, and move to a new one and from a stopping one with no tick lost', async () => {
  const { world, player, each } = await realm({ zones: 2 });
  const [clients, ran, shown] = [[], [], []];
  for (let i = 0; i < 12; i++) clients.push(await player(`p${i}`, 9, 9, crypt(`${i}`)));
  await world.step(6);
  const counts = () => world.zones.map((zone) => zone.instances.length);
  expect(counts()).toEqual([6, 6]);
  for (const [i, client] of clients.entries()) {
    [ran[i], shown[i]] = [[], []];
    each.set(client.self.id, (_, ctx) => void ran[i].push(ctx.tick));
    client.on('snapshot', (tick) => shown[i].push(tick));
    for (const name of ['leave', 'space']) client.on(name, () => shown[i].push(name));
  }
  await world.addZone();
  await world.until(() => `${counts()}` === '4,4,4');
  await world.step(10);
  await world.until(world.zones[0].stop());
  await world.step(5);
  expect(counts()).toEqual([0, 6, 6]);
  for (const ticks of [...ran, ...shown]) expect(ticks).toEqual(ticks.map((_, i) => ticks[0] + i));
  expect(Math.min(...shown.map((ticks) => ticks.at(-1)))).toBe(world.tick);
});

test.each(['kill', 'pause'])('an instance fails over when its zone gets a %s', async (fault) => {
  const { world, player, play, hostOf, populated, open } = await realm({ zones: 2, graceSeconds: 10 });
  const ann = await player('ann', 9, 9, crypt());
  await play(ann, (self) => void (self.gold = 4));
  const host = hostOf(crypt());
  host[fault]();
  await play(ann, (self) => void self.gold++);
  if (fault === 'pause') host.resume();
  await world.step(30);
  expect([ann.space, ann.self.gold, kindsIn(ann), populated.length, open()]).toEqual([
    crypt(),
    5,
    ['chest', 'player'],
    1,
    [crypt()],
  ]);
});

test('a world that was stopped opens its instances again, and lets none linger for longer', async () => {
  const { world, player, go, open, closed } = await realm({ graceSeconds: 30 });
  const [ann, bob] = [await player('ann', 9, 9, crypt('a')), await player('bob', 9, 9, crypt('b'))];
  await go(bob, 9, 9, WORLD);
  await world.until(world.zones[0].stop());
  await world.step(40);
  await world.addZone();
  await world.step(30);
  await go(ann, 11, 11);
  expect([open(), closed.length, placeOf(ann)]).toEqual([[crypt('a')], 1, [crypt('a'), 11, 11]]);
});

// Each step of an opening or a closing is a round trip to the store, which here takes 4 ms.
describe.each([0, 3, 6, 9, 12, 15, 18, 21, 24, 55, 105])('%i ms on', (ms) => {
  async function troubled(isInside, rule, strike) {
    const stage = await realm({ zones: 3, graceSeconds: 20 });
    const { world, player, each } = stage;
    const ann = await player('ann', 30, 40, isInside ? crypt() : undefined);
    world.cluster.network.faults.storeDelayMs = 3;
    const before = world.cluster.store.dump();
    each.set(ann.self.id, (self, ctx) => {
      if (self.gold++ === 0) rule(ctx);
      each.delete(self.id);
      world.cluster.clock.after(ms, () => strike(world, before));
    });
    await world.step(140);
    const chests = [...storedWorld(world.cluster.store.keys).regions.values()]
      .flatMap(({ rows }) => rows)
      .filter(({ kind }) => kind === 'chest');
    return { ...stage, ann, chests };
  }
  const killHost = ({ zones, cluster }) => {
    const owners = Array.from(
      cluster.store.keys.hashes.get('instances')?.values() ?? [],
      (text) => JSON.parse(text).owner,
    );
    (zones.find(({ id }) => owners.includes(id)) ?? zones[0]).kill();
  };

  test('its zone dies as it opens, and there is one, whole', async () => {
    const { ann, chests, open } = await troubled(false, (ctx) => ctx.teleport(9, 9, crypt()), killHost);
    expect([chests.length, open(), kindsIn(ann)]).toEqual(
      ann.self.gold > 0 ? [1, [crypt()], ['chest', 'player']] : [0, [], ['player']],
    );
  });

  test('its zone dies as it closes, and its gold is there or in the bank', async () => {
    const { world, ann, chests, open } = await troubled(true, (ctx) => ctx.closeSpace(), killHost);
    expect([chests.length, world.get(BANK).gold, open(), ann.space]).toEqual(
      ann.self.gold > 0 ? [0, 10, [], WORLD] : [1, 0, [crypt()], crypt()],
    );
  });

  test('the store loses its closing, and it runs again', async () => {
    const { ann, chests, open, play, at } = await troubled(
      true,
      (ctx) => ctx.closeSpace(),
      ({ cluster }, before) => cluster.store.restart(before),
    );
    await play(ann, () => {});
    expect([chests.length, await at(BANK, ({ gold }) => gold), open(), ann.space]).toEqual(
      ann.self.gold > 0 ? [0, 10, [], WORLD] : [1, 0, [crypt()], crypt()],
    );
  });
});

test.each([
  ['is turned back', (ctx) => ctx.teleport(5, 5, house('unopened')), 10],
  ['rejects', (ctx) => ctx.reject('no'), 0],
])('an entity whose closing %s gets it once, and is kept as a dead letter', async (_, then, banked) => {
  let calls = 0;
  const closing = (self, ctx) => {
    calls++;
    ctx.send(BANK, 'pay', { gold: self.gold });
    self.gold = 0;
    return then(ctx);
  };
  const { world, player, play, open } = await realm({ maxInstances: 1 }, { kinds: { chest: { closing } } });
  await play(await player('ann', 9, 9, crypt()), (_, ctx) => ctx.closeSpace());
  await world.step(60);
  expect([calls, world.get(BANK).gold, open()]).toEqual([1, banked, []]);
  expect(await world.deadLetters()).toMatchObject([{ reason: 'closed', payload: { fields: { gold: 10 - banked } } }]);
});

test('a call that closes an instance and enters its key again spawns in the next one', async () => {
  const { world, player, play } = await realm();
  const ann = await player('ann', 9, 9, crypt());
  await play(ann, (_, ctx) => {
    ctx.closeSpace();
    ctx.teleport(7, 7, crypt());
    ctx.spawn('wolf', { x: 8, y: 8 });
  });
  await world.step(20);
  expect(kindsIn(ann)).toEqual(['chest', 'player', 'wolf']);
});
