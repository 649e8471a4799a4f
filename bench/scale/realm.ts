import { defineGame, defineSchema, t, type Game } from '../../lib/schema/index.ts';

export const TICK_RATE = 20;
const REGION_SIDE = 250;
const SPEED = 5;
const GUILD_SIZE = 25;
const PARTY_SIZE = 5;
/** A player sends a command this often, and one in so many of those is a gift to the guild. */
export const COMMAND_TICKS = 2 * TICK_RATE;
const GIFT_EVERY = 15;

const n = t.int(0, 1e9);
const walker = { heading: t.angle(8), gold: n, number: n.server() };

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- The schema is the type.
export function realmSchema(columns: number) {
  return defineSchema({
    world: {
      width: columns * REGION_SIDE,
      height: columns * REGION_SIDE,
      regions: [columns, columns],
      tickRate: TICK_RATE,
    },
    spaces: { dungeon: { width: REGION_SIDE, height: REGION_SIDE, instances: {} } },
    interest: { radius: 50 },
    avatar: 'player',
    entities: { player: walker, citizen: walker },
    keyed: { guild: { gold: n.shared() } },
    params: { number: n },
    commands: { settle: {}, act: {} },
    messages: { give: { gold: n } },
  });
}

/**
 * Players roam, and each watches a guild whose members are anywhere. A tenth are in dungeons, in fives. A region's
 * `citizens` walk and give as players do, without the clients that a small machine could not hold.
 */
export function realmGame(columns: number, citizens = 0): Game {
  const guildOf = ({ number }: { number: number }): { kind: 'guild'; key: string } => ({
    kind: 'guild',
    key: `${Math.floor(number / GUILD_SIZE)}`,
  });
  const walk = (self: { x: number; y: number; heading: number }, random: () => number, side: number): void => {
    const isAtEdge = Math.min(self.x, self.y) <= 0 || Math.max(self.x, self.y) >= side - 0.1;
    if (isAtEdge || random() < 0.02) self.heading = 2 * Math.PI * random();
    self.x += (Math.cos(self.heading) * SPEED) / TICK_RATE;
    self.y += (Math.sin(self.heading) * SPEED) / TICK_RATE;
  };
  const side = columns * REGION_SIDE;
  return defineGame(realmSchema(columns), {
    populate({ bounds, space, spawn, random }) {
      for (let i = 0; space.key === null && i < citizens; i++) {
        const number = Math.floor(random() * citizens * columns ** 2);
        spawn('citizen', { x: bounds.x + REGION_SIDE * random(), y: bounds.y + REGION_SIDE * random(), number });
      }
    },
    join: (self, { params, random }) => void Object.assign(self, params, { x: side * random(), y: side * random() }),
    entities: {
      player: {
        tick: (self, ctx) => walk(self, ctx.random, ctx.space.key === null ? side : REGION_SIDE),
        commands: {
          settle(self, _payload, ctx) {
            const party = Math.floor(self.number / PARTY_SIZE);
            ctx.watch(guildOf(self));
            if (party % 10 === 0) ctx.teleport(100, 100, { name: 'dungeon', key: `${party}` });
          },
          act(self, _payload, ctx) {
            if ((++self.gold + self.number) % GIFT_EVERY === 0) ctx.send(guildOf(self), 'give', { gold: 1 });
          },
        },
      },
      citizen: {
        tick(self, ctx) {
          walk(self, ctx.random, side);
          if ((ctx.tick + self.number) % COMMAND_TICKS > 0) return;
          if ((++self.gold + self.number) % GIFT_EVERY === 0) ctx.send(guildOf(self), 'give', { gold: 1 });
        },
      },
    },
    keyed: { guild: { canWatch: () => true, messages: { give: (self, { gold }) => void (self.gold += gold) } } },
  });
}
