import { expect, test } from 'vitest';
import { seededRandom } from '../../lib/runtime/random.ts';
import { defineGame, defineSchema, t } from '../../lib/schema/index.ts';
import { untimedWorld } from '../support/untimed-world.ts';

const RADIUS = 25;
const n = t.int(0, 1e6);
const schema = defineSchema({
  world: { width: 200, height: 200, regions: [2, 2], maxSpeed: 40 },
  interest: { radius: RADIUS, hysteresis: 2 },
  avatar: 'player',
  entities: { player: {}, imp: { n, hidden: t.bool(), life: n.server(), padding: t.string(40) } },
  params: { x: t.int(0, 200), y: t.int(0, 200) },
  events: { cry: { n, tick: n, padding: t.string(200) } },
});

/** Imps walk, teleport, hide, breed and die around a corner. `truth` has each as it ended each tick. */
async function impWorld({ seed, zones, budgetBytes, imps, cries, cryBytes = 0 }) {
  const truth = new Map();
  const emitted = [];
  const state = { running: false };
  const game = defineGame(schema, {
    join: (self, ctx) => void Object.assign(self, ctx.params),
    entities: {
      imp: {
        visibleTo: (self) => !self.hidden,
        tick(self, ctx) {
          const { random, tick } = ctx;
          const somewhere = () => ({ x: 40 + 120 * random(), y: 70 + 60 * random() });
          const deed = state.running ? random() : 1;
          if (deed < 0.02) Object.assign(self, somewhere());
          else if (deed < 0.04) self.hidden = !self.hidden;
          else if (deed < 0.06 && self.life === 0)
            ctx.spawn('imp', { ...somewhere(), life: 1 + Math.floor(3 * random()) });
          else if (deed < 1) Object.assign(self, { x: self.x + 2 * random() - 1, y: self.y + 2 * random() - 1 });
          if (deed < 1) self.padding = String(random());
          const dies = self.life > 0 && --self.life === 0;
          if (dies) ctx.despawn();
          else truth.set(`${self.id} ${tick}`, { x: self.x, y: self.y, hidden: self.hidden });
          if (!state.running || !(dies || deed < 0.04 || random() < cries)) return;
          ctx.emit('cry', { n: ++self.n, tick, padding: 'a'.repeat(cryBytes) }, { to: 'nearby' });
          emitted.push({ id: self.id, n: self.n, tick });
        },
      },
    },
  });
  const world = await untimedWorld(game, { seed, zones, budgetBytes });
  const random = seededRandom(seed);
  for (let i = 0; i < imps; i++) world.spawn('imp', { x: 75 + 50 * random(), y: 75 + 50 * random() });
  const sees = ({ self }, id, tick) => {
    const imp = truth.get(`${id} ${tick}`);
    return Boolean(imp && !imp.hidden && Math.hypot(imp.x - self.x, imp.y - self.y) < RADIUS - 0.1);
  };
  return { world, state, emitted, sees };
}

test.each([
  { seed: 1, zones: 1, budgetBytes: 1000, loss: 0 },
  { seed: 2, zones: 4, budgetBytes: 1000, loss: 0.3 },
  { seed: 3, zones: 2, budgetBytes: 250, loss: 0 },
  { seed: 4, zones: 4, budgetBytes: 250, loss: 0.2 },
  { seed: 5, zones: 3, budgetBytes: 400, loss: 0.4 },
])('a nearby event reaches whoever saw its emitter, once, and after its state: %o', async (options) => {
  const { world, state, emitted, sees } = await impWorld({ ...options, imps: 40, cries: 0.03 });
  const faults = [];
  const listeners = [];
  for (const params of [
    { x: 95, y: 95 },
    { x: 110, y: 103 },
    { x: 70, y: 105 },
  ]) {
    const client = await world.connect({ params, loss: options.loss, latencyMs: 40, jitterMs: 20 });
    const heard = new Set();
    client.onEvent('cry', ({ n, tick }, from) => {
      const fault = (what) => faults.push(`cry ${n} of ${from} at ${tick}, heard at ${client.tick}: ${what}`);
      const imp = client.entities.get(from);
      // One that has just teleported may still be on its way to being shown.
      const stayed = Array.from({ length: client.tick - tick + 2 }, (_, i) => sees(client, from, tick - 1 + i));
      if (heard.has(`${from} ${n}`)) fault('a repeat');
      if (client.tick < tick) fault('before its tick');
      if (imp && imp.n < n) fault(`its emitter is at ${imp.n}`);
      if (!imp && stayed.every(Boolean)) fault('before its enter');
      heard.add(`${from} ${n}`);
    });
    listeners.push({ client, heard });
  }
  await world.step(20);
  state.running = true;
  await world.step(200);
  state.running = false;
  await world.step(60);

  const owed = listeners.flatMap(({ client, heard }) =>
    emitted
      .filter(({ id, tick }) => sees(client, id, tick) || sees(client, id, tick - 1))
      .map((cry) => ({ ...cry, heard: heard.has(`${cry.id} ${cry.n}`) })),
  );
  expect(faults.slice(0, 5)).toEqual([]);
  expect(owed.length).toBeGreaterThan(200);
  expect(owed.filter(({ heard }) => !heard)).toEqual([]);
  const partial = await world.gateways[0].metric('shardless_partial_snapshots_total');
  if (options.budgetBytes < 1000) expect(partial).toBeGreaterThan(50);
});

test('a flood of events keeps to the byte budget, and what is dropped is counted', async () => {
  const { world, state } = await impWorld({ seed: 1, zones: 1, budgetBytes: 500, imps: 30, cries: 1, cryBytes: 100 });
  const [client, gateway] = [await world.connect({ params: { x: 100, y: 100 } }), world.gateways[0]];
  let heard = 0;
  client.onEvent('cry', () => heard++);
  await world.step(10);
  const before = client.stats;
  state.running = true;
  await world.step(100);
  expect(client.stats.bytesReceived - before.bytesReceived).toBeLessThan(100 * 500 * 1.05);
  expect(client.stats.snapshots - before.snapshots).toBe(100);
  expect(heard).toBeGreaterThan(100);
  expect(await gateway.metric('shardless_dropped_events_total')).toBeGreaterThan(100);
});
