import { defineGame, defineSchema, t } from 'shardless';
import { expect, test } from 'vitest';
import { Oracle } from '../support/oracle.ts';
import { untimedWorld } from '../support/untimed-world.ts';
import { total } from '../zone/fixtures.ts';

const SIDE = 480;
const hp = t.int(0, 1000);
const kinds = { dragon: 200, giant: 45, coin: 6 };
const schema = defineSchema({
  world: { width: SIDE, height: SIDE, regions: [12, 12], maxSpeed: 60 },
  spaces: {
    isles: { width: SIDE, height: 80, regions: [8, 2] },
    crypt: { width: 90, height: 90, instances: { lingerSeconds: 0 } },
  },
  interest: { radius: 20, hysteresis: 2, kinds },
  avatar: 'player',
  entities: { player: { hp }, dragon: { hp }, giant: { hp }, coin: { hp } },
  params: { x: t.int(0, SIDE), y: t.int(0, SIDE) },
  events: { roar: {} },
});

async function stage(options, tick, more = {}) {
  const rules = Object.fromEntries(Object.keys(schema.spec.entities).map((kind) => [kind, { tick, ...more[kind] }]));
  const world = await untimedWorld(
    defineGame(schema, { join: (self, ctx) => void Object.assign(self, ctx.params), entities: rules }),
    options,
  );
  return { world, viewer: (x, y) => world.connect({ params: { x, y } }) };
}

test.each([1, 7])(
  'on %i zones, every view is what a search of its whole space gives',
  async (zones) => {
    const oracle = new Oracle({ radius: 20, hysteresis: 2, precision: 0.01, kinds, stride: 2 });
    const headings = new Map();
    const spaces = [{ name: 'world' }, { name: 'isles' }, { name: 'crypt', key: 'a' }, { name: 'crypt', key: 'b' }];
    let travels = 0;
    const { world, viewer } = await stage({ zones, gateways: 2, budgetBytes: 60_000 }, (self, ctx) => {
      if (!headings.has(self.id) || ctx.random() < 0.03) headings.set(self.id, 7 * ctx.random());
      const [heading, speed] = [headings.get(self.id), self.kind === 'coin' ? 0.1 * (self.id % 2) : 2];
      Object.assign(self, { x: self.x + speed * Math.cos(heading), y: self.y + speed * Math.sin(heading) });
      if (ctx.random() < 0.05) self.hp++;
      const record = () =>
        oracle.record(ctx.tick, { id: self.id, kind: self.kind, x: self.x, y: self.y, hp: self.hp }, ctx.space);
      if (ctx.random() > 0.01) return record();
      // It is shown where it was for one more tick, and at no certain tick where it goes.
      oracle.excuse(self.id, ctx.tick, 3);
      travels++;
      ctx.teleport(
        90 * ctx.random(),
        80 * ctx.random(),
        spaces[Math.floor(ctx.random() * (self.kind === 'player' ? 4 : 2))],
      );
    });
    for (let i = 0; i < 120; i++)
      world.spawn(['dragon', 'giant', 'coin', 'coin', 'coin', 'coin'][i % 6], {
        x: (i * 37) % 300,
        y: (i * 53) % (i % 2 ? 80 : 300),
      });
    const clients = [];
    for (let i = 0; i < 8; i++) clients.push(await viewer(40 * i, 30 * i));
    await world.step(10);
    const [seen, watches] = [new Set(), clients.map((client) => oracle.watch(client))];
    for (const client of clients) client.on('enter', ({ kind }) => seen.add(`${kind} ${client.space.name}`));
    await world.step(200);
    for (const watch of watches) watch.verify();
    expect([oracle.checked > 1200, travels > 150, seen.size >= 8]).toEqual([true, true, true]);
  },
  60_000,
);

test('a dragon is seen and heard from afar, is sensed only nearby, and costs nothing where nobody is near', async () => {
  const [sensed, script] = [new Map(), { run: () => {} }];
  const { world, viewer } = await stage({ zones: 16 }, (self, ctx) => {
    if (self.kind === 'player')
      sensed.set(
        self.id,
        ctx
          .nearby(20)
          .map(({ kind }) => kind)
          .sort(),
      );
    else if (self.kind === 'dragon') script.run(self, ctx);
  });
  const [near, far, beyond] = [await viewer(20, 20), await viewer(200, 20), await viewer(460, 460)];
  const peers = () => world.cluster.zones.reduce((sum, { service }) => sum + service.parts.writer.peers.size, 0);
  await world.step(5);
  const before = peers();
  const dragon = world.spawn('dragon', { x: 10, y: 20 });
  world.spawn('coin', { x: 35, y: 20 });
  const log = [near, far, beyond].map((client, _, __, own = []) => {
    client.on('leave', (_entity, reason) => own.push(reason));
    client.onEvent('roar', () => own.push('roar'));
    return own;
  });
  await world.step(4);
  expect([near, far, beyond].map((client) => client.entities.size)).toEqual([2, 2, 1]);
  expect([sensed.get(near.self.id), sensed.get(far.self.id), far.entities.has(dragon)]).toEqual([
    ['coin', 'dragon'],
    [],
    true,
  ]);
  expect(peers()).toBeGreaterThan(before);
  script.run = (_, ctx) => void (ctx.emit('roar', {}, { to: 'nearby' }), (script.run = (__, own) => own.despawn()));
  await world.step(20);
  expect([log, peers()]).toEqual([[['roar', 'despawned'], ['roar', 'despawned'], []], before]);
  expect(await total(world.zones, 'shardless_border_resyncs_total')).toBe(0);
});

test.each(['stop', 'kill'])('a far dragon stays in view through the %s of any zone', async (how) => {
  const { world, viewer } = await stage({ zones: 12, graceSeconds: 10 }, undefined);
  const dragon = world.spawn('dragon', { x: 20, y: 20 });
  const client = await viewer(140, 150);
  const left = [];
  await world.step(30);
  client.on('leave', ({ id }) => left.push(id));
  for (const region of [0, 39, 0]) {
    await world.until(Promise.resolve(world.zones.find((zone) => zone.regions.includes(region))[how]()));
    await world.step(80);
    world.set(dragon, { hp: region + 1 });
    await world.step(4);
    expect([left, client.entities.get(dragon)?.hp]).toEqual([[], region + 1]);
  }
});

test('visibleTo hides a far-seen kind too', async () => {
  const { world, viewer } = await stage({ zones: 4 }, undefined, { dragon: { visibleTo: ({ hp }) => hp === 0 } });
  const dragon = world.spawn('dragon', { x: 20, y: 20 });
  const client = await viewer(200, 20);
  await world.until(() => client.entities.has(dragon), 4);
  world.set(dragon, { hp: 1 });
  await world.step(4);
  expect(client.entities.has(dragon)).toBe(false);
});
