import { defineGame, defineSchema, t } from 'shardless';
import { connect } from 'shardless/client';
import { expect, test } from 'vitest';
import { BitWriter } from '../../lib/model/bits.ts';
import { isIncrement } from '../../lib/protocol/increment.ts';
import { isSnapshot } from '../../lib/protocol/snapshot.ts';
import { encodeUpdate } from '../../lib/protocol/update.ts';
import { seededRandom } from '../../lib/runtime/random.ts';
import { PROTOCOL_1, withHello } from '../support/hello.ts';
import { Oracle } from '../support/oracle.ts';
import { untimedWorld } from '../support/untimed-world.ts';

const SIDE = 160;

/** People who never walk straight, in four regions. */
async function plaza(options = {}, detail = undefined) {
  const fields = { heading: t.angle(8), hp: t.int(0, 100), speed: t.float(0, 10, 0.1).server() };
  const schema = defineSchema({
    world: { width: SIDE, height: SIDE, regions: [2, 2] },
    interest: { radius: 40, hysteresis: 4, detail },
    avatar: 'player',
    entities: { player: { ...fields, steps: t.int(0, 1e6).owner() }, walker: fields },
  });
  const oracle = new Oracle({ ...schema.interest, precision: schema.world.precision });
  const record = ({ id, x, y, heading, hp }, tick) => void oracle.record(tick, { id, x, y, heading, hp });
  const tick = (self, { random, dt, tick }) => {
    self.heading += (random() - 0.5) * 0.4;
    self.speed = Math.max(0, Math.min(10, self.speed + 2 * random() - 1));
    if (Math.hypot(self.x - SIDE / 2, self.y - SIDE / 2) > 35)
      self.heading = Math.atan2(SIDE / 2 - self.y, SIDE / 2 - self.x);
    if (random() < 0.02) self.hp = Math.floor(101 * random());
    if (self.kind === 'player' && tick % 3 === 0) self.steps = tick;
    self.x += Math.cos(self.heading) * self.speed * dt;
    self.y += Math.sin(self.heading) * self.speed * dt;
    record(self, tick);
  };
  const game = defineGame(schema, {
    populate({ bounds, random, spawn }) {
      for (let i = 0; i < 15; i++)
        spawn('walker', { x: bounds.x / 2 + 40 + 40 * random(), y: bounds.y / 2 + 40 + 40 * random(), speed: 5 });
    },
    join: (self, ctx) => record(self, ctx.tick),
    entities: { player: { tick }, walker: { tick } },
  });
  const world = await untimedWorld(game, { zones: 2, ...options });

  /** `hello` changes what the SDK says of itself, and `drops` takes snapshots without its knowing. */
  async function join({ hello = {}, network } = {}) {
    const line = { snapshots: [], sent: 0, drops: () => false };
    const platform = withHello(world.cluster.platform(0), hello);
    const open = (url, events) => {
      const message = (bytes) => {
        if (isSnapshot(bytes)) line.snapshots.push(bytes);
        if (!isSnapshot(bytes) || !line.drops()) events.message(bytes);
      };
      const socket = platform.open(url, { ...events, message });
      const send = (bytes) => {
        line.sent++;
        socket.send(bytes);
      };
      return { ...socket, send };
    };
    const client = await world.until(connect('ws://test', { network, platform: { ...platform, open } }));
    await world.step(20);
    line.snapshots.length = 0;
    const owned = [];
    client.on('snapshot', (at) => client.self.steps === at - (at % 3) || owned.push(at));
    const watch = oracle.watch(client);
    const { fullSnapshots } = client.stats;
    const verify = () => (watch.verify(), expect([owned, client.stats.fullSnapshots]).toEqual([[], fullSnapshots]));
    return { client, line, verify };
  }
  return { world, oracle, join };
}

const bytesOf = ({ snapshots }) => snapshots.reduce((sum, { length }) => sum + length, 0);
const shareOfIncrements = ({ snapshots }) => snapshots.filter(isIncrement).length / snapshots.length;

test('clients of both versions see the same, across borders, and increments take far fewer bytes', async () => {
  const { world, join } = await plaza();
  const network = { latencyMs: 100 };
  const [old, fresh] = [await join({ network, hello: PROTOCOL_1 }), await join({ network })];
  old.line.snapshots.length = 0;
  let shared = 0;
  for (let left = 200; left > 0; left--) {
    await world.step();
    for (const [id, { x, y, heading, hp }] of old.client.entities) {
      const other = fresh.client.entities.get(id);
      if (other && ++shared) expect([other.x, other.y, other.heading, other.hp]).toEqual([x, y, heading, hp]);
    }
  }
  expect(shared).toBeGreaterThan(200 * 20);
  for (const { verify } of [old, fresh]) verify();
  expect([shareOfIncrements(old.line), shareOfIncrements(fresh.line) > 0.9]).toEqual([0, true]);
  expect(bytesOf(fresh.line)).toBeLessThan(0.6 * bytesOf(old.line));
});

test.each([1, 2, 6])(
  'after %i snapshots vanish from a WebSocket, the view is exact within a round trip',
  async (count) => {
    const { world, join } = await plaza();
    const { client, line, verify } = await join({ network: { latencyMs: 200 } });
    for (let round = 0; round < 3; round++) {
      expect(isIncrement(line.snapshots.at(-1) ?? [0x80])).toBe(true);
      const { lostSnapshots } = client.stats;
      let left = count;
      line.drops = () => left-- > 0;
      await world.step(130 + round);
      // The next one shows the gap, and the gateway's answer takes the four ticks of a round trip.
      expect(client.stats.lostSnapshots - lostSnapshots).toBeGreaterThanOrEqual(count);
      expect(client.stats.lostSnapshots - lostSnapshots).toBeLessThanOrEqual(count + 5);
    }
    verify();
  },
);

