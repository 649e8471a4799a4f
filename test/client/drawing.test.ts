import { defineGame, defineSchema, t } from 'shardless';
import { describe, expect, test } from 'vitest';
import { untimedWorld } from '../support/untimed-world.ts';

const SPEED = 8;
const FRAME_MS = 1000 / 60;
const WALL_Y = 110;

const schema = defineSchema({
  world: { width: 400, height: 200, regions: [2, 1] },
  interest: { radius: 50 },
  avatar: 'player',
  entities: { player: { facing: t.angle(8), strides: t.int(0, 1e6).owner() } },
  params: { x: t.int(0, 400), y: t.int(0, 200) },
  input: { dx: t.float(-1, 1, 0.01), dy: t.float(-1, 1, 0.01) },
  commands: { shoot: { x: t.float(0, 400, 0.01), y: t.float(0, 200, 0.01), rewind: t.bool() } },
  results: { shoot: { miss: t.float(0, 100, 0.001), ticksBack: t.float(0, 100, 0.01) } },
});

/** A slanted wall, so that sliding along it is no round number. */
function move(self, { dx, dy }, dt) {
  if (dx === 0 && dy === 0) return;
  self.x += dx * SPEED * dt;
  self.y = Math.min(self.y + dy * SPEED * dt, WALL_Y + (self.x - 200) / 7);
  self.facing = Math.atan2(dy, dx);
  self.strides++;
}

const game = defineGame(schema, {
  join(self, { params }) {
    self.x = params.x;
    self.y = params.y;
  },
  entities: {
    player: {
      tick: (self, ctx) => move(self, ctx.input, ctx.dt),
      commands: {
        shoot(self, { x, y, rewind }, ctx) {
          const [target] = ctx.nearby(50, 'player', rewind ? { atTick: ctx.viewTick } : undefined);
          return { miss: Math.hypot(target.x - x, target.y - y), ticksBack: ctx.tick - ctx.viewTick };
        },
      },
    },
  },
});

/** Draws at 60 frames a second, and returns where an entity was in each frame. */
async function film(world, client, id, frames, eachFrame = (frame) => frame) {
  const path = [];
  for (let frame = 0; frame < frames; frame++) {
    eachFrame(frame);
    await world.cluster.clock.advance(FRAME_MS);
    path.push({ ...client.sample().get(id) });
  }
  return path;
}

const steps = (path, key = 'x') => path.slice(1).map((point, i) => point[key] - path[i][key]);
const BAD = { latencyMs: 150, loss: 0.1 };

describe('prediction, at 150 ms and 10% loss', () => {
  async function predicting(seed, params = { x: 190, y: 100 }) {
    const world = await untimedWorld(game, { zones: 2, seed });
    const me = await world.connect({ ...BAD, params });
    me.predict(move);
    await film(world, me, me.self.id, 300);
    return { world, me };
  }

  test('the avatar answers a key in the next frame, and never steps back when it is let go', async () => {
    const { world, me } = await predicting(1);
    for (let press = 0; press < 12; press++) {
      const before = me.sample().get(me.self.id).x;
      me.setInput({ dx: 1 });
      const path = await film(
        world,
        me,
        me.self.id,
        31 + press,
        (frame) => frame === 7 + press && me.setInput({ dx: 0 }),
      );
      expect(path[0].x - before).toBeGreaterThan(0.3 * SPEED * (FRAME_MS / 1000));
      expect(Math.min(...steps(path))).toBeGreaterThanOrEqual(-0.01);
    }
    await world.step(20);
    expect(me.self.x).toBeGreaterThan(200);
    expect(me.sample().get(me.self.id)).toMatchObject({ x: world.get(me.self.id).x, strides: me.self.strides });
  });

  test.each([1, 2, 3])('sliding along a wall and over a border brings no correction (seed %i)', async (seed) => {
    const { world, me } = await predicting(seed);
    const random = world.cluster.fork();
    const before = me.stats.corrections;
    await film(world, me, me.self.id, 2400, (frame) => {
      if (frame % 23 === 0)
        me.setInput({ dx: (Math.floor(frame / 400) % 2 ? -1 : 1) * (0.3 + 0.7 * random()), dy: random() });
    });
    expect(world.get(me.self.id).y).toBeCloseTo(WALL_Y + (world.get(me.self.id).x - 200) / 7, 1);
    for (const zone of world.zones) expect(await zone.metric('shardless_handoffs_total')).toBeGreaterThan(0);
    expect(me.stats.lostSnapshots).toBeGreaterThan(50);
    expect(me.stats.corrections - before).toBe(0);
  });

  test('a push by the server is smoothed, and a teleport is not', async () => {
    const { world, me } = await predicting(1);
    const before = me.stats.corrections;
    world.set(me.self.id, { x: 192 });
    const pushed = await film(world, me, me.self.id, 90);
    expect(Math.max(...steps(pushed))).toBeLessThan(0.5);
    expect(pushed.at(-1).x).toBeCloseTo(192, 2);
    expect(me.stats.corrections).toBe(before + 1);

    world.set(me.self.id, { x: 350 });
    const teleported = await film(world, me, me.self.id, 60);
    expect([...new Set(teleported.map(({ x }) => Math.round(x)))]).toEqual([192, 350]);
  });
});

