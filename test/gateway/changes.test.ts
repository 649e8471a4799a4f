import { defineGame, defineSchema, t } from 'shardless';
import { expect, test } from 'vitest';
import { seededRandom } from '../../lib/runtime/random.ts';
import { untimedWorld } from '../support/untimed-world.ts';
import { grid, LEAST_SHARE, measureChange } from './changes.ts';

const random = seededRandom(1);
const groups = new Map();
for (const setting of grid()) {
  const key = `${setting.kind} ${setting.tickRate}`;
  groups.set(key, [...(groups.get(key) ?? []), setting]);
}
/** One setting of each kind at each tick rate. `npm run soak:network` runs them all. */
const sample = [...groups.values()].map((settings) => settings[Math.floor(random() * settings.length)]);

test.each(sample)(
  'a $stream stream at $tickRate ticks a second recovers in 3 s, from $from to $to',
  async (setting) => {
    const { share, status } = await measureChange(setting);
    expect(share).toBeGreaterThanOrEqual(LEAST_SHARE);
    expect(status).toBe('connected');
  },
);

test.each([1, 2, 3])('60%% loss and 500 ms, met in play, cost little more than the loss (seed %i)', async (seed) => {
  const to = { loss: 0.6, latencyMs: 500 };
  const { share, shown, allowed } = await measureChange({ tickRate: 20, stream: 'heavy', seed, from: {}, to });
  expect(share).toBeGreaterThanOrEqual(LEAST_SHARE);
  expect(shown).toBeGreaterThan(allowed / 2);
});

test.each([
  [120, { latencyMs: 600 }],
  [120, { latencyMs: 2500 }],
  [60, { latencyMs: 1000, loss: 0.1 }],
  [5, { latencyMs: 600 }],
])('at %i ticks a second on %o, snapshots arrive and inputs are applied', async (tickRate, network) => {
  const count = t.int(0, 1e6);
  const schema = defineSchema({
    world: { width: 100, height: 100, regions: [1, 1], tickRate },
    interest: { radius: 50 },
    avatar: 'player',
    entities: { player: {} },
    input: { step: count },
  });
  const applied = new Set();
  const tick = (_, { input }) => void (input.step > 0 && applied.add(input.step));
  const world = await untimedWorld(defineGame(schema, { entities: { player: { tick } } }), { seed: 1 });
  const client = await world.connect(network);
  await world.step(5 * tickRate);
  const ticks = 4 * tickRate;
  const before = client.stats.snapshots;
  for (let step = 1; step <= ticks; step++) {
    client.setInput({ step });
    await world.step();
  }
  const snapshots = client.stats.snapshots - before;
  await world.step(3 * tickRate);
  await world.close();
  expect(snapshots).toBeGreaterThanOrEqual(0.9 * (1 - (network.loss ?? 0)) * ticks);
  expect(applied.size).toBeGreaterThanOrEqual(0.9 * ticks);
});
