import { defineGame, defineSchema, t, type Game } from '../lib/schema/index.ts';
import type { DetailLevel } from '../lib/schema/spec.ts';
import { PRECISION, RADIUS, STATES, TICK_RATE, type Trace, type Walker } from './workloads.ts';

/** About the smallest that the interest radius allows, so that handoffs are as frequent as they get. */
const REGION_SIDE = 99;

export const FIELDS = {
  heading: t.angle(8),
  hp: t.int(0, 100),
  state: t.enum(...STATES),
  index: t.int(0, 1e9).server(),
};

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- The schema is its own type.
export function benchSchema(side: number, detail?: readonly DetailLevel[], bossRadius?: number) {
  const regions = Math.max(1, Math.min(16, Math.floor(side / REGION_SIDE)));
  return defineSchema({
    world: { width: side, height: side, regions: [regions, regions], tickRate: TICK_RATE, precision: PRECISION },
    interest: { radius: RADIUS, hysteresis: 0, detail, kinds: bossRadius ? { mover: bossRadius } : undefined },
    avatar: 'player',
    entities: { player: FIELDS, mover: FIELDS, prop: FIELDS },
    input: { heading: t.angle(8), walking: t.bool() },
  });
}

interface Body {
  x: number;
  y: number;
  heading: number;
  hp: number;
  state: (typeof STATES)[number];
}

export function follow(self: Body, { x, y, heading, hp, state }: Walker): void {
  self.x = x;
  self.y = y;
  self.heading = heading;
  self.hp = hp;
  self.state = STATES[state];
}

/** A game whose entities follow a trace. A player's id is its index there, and `ids` learns each entity's. With a `bossRadius`, the movers that are no players are seen from that far. */
export function traceGame(trace: Trace, ids: number[], bossRadius?: number): Game {
  const { walkers, workload } = trace;
  const { size, players = size, movers = size } = workload;
  const tick = (self: Body & { index: number }): void => follow(self, walkers[self.index]);
  return defineGame(benchSchema(trace.side, workload.detail, bossRadius), {
    populate({ bounds, spawn }) {
      for (let index = players; index < size; index++) {
        const { x, y, heading, hp, state } = walkers[index];
        if (x < bounds.x || y < bounds.y || x >= bounds.x + bounds.width || y >= bounds.y + bounds.height) continue;
        ids[index] = spawn(index < movers ? 'mover' : 'prop', { x, y, heading, hp, state: STATES[state], index });
      }
    },
    join(self, ctx) {
      self.index = Number(ctx.player.id);
      ids[self.index] = self.id;
      tick(self);
    },
    entities: { player: { tick }, mover: { tick } },
  });
}
