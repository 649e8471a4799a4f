import { defineGame, defineSchema, t } from 'shardless';
import { ownersOf } from '../support/regions.ts';
import { untimedWorld } from '../support/untimed-world.ts';

const fields = {
  hp: t.int(0, 100).default(7),
  size: t.float(0, 10, 0.5),
  hidden: t.bool(),
  secret: t.int(0, 100).server(),
};

/** Nine regions of 100 × 100. The handoff margin is 2.5, the reach about 50, and a stride over 2 is a teleport. */
export const spec = {
  world: { width: 300, height: 300, regions: [3, 3] },
  interest: { radius: 40, hysteresis: 5 },
  avatar: 'player',
  entities: { player: { ...fields, gold: t.int(0, 100).owner() }, wolf: fields },
  params: { x: t.float(0, 300, 0.01), y: t.float(0, 300, 0.01) },
  input: { n: t.int(0, 10_000), fire: t.bool() },
  commands: { count: { n: t.int(0, 10_000) } },
  messages: { ping: { n: t.int(0, 10_000) } },
  events: { howl: { n: t.int(0, 10_000) } },
};
export const schema = defineSchema(spec);

/** A world whose entities do what the test puts in `scripts`, by id. */
export async function stage(options = {}, { kind, player, schema: own = schema, ...rules } = {}) {
  const scripts = new Map();
  const tick = (self, ctx) => scripts.get(self.id)?.(self, ctx);
  const game = defineGame(own, {
    join: (self, ctx) => void Object.assign(self, ctx.params),
    entities: { player: { tick, ...kind, ...player }, wolf: { tick, ...kind } },
    ...rules,
  });
  const world = await untimedWorld(game, options);
  return {
    world,
    scripts,
    /** Runs a rule as an entity in the next tick, and returns what it returned. */
    async once(id, rule) {
      let result;
      let ran = false;
      scripts.set(id, (self, ctx) => {
        scripts.delete(id);
        ran = true;
        result = rule(self, ctx);
      });
      await world.step();
      if (!ran) throw new Error(`entity ${id} missed tick ${world.tick}`);
      return result;
    },
    /** A settled client, with a log of what it is told from then on. */
    async viewer(x, y, more = {}) {
      const client = await world.connect({ params: { x, y }, ...more });
      await world.step(3);
      const log = { comings: [], ticks: [] };
      client.on('enter', ({ id }) => log.comings.push(['enter', id]));
      client.on('leave', ({ id }, reason) => log.comings.push([reason, id]));
      client.on('snapshot', (at) => log.ticks.push(at));
      log.comings.length = 0;
      return { client, id: client.self.id, ...log };
    },
    zoneOf: (region) => world.zones.find((zone) => zone.regions.includes(region)),
    /** The regions that hold an entity. */
    owners: (id) => ownersOf(world.cluster, id),
  };
}

export const walk =
  (dx, dy = 0) =>
  (self) => {
    self.x += dx;
    self.y += dy;
  };

export const total = async (members, ...metric) =>
  (await Promise.all(members.map((member) => member.metric(...metric)))).reduce((a, b) => a + b);

export const range = (first, count) => Array.from({ length: count }, (_, i) => first + i);

/** Each zone's share of the weights, under a plan. */
export const loadsOf = (zones, plan, weights) =>
  zones.map((zone) => weights.reduce((sum, weight, region) => sum + (plan[region] === zone ? weight : 0), 0));
