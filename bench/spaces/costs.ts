import { seededRandom } from '../../lib/runtime/random.ts';
import { t } from '../../lib/schema/fields.ts';
import { defineGame, type Game } from '../../lib/schema/game.ts';
import { defineSchema } from '../../lib/schema/schema.ts';
import type { Self } from '../../lib/schema/types.ts';
import { FIELDS, traceGame } from '../game.ts';
import { cpuMicros, infoOf, NO_REWRITES, withSite } from '../processes/probes.ts';
import { Rig, type RigOptions } from '../rig.ts';
import { SAMPLED_CLIENTS, WARM_UP_TICKS } from '../shardless.ts';
import { quantile } from '../statistics.ts';
import { advance, newWalker, PRECISION, RADIUS, STATES, TICK_RATE, Trace, type Walker } from '../workloads.ts';

const GROUPS = 2000;
const GROUP = { players: 5, movers: 20, side: 60 };
const PLAYERS = GROUPS * GROUP.players;
/** In one space the groups are on plots that are out of one another's sight, three by three to a region. */
const PLOTS = { across: 45, pitch: 120 };
const BOSSES = 20;
const LOGINS_PER_TICK = 200;
const STRETCHES = 15;

export interface Cost {
  /** For one player and one tick: zones, gateway and Redis together. */
  micros: number;
  /** For one tick. */
  borderBytes: number;
  inView: number;
}

interface Contender {
  trace: Rig['trace'];
  options: RigOptions;
}

/** Runs one stretch of ticks, in a world that is warm. */
type Stretch = (ticks: number) => Promise<Cost>;

function withRig<Result>({ trace, options }: Contender, run: (stretch: Stretch) => Promise<Result>): Promise<Result> {
  return withSite(async ({ server, redis }) => {
    const { players = trace.workload.size } = trace.workload;
    const redisPid = await infoOf(redis, 'process_id');
    const rig = await Rig.start(trace, { ...options, redis: server.url });
    for (let i = 0; i < players; i++) {
      rig.connect(i, i < SAMPLED_CLIENTS);
      if (i % LOGINS_PER_TICK === 0) await rig.tick(false);
    }
    for (let i = 0; i < WARM_UP_TICKS; i++) await rig.tick();

    const spentMicros = (): number => {
      const { user, system } = process.cpuUsage();
      return user + system + cpuMicros([redisPid]) - 1000 * rig.playingMs;
    };
    const borderBytes = async (): Promise<number> => {
      const counters = rig.registries.map((each) => each.getSingleMetric('shardless_border_sent_bytes_total')!.get());
      return (await Promise.all(counters)).reduce((sum, { values }) => sum + values[0].value, 0);
    };
    const stretch: Stretch = async (ticks) => {
      for (const player of rig.players) player.bytes = 0;
      const [bytes, micros] = [await borderBytes(), spentMicros()];
      for (let i = 0; i < ticks; i++) await rig.tick();
      const spent = spentMicros() - micros;
      const sampled = rig.players.slice(0, SAMPLED_CLIENTS);
      if (
        rig.players.some((player) => player.bytes < ticks) ||
        sampled.some(({ latest }) => latest?.tick !== rig.lastTick)
      )
        throw new Error('some player was not served');
      const inView = sampled.reduce((sum, { latest }) => sum + latest!.versions.length, 0) / SAMPLED_CLIENTS;
      return { micros: spent / players / ticks, borderBytes: ((await borderBytes()) - bytes) / ticks, inView };
    };
    return run(stretch).finally(() => rig.close());
  }, NO_REWRITES);
}

/** The two take turns, so that the machine's moods touch both alike. Each figure is the median of its stretches. */
function compare(contender: (isNew: boolean) => Contender, ticks: number): Promise<{ base: Cost; other: Cost }> {
  const median = (costs: Cost[]): Cost => ({
    micros: quantile(
      costs.map(({ micros }) => micros),
      0.5,
    ),
    borderBytes: quantile(
      costs.map(({ borderBytes }) => borderBytes),
      0.5,
    ),
    inView: quantile(
      costs.map(({ inView }) => inView),
      0.5,
    ),
  });
  return withRig(contender(false), (first) =>
    withRig(contender(true), async (second) => {
      const [base, other]: Cost[][] = [[], []];
      while (base.length < STRETCHES) {
        base.push(await first(ticks));
        other.push(await second(ticks));
      }
      return { base: median(base), other: median(other) };
    }),
  );
}

