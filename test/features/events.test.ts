import { describe, expect, test } from 'vitest';
import { hear, range, stage } from './stage.ts';

describe.each(['self', 'everyone'])('events to %s', (to) => {
  test.each([1, 2, 3])('arrive once and in order across handoffs and a zone crash (seed %i)', async (seed) => {
    const { world, scripts, zoneOf } = await stage({ seed, graceSeconds: 10 });
    const ann = await world.connect({ gateway: 0, params: { x: 195 }, latencyMs: 100, loss: 0.3 });
    const bob = await world.connect({ gateway: 1, params: { x: 390 } });
    const heard = [hear(ann), hear(bob)];
    // The count is a field, so it rolls back with the events that were not committed.
    scripts.set(ann.self.id, (self, ctx) => {
      if (self.total === 100) return;
      self.x += Math.floor(self.total / 12) % 2 === 0 ? 1 : -1;
      ctx.emit('news', { n: self.total++ }, { to });
    });
    await world.step(35 + seed * 5);
    const zone = zoneOf(world.get(ann.self.id).x < 200 ? 0 : 1);
    expect(await zone.metric('shardless_handoffs_total')).toBeGreaterThan(0);
    zone.cutOff('store');
    await world.step(4);
    zone.kill();
    await world.until(() => ann.self.total === 100);
    await world.step(30);
    expect(heard).toEqual([range(0, 100), to === 'self' ? [] : range(0, 100)]);
  });

  test('reach a listener that is added right after connect, when emitted in connected', async () => {
    const { world } = await stage({}, { connected: (self, ctx) => ctx.emit('news', { n: 1 }, { to }) });
    const heard = hear(await world.connect());
    await world.step(30);
    expect(heard).toEqual([1]);
  });
});

test('a call that rejects or throws emits and outputs nothing', async () => {
  const { world, as } = await stage({ failOnRuleError: false });
  const ann = await world.connect();
  const heard = hear(ann);
  const outputs = [];
  world.consume('group', 'score', ({ n }) => outputs.push(n));
  await world.until(Promise.allSettled([ann.command('refuse'), ann.command('crash'), ann.command('add', { n: 2 })]));
  await as(ann.self.id, (self, ctx) => ctx.emit('news', { n: 1 }, { to: 'self' }));
  await world.step(30);
  expect({ heard, outputs }).toEqual({ heard: [1], outputs: [2] });
});

test('an event to self is not repeated by a reconnect', async () => {
  const { world, as } = await stage();
  const ann = await world.connect({ gateway: 0 });
  const heard = hear(ann);
  await as(ann.self.id, (self, ctx) => ctx.emit('news', { n: 1 }, { to: 'self' }));
  await world.until(() => heard.length > 0);
  world.gateways[0].kill();
  await world.step(40);
  expect([ann.status, heard]).toEqual(['connected', [1]]);
});
