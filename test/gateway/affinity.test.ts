import { defineGame, defineSchema, t } from 'shardless';
import { expect, test } from 'vitest';
import { untimedWorld } from '../support/untimed-world.ts';

const schema = defineSchema({
  world: { width: 400, height: 100, regions: [2, 1] },
  interest: { radius: 40 },
  avatar: 'player',
  entities: { player: { commands: t.int(0, 1e6).owner(), sessions: t.int(0, 100).owner() }, post: {} },
  params: { x: t.int(0, 400) },
  input: { dx: t.int(-1, 1) },
  commands: { count: {} },
  events: { own: { count: t.int(0, 1e6) }, all: { count: t.int(0, 1e6) } },
});

const game = defineGame(schema, {
  populate({ bounds, spawn }) {
    for (let x = 5; x < bounds.width; x += 10) spawn('post', { x: bounds.x + x, y: 50 });
  },
  join: (self, { params }) => void (self.x = params.x),
  entities: {
    player: {
      connected: (self) => void self.sessions++,
      tick: (self, { input, dt }) => void (self.x += input.dx * 20 * dt),
      commands: {
        count(self, _payload, ctx) {
          const count = ++self.commands;
          ctx.emit('own', { count }, { to: 'self' });
          ctx.emit('all', { count }, { to: 'everyone' });
        },
      },
    },
  },
});

const clientsOn = (world) => Promise.all(world.gateways.map((gateway) => gateway.metric('shardless_clients')));
const redirects = async (world) =>
  (await Promise.all(world.gateways.map((each) => each.metric('shardless_redirects_total')))).reduce((a, b) => a + b);

test('at login, each client goes to the gateway of its area', async () => {
  const world = await untimedWorld(game, { gateways: 2, affinity: true });
  await Promise.all([20, 30, 40, 50, 60, 380].map((x) => world.connect({ params: { x } })));
  await world.step(40);
  expect(await clientsOn(world)).toEqual([5, 1]);
});

test('without public URLs, any gateway serves anyone', async () => {
  const world = await untimedWorld(game, { gateways: 2 });
  await Promise.all([20, 30, 40, 50].map((x) => world.connect({ params: { x } })));
  await world.step(40);
  expect(await clientsOn(world)).toEqual([2, 2]);
});

test.each([0, 150])('a traveller changes gateway and notices nothing, at %i ms', async (latencyMs) => {
  const world = await untimedWorld(game, { zones: 2, gateways: 2, affinity: true });
  const client = await world.connect({ params: { x: 150 }, gateway: 0, latencyMs });
  client.setInput({ dx: 1 });
  await world.step(20);
  const seen = { status: [], enter: [], own: [], all: [], xs: [] };
  client.on('status', (status) => seen.status.push(status));
  client.on('enter', ({ id }) => seen.enter.push(id));
  client.on('snapshot', () => seen.xs.push(client.self.x));
  for (const name of ['own', 'all']) client.onEvent(name, ({ count }) => seen[name].push(count));
  const lostBefore = client.stats.lostSnapshots;
  const commands = [];
  for (let i = 0; i < 120; i++) {
    commands.push(client.command('count'));
    await world.step();
  }
  await world.until(Promise.all(commands));
  await world.step(5);

  const counted = commands.map((_, i) => i + 1);
  expect(await clientsOn(world)).toEqual([0, 1]);
  expect(seen).toMatchObject({ status: [], own: counted, all: counted, enter: [...new Set(seen.enter)] });
  expect(client.self).toMatchObject({ commands: 120, sessions: 1 });
  expect(client.stats.lostSnapshots).toBe(lostBefore);
  expect(new Set(seen.xs.slice(1).map((x, i) => Math.round(x - seen.xs[i])))).toEqual(new Set([1]));
});

test('pacing across the edge of an area causes no redirect', async () => {
  const world = await untimedWorld(game, { gateways: 2, affinity: true });
  const client = await world.connect({ params: { x: 185 }, gateway: 0 });
  for (let leg = 0; leg < 6; leg++) {
    client.setInput({ dx: leg % 2 ? -1 : 1 });
    await world.step(30);
  }
  expect(await redirects(world)).toBe(0);
});

test('a crowd in one area that all dials one gateway overloads none', async () => {
  const world = await untimedWorld(game, { gateways: 4, affinity: true });
  const clients = await Promise.all(
    Array.from({ length: 120 }, (_, x) => world.connect({ params: { x }, gateway: 0 })),
  );
  await world.step(60);
  const settled = await redirects(world);
  await world.step(220);
  expect(Math.max(...(await clientsOn(world)))).toBeLessThanOrEqual(1.5 * 30 + 20);
  expect(await redirects(world)).toBe(settled);
  expect(clients.every(({ status }) => status === 'connected')).toBe(true);
});

test('a redirect to a gateway that does not answer changes nothing', async () => {
  const world = await untimedWorld(game, { gateways: 2, affinity: true });
  world.gateways[1].pause();
  const client = await world.connect({ params: { x: 380 }, gateway: 0 });
  const statuses = [];
  client.on('status', (status) => statuses.push(status));
  await world.step(150);
  expect(await world.gateways[0].metric('shardless_redirects_total')).toBe(1);
  expect([statuses, client.stats.lostSnapshots]).toEqual([[], 0]);
});
