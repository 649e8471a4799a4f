import { defineGame, defineSchema, t } from 'shardless';
import { connect } from 'shardless/client';
import { expect, test } from 'vitest';
import { PROTOCOL_1, withHello } from '../support/hello.ts';
import { untimedWorld } from '../support/untimed-world.ts';

const schema = defineSchema({
  world: { width: 400, height: 400 },
  interest: { radius: 40 },
  avatar: 'player',
  input: { dx: t.int(-1, 1) },
  entities: { player: {} },
});
const move = (self, input, dt) => void (self.x += input.dx * 5 * dt);

/** A predicting player who has held one key for a while. `freeze` stops its timers and listeners, as a busy page does. */
async function running(hello = {}) {
  const inputs = [];
  const tick = (self, { input, dt }) => (inputs.push(input.dx), move(self, input, dt));
  const join = (self) => void Object.assign(self, { x: 20, y: 20 });
  const world = await untimedWorld(defineGame(schema, { join, entities: { player: { tick } } }));
  const platform = withHello(world.cluster.platform(0), hello);
  let frozen = null;
  const run = (task) => void (frozen ? frozen.push(task) : task());
  const after = (ms, task) => {
    let cancelled = false;
    const cancel = platform.clock.after(ms, () => run(() => cancelled || task()));
    return () => ((cancelled = true), cancel());
  };
  const open = (url, events) =>
    platform.open(url, { ...events, message: (bytes) => run(events.message.bind(events, bytes.slice())) });
  const clock = { now: () => platform.clock.now(), after };
  const options = { network: { latencyMs: 60 }, platform: { ...platform, clock, open } };
  const client = await world.until(connect('ws://test', options));
  client.predict(move);
  client.setInput({ dx: 1 });
  await world.step(100);
  inputs.length = 0;
  const freeze = async (ms) => {
    frozen = [];
    await world.step(ms / 50);
    const tasks = frozen;
    frozen = null;
    for (const task of tasks) task();
  };
  return { world, client, inputs, freeze };
}

test.each([0, 200, 400, 600])(
  'a held key survives a stall of %i ms, and its release needs no correction',
  async (ms) => {
    const { world, client, inputs, freeze } = await running();
    const { corrections } = client.stats;
    await freeze(ms);
    await world.step(20);
    expect(new Set(inputs)).toEqual(new Set([1]));
    const before = client.stats.corrections;
    client.setInput({ dx: 0 });
    await world.step(30);
    expect(client.stats.corrections).toBe(ms === 0 ? corrections : before);
    expect(client.sample().get(client.self.id).x).toBeCloseTo(world.get(client.self.id).x, 1);
  },
);

test.each([
  [1, PROTOCOL_1, 250],
  [2, {}, 1000],
])('in protocol %i, silence turns the input neutral at its limit', async (_, hello, limitMs) => {
  const { inputs, freeze } = await running(hello);
  await freeze(2000);
  // Inputs were on their way; or the silence began before the freeze did.
  expect(50 * inputs.indexOf(0)).toBeGreaterThanOrEqual(limitMs === 250 ? 250 : 700);
  expect(50 * inputs.indexOf(0)).toBeLessThanOrEqual(limitMs + 200);
});
