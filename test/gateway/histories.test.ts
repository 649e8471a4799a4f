import fc from 'fast-check';
import { t } from 'shardless';
import { expect, test } from 'vitest';
import { History } from '../../lib/client/history.ts';
import { seededRandom } from '../../lib/runtime/random.ts';
import { BitWriter } from '../../lib/model/bits.ts';
import { SNAPSHOT_WINDOW } from '../../lib/protocol/protocol.ts';
import { Track } from '../../lib/replication/track.ts';
import { decodeUpdate, encodeUpdate } from '../../lib/protocol/update.ts';
import { Version } from '../../lib/replication/version.ts';
import { Backlog } from '../../services/gateway/snapshots/backlog.ts';
import { Baselines } from '../../services/gateway/snapshots/baselines.ts';
import { SnapshotEncoder } from '../../services/gateway/snapshots/encoder.ts';
import { Herd, anySetting, modelOf, plain, runs } from '../wire/arbitraries.ts';

/** Both ends of one client's snapshots, with nothing between them. */
class Pair {
  baselines = new Baselines();
  despawned = new Map();
  offset = null;
  inputAck = 0;
  inputLead = 0;
  owned = [];

  constructor(model, selfId, budgetBytes = 1e6, weights = [1, 1], protocol = 2) {
    Object.assign(this, {
      protocol,
      model,
      selfId,
      budgetBytes,
      history: new History(model, protocol),
      backlog: new Backlog(model, weights),
    });
  }

  get baseline() {
    return this.baselines.baseline;
  }

  encode(encoder, tick, versions) {
    const bytes = encoder.encode(this, versions).slice();
    this.baselines.add({ tick, sentAt: 0, owned: this.owned, versions, edits: encoder.edits });
    this.sentTick = tick;
    return bytes;
  }

  send(tick, versions) {
    this.encoder ??= new SnapshotEncoder(this.model);
    this.encoder.begin(tick);
    return this.encode(this.encoder, tick, versions);
  }

  ack() {
    const ack = { ticks: this.history.ackTicks(), heldMs: 0, probed: this.history.probed };
    const bytes = encodeUpdate(new BitWriter(), this.model, { ack, predicting: false, inputs: [] });
    return () => this.baselines.acknowledge(decodeUpdate(bytes, this.model).ack);
  }
}

const networks = fc.record({ loss: fc.constantFrom(0, 0.3, 0.9), delay: fc.constantFrom(1, 4, 45) });
const firstTicks = fc.constantFrom(0, 2 ** 14 - 30, 2 ** 31 - 30, 2 ** 32 - 30);
const BUSY_TICKS = 70;
const CALM_TICKS = 30;

/** A client of each protocol shares one encoder. After a busy time on a bad network, the world rests and the network mends. */
function play(setting, seed, first, { loss, delay }, budgetBytes, counts) {
  const random = seededRandom(seed);
  const herd = new Herd(setting, random, 12, first);
  herd.leaps = false;
  const [self] = herd.members;
  const encoder = new SnapshotEncoder(setting.model);
  const clients = [1, 2].map((protocol) => ({
    pair: new Pair(setting.model, self.id, budgetBytes, undefined, protocol),
    seen: new Set([self]),
    truth: new Map(),
    views: new Map([[-1, []]]),
    latest: -1,
  }));
  let flying = [];
  for (let tick = first + 1; tick <= first + BUSY_TICKS + CALM_TICKS; tick++) {
    const busy = tick <= first + BUSY_TICKS;
    const transmit = (deliver) => {
      if (!busy) return deliver();
      for (let copies = random() < loss ? 0 : herd.pick([1, 1, 2]); copies > 0; copies--) {
        flying.push({ at: tick + Math.floor(random() * delay), deliver });
      }
    };
    if (busy) herd.step(tick);
    encoder.begin(tick);
    for (const client of clients) {
      const { pair, seen, truth, views } = client;
      if (busy) {
        for (const member of herd.members.slice(1)) if (random() < 0.1 && !seen.delete(member)) seen.add(member);
        pair.owned = herd.pick(setting.owned);
      }
      const versions = herd.members.filter((member) => seen.has(member)).map(({ version }) => version);
      truth.set(tick, { view: versions.map(plain), owned: pair.owned });
      if (pair.baselines.full) {
        const { sentTick } = pair;
        transmit(() => (pair.history.probed = Math.max(pair.history.probed, sentTick)));
      } else {
        const bytes = pair.encode(encoder, tick, versions);
        transmit(() => {
          const applied = pair.history.apply(bytes, 0);
          if (!applied) return;
          const view = applied.versions.map(plain);
          expect([applied.tick, applied.owned]).toEqual([tick, truth.get(tick).owned]);
          expect(tick).toBeGreaterThan(client.latest);
          expect(applied.versions[0].id).toBe(self.id);
          counts[applied.partial ? 'partial' : 'complete']++;
          // Each entity is as it is now, or in a partial snapshot as the client last had it, and never older.
          const allowed = [...truth.get(tick).view, ...views.get(client.latest)];
          if (applied.partial) expect(view.filter((entity) => !allowed.includes(entity))).toEqual([]);
          else expect(view).toEqual(truth.get(tick).view);
          views.set((client.latest = tick), view);
        });
      }
      const ack = pair.ack();
      transmit(() => {
        const confirmed = ack();
        expect(confirmed).not.toBe('refused');
        if (confirmed) expect(pair.baseline.versions.map(plain)).toEqual(views.get(pair.baseline.tick));
      });
    }
    const due = flying.filter(({ at }) => at <= tick);
    flying = flying.filter(({ at }) => at > tick);
    for (const { deliver } of due) deliver();
  }
  const last = first + BUSY_TICKS + CALM_TICKS;
  for (const { views, truth } of clients) expect(views.get(last)).toEqual(truth.get(last).view);
}

