import { defineGame, defineSchema, t, type Game } from 'shardless';

/** A world of trees that do nothing. */
export interface Forest {
  /** Regions each way. */
  grid: number;
  /** In each region. */
  trees: number;
  /** Has a gardener plant the trees in its first ticks, each with this many timers that are not due. */
  timers?: number;
}

export const REGION_SIDE = 2048;
const NEVER_TICKS = 10_000_000;
const PLANTED_PER_TICK = 100;
/** Two thousand of these make a chest of 500 kB. */
export const PAGE = 'x'.repeat(247);

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- The schema is its own type.
export function forestSchema(grid: number) {
  return defineSchema({
    world: { width: grid * REGION_SIDE, height: grid * REGION_SIDE, regions: [grid, grid] },
    interest: { radius: 50 },
    avatar: 'player',
    entities: {
      player: { count: t.int(0, 1e9), tick: t.int(0, 1e12) },
      tree: { height: t.int(0, 1e9) },
      gardener: { planted: t.int(0, 1e9) },
      chest: { pages: t.list(t.string(PAGE.length), 2000).server() },
    },
    params: { x: t.int(0, 1e6), y: t.int(0, 1e6), showsTick: t.bool() },
    commands: { count: {}, remind: { times: t.int(0, 10_000) }, build: {} },
    results: { build: { id: t.entity() } },
    messages: { look: {} },
    outputs: { looked: {} },
  });
}

export function forestGame({ grid, trees, timers }: Forest): Game {
  const never = { afterTicks: NEVER_TICKS };
  return defineGame(forestSchema(grid), {
    populate({ bounds, random, spawn }) {
      if (timers !== undefined) return void spawn('gardener', { x: bounds.x, y: bounds.y });
      for (let i = 0; i < trees; i++) {
        spawn('tree', { x: bounds.x + random() * bounds.width, y: bounds.y + random() * bounds.height, height: i + 1 });
      }
    },
    join(self, { params }) {
      self.x = params.x;
      self.y = params.y;
      self.tick = Number(params.showsTick);
    },
    entities: {
      gardener: {
        tick(self, ctx) {
          const last = Math.min(trees, self.planted + PLANTED_PER_TICK);
          for (; self.planted < last; self.planted++) {
            const at = { x: self.x + ctx.random() * REGION_SIDE, y: self.y + ctx.random() * REGION_SIDE };
            const tree = ctx.spawn('tree', { ...at, height: self.planted });
            for (let i = 0; i < timers!; i++) ctx.send(tree, 'look', {}, never);
          }
        },
      },
      chest: { messages: { look: (_self, _payload, ctx) => ctx.output('looked', {}) } },
      player: {
        tick(self, ctx) {
          if (self.tick > 0) self.tick = ctx.tick;
        },
        commands: {
          count: (self) => void self.count++,
          remind(self, { times }, ctx) {
            for (let i = 0; i < times; i++) ctx.send(self.id, 'look', {}, never);
          },
          build: ({ x, y }, _payload, ctx) => ({ id: ctx.spawn('chest', { x, y, pages: Array(2000).fill(PAGE) }) }),
        },
      },
    },
  });
}