describe('interpolation', () => {
  async function watching(network, seed = 1) {
    const world = await untimedWorld(game, { zones: 2, gateways: 2, seed });
    const me = await world.connect({ ...network, params: { x: 200, y: 80 } });
    const other = await world.connect({ ...network, params: { x: 170, y: 90 } });
    await film(world, me, other.self.id, 300);
    return { world, me, other };
  }

  test.each([1, 2, 3])('another player crosses a border with no step back and no jump (seed %i)', async (seed) => {
    const { world, me, other } = await watching({ ...BAD, jitterMs: 20 }, seed);
    const path = await film(world, me, other.self.id, 600, (frame) => other.setInput({ dx: frame % 120 < 90 ? 1 : 0 }));
    expect(path.at(-1).x).toBeGreaterThan(220);
    expect(Math.min(...steps(path))).toBeGreaterThanOrEqual(-0.01);
    expect(Math.max(...steps(path))).toBeLessThan(1.3 * SPEED * (FRAME_MS / 1000));
  });

  test('the delay grows with loss, and shrinks again', async () => {
    const { world, me, other } = await watching({});
    const delay = async () => {
      other.setInput({ dx: -Math.sign(other.self.x - 200) * 0.4 });
      await film(world, me, other.self.id, 600);
      return Math.abs(world.get(other.self.id).x - me.sample().get(other.self.id).x) / (0.4 * SPEED);
    };
    const good = await delay();
    me.network.loss = 0.3;
    expect(await delay()).toBeGreaterThan(good + 0.05);
    me.network.loss = 0;
    expect(await delay()).toBeLessThan(0.1);
  });

  test('without snapshots an entity goes on briefly, waits, and then catches up without a jump', async () => {
    const { world, me, other } = await watching({});
    other.setInput({ dx: 1 });
    const start = (await film(world, me, other.self.id, 60)).at(-1);
    me.network.loss = 1;
    const blind = await film(world, me, other.self.id, 40);
    expect(blind.at(-1).x - start.x).toBeGreaterThan(0.1 * SPEED);
    expect(blind.at(-1).x - start.x).toBeLessThan(0.2 * SPEED);
    me.network.loss = 0;
    const after = await film(world, me, other.self.id, 60);
    expect(Math.max(...steps([blind.at(-1), ...after]))).toBeLessThan(1);
    expect(other.self.x - after.at(-1).x).toBeLessThan(0.3 * SPEED);
  });

  test('an angle turns by the short way, and a teleport is not smeared', async () => {
    const { world, me, other } = await watching({});
    world.set(other.self.id, { facing: 0.2 });
    await film(world, me, other.self.id, 20);
    world.set(other.self.id, { facing: -0.2, x: 180 });
    const path = await film(world, me, other.self.id, 20);
    expect(path.every(({ facing }) => Math.cos(facing) > Math.cos(0.21))).toBe(true);
    expect(new Set(path.map(({ facing }) => facing)).size).toBeGreaterThan(3);
    expect([...new Set(path.map(({ x }) => x))]).toEqual([170, 180]);
  });
});

describe('lag compensation, at 150 ms', () => {
  test.each([
    ['the same zone', 150, 130],
    ['left to right', 190, 205],
    ['right to left', 210, 170],
    ['while the target crosses', 180, 192],
  ])('a shot at where a running target was drawn hits it: %s', async (_, shooterX, targetX) => {
    const world = await untimedWorld(game, { zones: 2 });
    const me = await world.connect({ latencyMs: 150, params: { x: shooterX, y: 80 } });
    const target = await world.connect({ params: { x: targetX, y: 90 } });
    await film(world, me, target.self.id, 120);
    target.setInput({ dx: 1 });
    const shots = [];
    await film(world, me, target.self.id, 150, (frame) => {
      const { x, y } = me.sample().get(target.self.id);
      if (frame > 30) shots.push(me.command('shoot', { x, y, rewind: frame % 2 === 0 }));
    });
    const misses = (await world.until(Promise.all(shots))).map(({ miss }) => miss);
    expect(Math.max(...misses.filter((_, i) => i % 2 === 1))).toBeLessThan(0.05);
    expect(Math.min(...misses.filter((_, i) => i % 2 === 0))).toBeGreaterThan(1);
  });

  test('a client cannot claim to have looked further back than half a second', async () => {
    const world = await untimedWorld(game);
    const me = await world.connect({ latencyMs: 1200, params: { x: 100, y: 80 } });
    await world.connect({ params: { x: 110, y: 80 } });
    const { ticksBack } = await world.until(me.command('shoot', { x: 110, y: 80, rewind: true }));
    expect(ticksBack).toBe(10);
  });
});
