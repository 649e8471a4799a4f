import { createTestWorld } from 'shardless/testing';
import { expect, test } from 'vitest';
import { schema, stage, walk } from '../zone/fixtures.ts';

test('the same seed gives the same history, and another seed another', async () => {
  const history = async (seed) => {
    const { world, scripts, viewer } = await stage({ zones: 3, gateways: 2, seed });
    const { client, id } = await viewer(101, 101, { loss: 0.3, latencyMs: 40, jitterMs: 60 });
    scripts.set(id, (self, ctx) => walk(ctx.random() - 0.8, ctx.random() - 0.8)(self));
    const log = [];
    client.on('snapshot', (tick) => log.push(JSON.stringify([tick, client.self, client.stats])));
    await world.step(40);
    return log;
  };
  const first = await history(5);
  expect(first.length).toBeGreaterThan(15);
  expect(await history(5)).toEqual(first);
  expect(await history(6)).not.toEqual(first);
});

test('spawn, get and set work at once, and check their values', async () => {
  const { world } = await stage({ zones: 2 });
  const id = world.spawn('wolf', { x: 250, y: 250, secret: 4 });
  world.set(id, { hp: 9 });
  expect(() => world.set(id, { size: 1, hp: 101 })).toThrow('wolf.hp');
  expect(() => world.set(123, { hp: 1 })).toThrow('no entity 123');
  expect(() => world.spawn('wolf', { x: 1 })).toThrow('wolf.y');
  expect(world.get(id, 'wolf')).toMatchObject({ x: 250, hp: 9, size: 0, secret: 4 });
  expect([world.get(id, 'player'), world.get(123)]).toEqual([undefined, undefined]);
  await world.step(2);
  expect(world.get(id).hp).toBe(9);
});

test.each([
  ['teleported', (self) => Object.assign(self, { x: 250 }).id],
  ['was spawned from afar', (_, ctx) => ctx.spawn('wolf', { x: 250, y: 50 })],
])('get and set reach an entity that %s, and is between regions', async (_, rule) => {
  const { world, once, owners } = await stage({ zones: 3 });
  const wolf = world.spawn('wolf', { x: 50, y: 50 });
  await world.step();
  const id = await once(wolf, rule);
  expect(owners(id)).toEqual([]);
  world.set(id, { hp: 9 });
  expect(() => world.set(id, { hp: 101 })).toThrow('wolf.hp');
  expect(world.get(id)).toMatchObject({ x: 250, hp: 9 });
  expect(await once(id, (self, ctx) => (ctx.despawn(), self.hp))).toBe(9);
  expect(world.get(id)).toBeUndefined();
});

test('nothing that is set or spawned is lost while regions move', async () => {
  const { world, zoneOf } = await stage({ zones: 2 });
  const wolf = world.spawn('wolf', { x: 50, y: 50, hp: 0 });
  await world.step(2);
  const stopped = zoneOf(0).stop();
  const cubs = [];
  for (let i = 0; i < 8; i++) {
    world.set(wolf, { hp: world.get(wolf).hp + 1 });
    cubs.push(world.spawn('wolf', { x: 50, y: 50 }));
    await world.step();
  }
  await world.until(stopped);
  await world.step(2);
  expect([world.get(wolf).hp, cubs.filter((id) => world.get(id))]).toEqual([8, cubs]);
});

test('until steps no further than it must, passes results on, and gives up', async () => {
  const { world } = await stage();
  const start = world.tick;
  expect(await world.until(Promise.resolve(3))).toBe(3);
  await expect(world.until(Promise.reject(new Error('no')))).rejects.toThrow('no');
  await world.until(() => world.tick >= start + 4);
  expect(world.tick).toBe(start + 4);
  await expect(world.until(new Promise(() => {}), 5)).rejects.toThrow('still waiting after 5 ticks');
  expect(world.tick).toBe(start + 9);
  for (const ticks of [-1, 1.5, NaN]) {
    await expect(world.step(ticks)).rejects.toThrow('whole number');
    await expect(world.until(() => false, ticks)).rejects.toThrow('whole number');
  }
});

test('a rule that throws fails that step, with its name and cause', async () => {
  const { world, once } = await stage();
  const wolf = world.spawn('wolf', { x: 1, y: 1 });
  await world.step();
  const cause = new Error('boom');
  const message = `wolf.tick threw in tick ${world.tick + 1}: boom`;
  await expect(
    once(wolf, () => {
      throw cause;
    }),
  ).rejects.toMatchObject({ message, cause });
  await world.step();
});

test.each([
  [{ zones: 0 }, 'zones'],
  [{ gateways: 1.5 }, 'gateways'],
  [{ seed: 'abc' }, 'seed'],
  [{ graceSeconds: NaN }, 'graceSeconds'],
])('%o is refused', async (options, name) => {
  await expect(stage(options)).rejects.toThrow(name);
});

test('a schema in place of a game is refused', async () => {
  await expect(createTestWorld(schema)).rejects.toThrow("createTestWorld's first argument");
});
