import { defineSchema } from 'shardless';
import { describe, expect, test } from 'vitest';
import { connect } from '../../lib/client/connect.ts';
import { PROTOCOL_1, withHello } from '../support/hello.ts';
import { spec, stage } from '../zone/fixtures.ts';

const fast = { ...spec, world: { ...spec.world, maxSpeed: 100 } };
const coarse = { ...fast, interest: { ...fast.interest, detail: [{ beyond: 5, precision: 0.1 }] } };

/** Draws five frames in each tick. */
async function draw(world, ticks, frame) {
  for (let i = 0; i < 5 * ticks; i++) {
    await world.cluster.clock.advance(10);
    frame();
  }
}

describe.each([
  ['inside a region', 1, 50, {}, fast],
  ['across a border', 9, 97, {}, fast],
  ['under loss and jitter', 9, 97, { loss: 0.3, jitterMs: 40, latencyMs: 60 }, fast],
  ['in less detail', 1, 50, {}, coarse],
])('a blink %s', (_, zones, left, network, definition) => {
  const schema = defineSchema(definition);
  /** It wavers along y all the while. */
  const blinking = (self, ctx) => {
    self.y += ctx.random() - 0.5;
    if (ctx.tick % 7 === 0) ctx.teleport(self.x > left + 2 ? left : left + (zones > 1 ? 6 : 4), self.y);
  };
  const isBetween = (x) => x > left + 0.3 && x < left + (zones > 1 ? 5.7 : 3.7);

  test('is never drawn between its two ends', async () => {
    const { world, scripts, viewer } = await stage({ zones }, { schema });
    const wolf = world.spawn('wolf', { x: left, y: 50 });
    const { client, comings } = await viewer(left + 20, 50, network);
    const drawn = [];
    await world.step(5);
    scripts.set(wolf, blinking);
    await draw(world, 200, () => drawn.push(client.sample().get(wolf).x));
    expect([drawn.filter(isBetween), comings.filter(([what]) => what !== 'enter')]).toEqual([[], []]);
    expect(drawn.filter((x, i) => Math.abs(x - drawn[i - 1]) > 3).length).toBeGreaterThan(20);
  });

  test('of a predicted avatar is not smoothed', async () => {
    const { world, scripts, viewer } = await stage({ zones }, { schema });
    const { client, id } = await viewer(left, 50, network);
    const drawn = [];
    client.predict(() => {});
    scripts.set(id, blinking);
    await draw(world, 100, () => drawn.push(client.sample().get(id).x));
    expect([drawn.filter(isBetween), new Set(drawn.map(Math.round)).size]).toEqual([[], 2]);
  });
});

test('an assignment of the same distance is drawn as a move', async () => {
  const { world, once, viewer } = await stage({}, { schema: defineSchema(fast) });
  const wolf = world.spawn('wolf', { x: 50, y: 50 });
  const { client } = await viewer(60, 50);
  const drawn = [];
  client.sample();
  await once(wolf, (self) => void (self.x = 54));
  await draw(world, 4, () => drawn.push(client.sample().get(wolf).x));
  expect(drawn.some((x) => x > 51 && x < 53)).toBe(true);
});

test('a look back between two ticks finds it where it was drawn', async () => {
  const { world, once } = await stage({}, { schema: defineSchema(fast) });
  const [wolf, hunter] = [50, 60].map((x) => world.spawn('wolf', { x, y: 50 }));
  await world.step(2);
  const tick = await once(wolf, (_, ctx) => (ctx.teleport(54, 50), ctx.tick));
  expect(await once(hunter, (_, ctx) => [-1, -0.5, 0].map((by) => ctx.get(wolf, { atTick: tick + by }).x))).toEqual([
    50, 50, 54,
  ]);
});

test('a client of protocol 1 sees the same places as one of protocol 2', async () => {
  const { world, scripts, viewer } = await stage({ zones: 9 });
  const wolf = world.spawn('wolf', { x: 97, y: 50 });
  scripts.set(wolf, (self, ctx) => (ctx.tick % 3 ? void (self.y += 0.1) : ctx.teleport(90 + 60 * ctx.random(), 50)));
  const platform = withHello(world.cluster.platform(0), PROTOCOL_1);
  const old = await world.until(connect('ws://test', { platform, params: { x: 95, y: 50 } }));
  const { client } = await viewer(95, 50);
  for (let i = 0; i < 60; i++, await world.step())
    expect({ ...old.entities.get(wolf) }).toEqual({ ...client.entities.get(wolf) });
});
