import { describe, expect, test } from 'vitest';
import { range, stage, total, walk } from './fixtures.ts';

describe.each([2, 9])('on %i zones', (zones) => {
  test('what is between the radius and the hysteresis stays in view, or out of it, through a crossing', async () => {
    const { world, scripts, viewer, owners } = await stage({ zones });
    const kept = world.spawn('wolf', { x: 62, y: 50 });
    const stranger = world.spawn('wolf', { x: 102, y: 92 });
    const { client, id, comings } = await viewer(99, 50);
    scripts.set(id, walk(0.5));
    await world.step(14);
    expect(owners(id)).toEqual([1]);
    expect([client.entities.has(kept), client.entities.has(stranger), comings]).toEqual([true, false, []]);
    await world.step(4);
    expect(comings).toEqual([['out-of-view', kept]]);
  });

  test.each([
    ['walking along a border', [100, 40], (i) => [100 + (i % 2 ? 0.7 : -0.7), 40 + i / 4], 0],
    ['standing on a corner', [100, 100], () => [100, 100], 0],
    ["standing on the world's edge", [300, 200], () => [310, 200], 0],
    ['circling a corner closely', [102, 100], (i) => [100 + 2 * Math.cos(i / 2), 100 + 2 * Math.sin(i / 2)], 0],
    ['circling a corner widely', [108, 103], (i) => [100 + 8 * Math.cos(i / 5), 100 + 8 * Math.sin(i / 5)], 7],
  ])('%s: one owner, no flapping and no gap', async (_, [x, y], path, handoffs) => {
    const { world, scripts, viewer, owners } = await stage({ zones });
    const mover = await viewer(x, y);
    const watchers = [await viewer(x - 15, y - 10), await viewer(Math.min(x + 15, 290), y + 10)];
    const all = [mover, ...watchers];
    for (const { comings, ticks } of all) comings.length = ticks.length = 0;
    const first = world.tick + 1;
    const ran = [];
    scripts.set(mover.id, (self, ctx) => void ([self.x, self.y] = path(ran.push(ctx.tick))));
    for (let i = 0; i < 63; i++) {
      await world.step();
      expect(owners(mover.id).length).toBeLessThanOrEqual(1);
      const real = world.get(mover.id);
      for (const { client } of all) {
        const shown = client.entities.get(mover.id);
        expect(Math.hypot(shown.x - real.x, shown.y - real.y)).toBeLessThan(0.015);
      }
    }
    expect(ran).toEqual(range(first, 63));
    for (const { comings, ticks } of all) expect({ comings, ticks }).toEqual({ comings: [], ticks: ran });
    expect(await total(world.zones, 'shardless_handoffs_total')).toBe(handoffs);
  });

  test.each([0, 120])('numbered commands and inputs are applied once, in order, at %i ms', async (latencyMs) => {
    const [commands, inputs] = [[], []];
    const player = { commands: { count: (_, { n }) => void commands.push(n) } };
    const { world, scripts, viewer } = await stage({ zones, gateways: 2 }, { player });
    const { client, id } = await viewer(108, 100, { latencyMs });
    let turn = 0;
    scripts.set(id, (self, ctx) => {
      turn += 0.3;
      [self.x, self.y] = [100 + 6 * Math.cos(turn), 100 + 6 * Math.sin(turn)];
      if (ctx.input.n > 0) inputs.push(ctx.input.n);
    });
    await world.step(60);
    const answers = [];
    for (const n of range(1, 60)) {
      client.setInput({ n });
      answers.push(client.command('count', { n }));
      await world.step();
    }
    await world.until(Promise.all(answers));
    await world.step(5);
    expect(commands).toEqual(range(1, 60));
    expect(inputs.slice(0, 60)).toEqual(range(1, 60));
    expect(await total(world.zones, 'shardless_handoffs_total')).toBeGreaterThan(20);
  });

  test('a field set back to its default, and a pending timer, both cross', async () => {
    const fired = [];
    const kind = { messages: { ping: (_, { n }, ctx) => void fired.push([n, ctx.tick]) } };
    const { world, once, viewer, owners } = await stage({ zones }, { kind });
    const wolf = world.spawn('wolf', { x: 99.9, y: 50, hp: 90, secret: 5 });
    const { client } = await viewer(120, 50);
    await once(wolf, walk(1.5));
    await once(wolf, (self, ctx) => {
      Object.assign(self, { x: 103, hp: 7, secret: 0 });
      for (const n of [6, 1]) ctx.send(self.id, 'ping', { n }, { afterTicks: n });
    });
    const left = world.tick;
    await world.step(10);
    expect(owners(wolf)).toEqual([1]);
    expect(world.get(wolf)).toMatchObject({ hp: 7, secret: 0 });
    expect(client.entities.get(wolf).hp).toBe(7);
    expect(fired).toEqual([1, 6].map((n) => [n, left + n]));
  });
});
