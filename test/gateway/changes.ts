import { defineGame, defineSchema, t } from 'shardless';
import { isSnapshot } from '../../lib/protocol/snapshot.ts';
import { seededRandom } from '../../lib/runtime/random.ts';
import { untimedWorld } from '../support/untimed-world.ts';

/** A change of network must be got over in this long. */
const RECOVERY_MS = 3000;
export const LEAST_SHARE = 0.8;
const CLEAR = { latencyMs: 0, loss: 0, jitterMs: 0, bytesPerSecond: 0 };
/** Each has 60 bytes that change every tick, so the heavy stream fills its budget. */
const WOLVES = { light: 1, heavy: 20 };

/** One client, whose stream is `light` or `heavy`, on a network that a test changes. */
async function streaming({ tickRate, stream, seed = 1 }, network = {}) {
  const schema = defineSchema({
    world: { width: 100, height: 100, regions: [1, 1], tickRate },
    interest: { radius: 50 },
    avatar: 'player',
    entities: { player: {}, wolf: { mood: t.list(t.int(0, 2 ** 48 - 1), 10) } },
  });
  const tick = (self, ctx) => void (self.mood = Array.from({ length: 10 }, () => Math.floor(ctx.random() * 2 ** 48)));
  const join = (self) => void Object.assign(self, { x: 50, y: 50 });
  const world = await untimedWorld(defineGame(schema, { join, entities: { wolf: { tick } } }), { seed });
  for (let i = 0; i < WOLVES[stream]; i++) world.spawn('wolf', { x: 40 + i, y: 45 });
  const client = await world.connect({ latencyMs: network.latencyMs });
  const { clock } = world.cluster;
  const [{ snapshots }] = world.cluster.gateways[0].service.sessions.values();
  const sent = [];
  const { socket } = snapshots;
  const send = socket.send;
  socket.send = (bytes) => {
    if (isSnapshot(bytes)) sent.push({ at: clock.now(), bytes: bytes.length });
    return send(bytes);
  };
  const shown = [];
  client.on('snapshot', () => shown.push(clock.now()));
  const set = (conditions) => void Object.assign(client.network, CLEAR, conditions);
  const play = (ms) => world.step(Math.ceil((ms * tickRate) / 1000));
  return { world, client, clock, sent, shown, set, play };
}

/** The share of snapshots that would be shown if one left every tick: those that are neither lost nor overtaken. */
function allowedShare({ loss = 0, jitterMs = 0 }, tickMs) {
  const random = seededRandom(1);
  let [count, earliest] = [0, Infinity];
  for (let tick = 5000; tick > 0; tick--) {
    const at = random() < loss ? Infinity : tick * tickMs + random() * jitterMs;
    if (at < earliest) [count, earliest] = [count + 1, at];
  }
  return count / 5000;
}

/**
 * Plays on the network `from`, changes it to `to`, and measures the 3 s that follow the time for recovery (or 20 ticks).
 * `share` is of the snapshots that could have arrived then, by count or by size, whichever is worse. It counts those
 * that were sent, so that it does not depend on which the network happened to lose. `shown` and `allowed` do.
 */
export async function measureChange(setting) {
  const { tickRate, from, to } = setting;
  const tickMs = 1000 / tickRate;
  const { world, client, clock, sent, shown, set, play } = await streaming(setting, from);
  await play(Math.max(1000, 3 * tickMs) + 2 * (from.latencyMs ?? 0));
  const freeBytes = sent.at(-1).bytes;
  set(from);
  await play(from.bytesPerSecond ? 8000 + (setting.seed % 10) * 130 : 1000);
  set(to);
  const changedAt = clock.now();
  const spanMs = Math.max(3000, 20 * tickMs);
  await play(RECOVERY_MS + spanMs);
  const start = changedAt + RECOVERY_MS;
  const leftAt = start - (to.latencyMs ?? 0) / 2;
  const inSpan = sent.filter(({ at }) => at >= leftAt && at < leftAt + spanMs);
  const worth = inSpan.reduce((sum, { bytes }) => sum + Math.min(1, bytes / (0.9 * freeBytes)), 0);
  const result = {
    share: Math.min(1, worth / (spanMs / tickMs)),
    shown: shown.filter((at) => at >= start && at < start + spanMs).length,
    allowed: (allowedShare(to, tickMs) * spanMs) / tickMs,
    status: client.status,
  };
  await world.close();
  return result;
}

/** Each network is met, left, and freed of a limit, at each tick rate and with each stream. */
export function grid() {
  const changes = [];
  for (const loss of [0, 0.2, 0.4, 0.6]) {
    for (const latencyMs of [0, 200, 600, 1500]) {
      for (const jitterMs of [0, 40, 100]) {
        const network = { loss, latencyMs, jitterMs };
        changes.push({ kind: 'worse', from: { latencyMs: 40 }, to: network });
        if (jitterMs === 40) changes.push({ kind: 'better', from: network, to: { latencyMs: 40 } });
        if (jitterMs === 100 || latencyMs === 1500) continue;
        const bytesPerSecond = jitterMs === 0 ? 1500 : 5000;
        changes.push({ kind: 'lifted', from: { ...network, bytesPerSecond }, to: network });
      }
    }
  }
  const settings = [1, 5, 20, 60, 120].flatMap((tickRate) =>
    ['light', 'heavy'].flatMap((stream) => changes.map((change) => ({ tickRate, stream, ...change }))),
  );
  return settings.map((setting, i) => ({ ...setting, seed: i + 1 }));
}