export const runBosses = (): ReturnType<typeof compare> => compare(roamWith, 90);
export const runGroups = (): ReturnType<typeof compare> => compare(groupsIn, 18);

/** Roam on four zones. The bosses walk as its players do. */
function roamWith(hasBosses: boolean): Contender {
  const trace = new Trace({ name: 'roam', size: 2000 });
  const random = seededRandom(3);
  const bosses = Array.from({ length: hasBosses ? BOSSES : 0 }, () => newWalker(trace.side, random));
  const step = (): void => {
    trace.step();
    for (const boss of bosses) advance(boss, 'roam', trace.side, random);
  };
  const workload = { ...trace.workload, players: 2000, size: 2000 + bosses.length };
  const all = { side: trace.side, step, workload, walkers: [...trace.walkers, ...bosses] } as Trace;
  return { trace: all, options: { zones: 4, game: (ids) => traceGame(all, ids, hasBosses ? 10 * RADIUS : undefined) } };
}

/** The same groups walk the same ways, each in an instance or all in one space. */
function groupsIn(inInstances: boolean): Contender {
  const random = seededRandom(3);
  const walkers = Array.from({ length: PLAYERS + GROUPS * GROUP.movers }, () => newWalker(GROUP.side, random));
  const step = (): void => walkers.forEach((walker) => advance(walker, 'roam', GROUP.side, random));
  const workload = { name: 'roam', size: walkers.length, players: PLAYERS } as const;
  return { trace: { walkers, step, workload }, options: { game: () => groupGame(walkers, inInstances) } };
}

function groupGame(walkers: readonly Walker[], inInstances: boolean): Game {
  const { across, pitch } = PLOTS;
  const schema = defineSchema({
    world: {
      width: across * pitch,
      height: across * pitch,
      regions: [across / 3, across / 3],
      tickRate: TICK_RATE,
      precision: PRECISION,
    },
    spaces: { cave: { width: GROUP.side, height: GROUP.side, instances: {} } },
    interest: { radius: RADIUS, hysteresis: 0 },
    avatar: 'player',
    entities: { player: FIELDS, mover: FIELDS },
    input: { heading: t.angle(8), walking: t.bool() },
  });
  const groupOf = (index: number): number =>
    Math.floor(index < PLAYERS ? index / GROUP.players : (index - PLAYERS) / GROUP.movers);
  const cornerOf = (place: number): number => (inInstances ? 0 : place * pitch + (pitch - GROUP.side) / 2);
  const xOf = (index: number): number => walkers[index].x + cornerOf(groupOf(index) % across);
  const yOf = (index: number): number => walkers[index].y + cornerOf(Math.floor(groupOf(index) / across));
  const tick = (self: Self<typeof schema>): void => {
    const { index } = self;
    const { heading, hp, state } = walkers[index];
    self.x = xOf(index);
    self.y = yOf(index);
    self.heading = heading;
    self.hp = hp;
    self.state = STATES[state];
  };
  return defineGame(schema, {
    populate({ bounds, space, spawn }) {
      if (inInstances === (space.key === null)) return;
      const [first, count] = space.key === null ? [0, GROUPS] : [Number(space.key), 1];
      for (let index = PLAYERS + first * GROUP.movers; index < PLAYERS + (first + count) * GROUP.movers; index++) {
        const [x, y] = [xOf(index), yOf(index)];
        if (x >= bounds.x && y >= bounds.y && x < bounds.x + bounds.width && y < bounds.y + bounds.height)
          spawn('mover', { x, y, index });
      }
    },
    join(self, ctx) {
      const index = (self.index = Number(ctx.player.id));
      ctx.teleport(xOf(index), yOf(index), inInstances ? { name: 'cave', key: `${groupOf(index)}` } : undefined);
    },
    entities: { player: { tick }, mover: { tick } },
  });
}