test('with a generous budget, every applied snapshot is exact, whatever the network does', () => {
  const counts = { partial: 0, complete: 0 };
  fc.assert(
    fc.property(anySetting, fc.nat(), firstTicks, networks, (...history) => play(...history, 1e6, counts)),
    runs(40),
  );
  expect(counts.partial).toBe(0);
  expect(counts.complete).toBeGreaterThan(2000);
});

test('with a tiny budget, both ends agree on each baseline, nothing goes back, and the view heals', () => {
  const counts = { partial: 0, complete: 0 };
  fc.assert(
    fc.property(anySetting, fc.nat(), firstTicks, networks, fc.constantFrom(8, 32, 90), (...history) =>
      play(...history, counts),
    ),
    runs(60),
  );
  expect(counts.partial).toBeGreaterThan(500);
});

const model = modelOf({ player: { hp: t.int(0, 1e6) }, wolf: { hp: t.int(0, 1e6) } });
const ORIGIN = Track.still(0, { x: 0, y: 0, z: 0 });
const player = (hp) => new Version(1, model.avatar, 0, ORIGIN, [hp]);
const wolves = (count) =>
  Array.from({ length: count }, (_, i) => new Version(2 + i, model.kinds.get('wolf'), 0, ORIGIN, [i]));

test.each([[[3, 5]], [[5, 3]], [[3, 5, 3, 5]], [[5, 5, 3, 3]]])(
  'after an ACK of 1, deltas %j leave state 5',
  (order) => {
    const pair = new Pair(model, 1);
    pair.history.apply(pair.send(1, [player(1)]), 0);
    pair.ack()();
    const deltas = { 3: pair.send(3, [player(3), ...wolves(1)]), 5: pair.send(5, [player(5)]) };
    const applied = order.map((tick) => pair.history.apply(deltas[tick], 0)).filter(Boolean);
    expect(applied.map(({ tick }) => tick)).toEqual(order[0] === 3 ? [3, 5] : [5]);
    expect(applied.at(-1).baselineTick).toBe(1);
    expect(applied.at(-1).versions.map(plain)).toEqual([plain(player(5))]);
  },
);

test.each([2 ** 8, 2 ** 14, 2 ** 31, 2 ** 32])('ticks and input numbers pass %d, and a long silence', (wrap) => {
  const pair = new Pair(model, 1);
  const ticks = [-2, -1, 0, 1, 9000, 9001, 9001 + 2 ** 14, 9002 + 2 ** 14].map((offset) => wrap + offset);
  ticks.forEach((tick, i) => {
    pair.inputAck = tick;
    const applied = pair.history.apply(pair.send(tick, [player(i)]), tick + 3);
    expect(applied).toMatchObject({ tick, inputAck: tick, baselineTick: ticks[i - 1] ?? -1 });
    expect(applied.versions[0].values).toEqual([i]);
    pair.ack()();
  });
});

test('the avatar is in a partial snapshot, however urgent the rest is', () => {
  const pair = new Pair(model, 1, 100, [1, 1e9]);
  const applied = pair.history.apply(pair.send(1, [player(1), ...wolves(50)]), 0);
  expect(applied.partial).toBe(true);
  expect(applied.versions[0].id).toBe(1);
});

test('an entity is shown whether it just fits the budget or just does not', () => {
  const wordy = modelOf({ player: { hp: t.int(0, 1e6) }, wolf: { text: t.string(200) } });
  for (let length = 60; length < 110; length++) {
    const pair = new Pair(wordy, 1, 100);
    const large = new Version(2 ** 50, wordy.kinds.get('wolf'), 0, ORIGIN, ['a'.repeat(length)]);
    const versions = [player(1), large];
    expect(pair.history.apply(pair.send(1, versions), 0).versions.map(plain)).toEqual(versions.map(plain));
  }
});

test('many despawns do not swell a snapshot under the smallest budget', () => {
  const pair = new Pair(model, 1, 15);
  for (let id = 2; id < 500; id++) pair.despawned.set(id, 1);
  expect(pair.send(1, [player(1)]).length).toBeLessThan(30);
});

test('a window of snapshots that is lost whole is forgotten with the answer to a probe', () => {
  const pair = new Pair(model, 1);
  const lost = Array.from({ length: SNAPSHOT_WINDOW }, (_, i) => pair.send(i + 1, [player(i)]));
  expect(pair.baselines.versionsOf(1)).toHaveLength(SNAPSHOT_WINDOW + 1);
  pair.history.probed = SNAPSHOT_WINDOW;
  pair.ack()();
  expect(pair.baselines.versionsOf(1)).toHaveLength(1);
  expect(pair.history.apply(lost.at(-1), 0)).toBeNull();
});