test.each([1000, 200])(
  'views stay exact as loss comes and goes every few ticks, with a budget of %i',
  async (budgetBytes) => {
    const { world, join, oracle } = await plaza({ budgetBytes });
    const { client, line } = await join({ network: { latencyMs: 100 } });
    const random = seededRandom(budgetBytes);
    const faults = [];
    let judged = 0;
    client.on('snapshot', (tick) => {
      // A partial snapshot may leave an entity as it was.
      if (client.play.history.applied.at(-1).partial || ++judged < 0) return;
      faults.push(...oracle.judge(tick, client.self.id, client.entities, null));
    });
    for (let round = 0; round < 25; round++) {
      Object.assign(client.network, { loss: 0.3 * random(), jitterMs: round % 2 ? 0 : 90, duplicates: 0.1 });
      await world.step(1 + Math.floor(4 * random()));
      Object.assign(client.network, { loss: 0, jitterMs: 0, duplicates: 0 });
      await world.step(round % 4 === 0 ? 115 : 1 + Math.floor(8 * random()));
    }
    expect([faults, judged > 100, client.stats.fullSnapshots]).toEqual([[], true, 1]);
    expect(shareOfIncrements(line)).toBeGreaterThan(0.05);
  },
);

test('a viewer that is skipped for a while, and one that resumes, come back into step beside one that never left it', async () => {
  const { world, join } = await plaza({ graceSeconds: 5 });
  const [steady, starved] = [await join(), await join()];
  starved.client.network.bytesPerSecond = 700;
  await world.step(100);
  expect(starved.client.stats.lostSnapshots).toBeGreaterThan(20);
  starved.client.network.bytesPerSecond = 0;
  await world.step(100);
  starved.client.connection.socket.close();
  await world.step(30);
  expect(starved.line.snapshots.slice(-10).some(isIncrement)).toBe(true);
  for (const [id, { x, y }] of starved.client.entities)
    expect(Math.hypot(x - world.get(id).x, y - world.get(id).y)).toBeLessThan(0.015);
  steady.verify();
});

test('a client that frees its window and never ACKs does not make its link keep history', async () => {
  const { world, join } = await plaza();
  const { client } = await join();
  const { connection, model } = client.play;
  const ack = { ticks: [], heldMs: 0, probed: 2 ** 40 };
  const update = encodeUpdate(new BitWriter(), model, { ack, predicting: false, inputs: [], lossless: true }, 2);
  const sendUpdate = connection.sendUpdate.bind(connection);
  connection.sendUpdate = () => sendUpdate(update);
  const [{ snapshots }] = world.cluster.gateways[0].service.sessions.values();
  // Its own handoffs would end the chain anyway.
  let oldest = 0;
  for (let left = 300; left > 0; left--) {
    await world.step();
    if (snapshots.chain) oldest = Math.max(oldest, snapshots.chain.tick - snapshots.chain.ackedTick);
  }
  expect(oldest).toBeGreaterThan(60);
  expect(oldest).toBeLessThanOrEqual(122);
});

test('a client whose input stays the same sends under five packets a second', async () => {
  const { world, join } = await plaza();
  const { line } = await join({ network: { latencyMs: 100 } });
  line.sent = 0;
  await world.step(200);
  expect(line.sent).toBeGreaterThan(30);
  expect(line.sent).toBeLessThan(50);
});

test.each([
  [{ protocol: 2, upTo: undefined }, true],
  [{ protocol: 1, upTo: 9 }, true],
  [{ protocol: 1, upTo: 'all' }, false],
])('the hello %j gets version 2: %s', async (hello, expected) => {
  const { world, join } = await plaza();
  const { line } = await join({ hello });
  await world.step(5);
  expect(line.snapshots.some(isIncrement)).toBe(expected);
});

test.each([{}, { hello: PROTOCOL_1 }, { network: { loss: 0.2, latencyMs: 100 } }])(
  'with interest.detail, each position is within the precision of its distance, and takes fewer bytes: %j',
  async (options) => {
    const detail = [
      { beyond: 10, precision: 0.05 },
      { beyond: 20, precision: 0.3 },
    ];
    const play = async (levels) => {
      const { world, join, oracle } = await plaza({}, levels);
      const { client, line } = await join(options);
      const worst = [0, 0, 0];
      const comings = [];
      client.on('leave', ({ x, y }) => comings.push(Math.hypot(x - client.self.x, y - client.self.y)));
      client.on('snapshot', (tick) => {
        const truth = oracle.truth.get(tick);
        const self = truth.get(client.self.id);
        for (const [id, seen] of client.entities) {
          const { x, y, heading, hp } = truth.get(id);
          const level = detail.filter(({ beyond }) => Math.hypot(x - self.x, y - self.y) > beyond).length;
          worst[level] = Math.max(worst[level], Math.abs(seen.x - x), Math.abs(seen.y - y));
          if (seen.heading !== heading || seen.hp !== hp) worst[level] = Infinity;
        }
      });
      await world.step(200);
      expect(Math.min(...comings)).toBeGreaterThan(35);
      return { worst, bytes: bytesOf(line) };
    };
    const [exact, coarse] = [await play(undefined), await play(detail)];
    expect(Math.max(...exact.worst)).toBeLessThanOrEqual(0.01);
    expect(coarse.worst.map((error, level) => error <= [0.01, 0.05, 0.3][level])).toEqual([true, true, true]);
    expect(coarse.worst[2]).toBeGreaterThan(0.1);
    expect(coarse.bytes).toBeLessThan(0.9 * exact.bytes);
  },
);
