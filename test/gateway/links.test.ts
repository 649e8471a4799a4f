import { defineGame, defineSchema, t } from 'shardless';
import { expect, test } from 'vitest';
import { untimedWorld } from '../support/untimed-world.ts';

const IDLE_TICKS = 430;
const place = t.int(0, 1600);

/** A row of eight regions. */
const schema = defineSchema({
  world: { width: 1600, height: 200, regions: [8, 1] },
  interest: { radius: 40 },
  avatar: 'player',
  entities: { player: { gold: place }, post: { gold: place } },
  params: { x: place },
  input: { dx: t.int(-5, 5) },
  commands: { jump: { x: place }, follow: { id: t.entity() } },
});
const game = defineGame(schema, {
  join: (self, ctx) =>
    ctx.params.x === 13 ? ctx.reject('unlucky') : void Object.assign(self, { x: ctx.params.x, y: 100 }),
  entities: {
    post: { canWatch: () => true },
    player: {
      tick: (self, { input }) => void (self.x += input.dx),
      commands: { jump: (_, { x }, ctx) => ctx.teleport(x, 100), follow: (_, { id }, ctx) => ctx.watch(id) },
    },
  },
});

async function row(options) {
  const world = await untimedWorld(game, { zones: 8, ...options });
  const linked = () =>
    world.zones.flatMap(({ regions, member }) => (member.service.parts.links.has('gateway-0') ? regions : [])).sort();
  return { world, linked };
}

test('a gateway links to the zones around its players, ahead of a walk, and lets the rest go', async () => {
  const { world, linked } = await row();
  expect(linked()).toHaveLength(1);
  const ann = await world.connect({ params: { x: 100 } });
  await world.step(IDLE_TICKS);
  expect(linked()).toEqual([0, 1]);

  const ticks = [];
  ann.on('snapshot', (tick) => ticks.push(tick));
  ann.setInput({ dx: 5 });
  await world.until(() => ann.self.x > 1050);
  ann.setInput({ dx: 0 });
  await world.step(IDLE_TICKS);
  expect(ticks).toEqual(ticks.map((_, i) => ticks[0] + i));
  expect([linked(), await world.gateways[0].metric('shardless_zone_links')]).toEqual([[4, 5, 6], 3]);
  await ann.close();
  await world.step(IDLE_TICKS);
  expect([linked().length, world.gateways[0].member.service.readiness()]).toEqual([1, true]);
});

test('a far teleport to a zone without a link loses no tick, and a refusal there reaches its player', async () => {
  const { world } = await row();
  const ann = await world.connect({ params: { x: 100 } });
  await world.step(IDLE_TICKS);
  const ticks = [];
  ann.on('snapshot', (tick) => ticks.push(tick));
  await world.until(ann.command('jump', { x: 1500 }));
  await world.step(5);
  expect([ann.self.x, ticks]).toEqual([1500, ticks.map((_, i) => ticks[0] + i)]);
  for (let i = 0; i < 8; i++) {
    const from = world.tick;
    await expect(world.connect({ params: { x: 13 } })).rejects.toThrow('unlucky');
    expect(world.tick - from).toBeLessThan(5);
  }
});

test('a link with no viewer carries nothing, but stays for a watch', async () => {
  const { world, linked } = await row();
  const post = world.spawn('post', { x: 1500, y: 100 });
  const ann = await world.connect({ params: { x: 100 } });
  await world.until(ann.command('follow', { id: post }));
  await world.step(IDLE_TICKS);
  expect(linked()).toEqual([0, 1, 7]);
  const { traffic } = world.cluster.network;
  const before = traffic.linkMessages;
  await world.step(100);
  // One zone's frames, and a few uplinks.
  expect(traffic.linkMessages - before).toBeLessThan(130);
  world.set(post, { gold: 7 });
  await world.until(() => ann.watched.get(post).gold === 7, 5);
});

test('a gateway counts the zones that it needs and cannot reach', async () => {
  const { world } = await row();
  await world.connect({ params: { x: 100 } });
  await world.step(IDLE_TICKS);
  for (const zone of world.zones) if ([1, 5].includes(zone.regions[0])) zone.cutOff('links');
  await world.step(20);
  expect(await world.gateways[0].metric('shardless_failing_zone_links')).toBe(1);
});

test('a ninth gateway takes a ninth of the areas, and nothing else moves', async () => {
  const wide = defineSchema({
    world: { width: 2400, height: 2400, regions: [12, 12] },
    interest: { radius: 40 },
    avatar: 'player',
    entities: { player: {} },
  });
  const world = await untimedWorld(defineGame(wide, {}), { gateways: 8, affinity: true });
  const areas = async () => world.step(10).then(async () => JSON.parse((await world.cluster.store.look()).areas));
  const before = await areas();
  await world.addGateway();
  const after = await areas();
  expect(after.filter((gateway, i) => gateway !== before[i])).toEqual(Array(16).fill('gateway-8'));
  world.gateways[0].kill();
  await world.step(50);
  expect((await areas()).flatMap((gateway, i) => (gateway === after[i] ? [] : after[i]))).toEqual(
    Array(16).fill('gateway-0'),
  );
});
