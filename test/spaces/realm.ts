import { defineGame, defineSchema, t } from 'shardless';
import { storedWorld } from '../support/stored-world.ts';
import { untimedWorld } from '../support/untimed-world.ts';

const gold = t.int(0, 1e6);
const n = t.int(0, 1e6);

export const spec = {
  world: { width: 400, height: 400, regions: [2, 2] },
  spaces: {
    isles: { width: 600, height: 300, regions: [2, 1] },
    crypt: { width: 100, height: 100, instances: { lingerSeconds: 2 } },
    house: { width: 30, height: 30, instances: { keep: true, lingerSeconds: 1 } },
  },
  interest: { radius: 40, hysteresis: 4 },
  avatar: 'player',
  entities: { player: { gold }, wolf: { gold }, chest: { gold } },
  keyed: { bank: { gold } },
  input: { dx: t.int(-1, 1) },
  commands: { run: { n } },
  messages: { run: { n }, pay: { gold } },
  events: { howl: { n } },
};

export const WORLD = { name: 'world', key: null };
export const ISLES = { name: 'isles', key: null };
export const BANK = { kind: 'bank', key: 'main' };
export const crypt = (key = 'a') => ({ name: 'crypt', key });
export const house = (key = 'ann') => ({ name: 'house', key });
export const move = (self, { dx }) => void (self.x += dx);

/**
 * A world of several spaces, whose entities do what the test hands them. Each instance starts with a chest of 10 gold, which
 * goes to the bank when it closes.
 */
export async function realm(options = {}, { schema = defineSchema(spec), populate, kinds = {}, ...rules } = {}) {
  const scripts = [];
  const each = new Map();
  const [populated, closed, returned] = [[], [], []];
  const run = (self, payload, ctx) => scripts[payload.n](self, ctx);
  const common = {
    messages: { run, pay: (self, payload) => void (self.gold += payload.gold) },
    returned: {
      run: (_, __, ctx) => void returned.push(ctx.reason),
      pay(self, payload, ctx) {
        self.gold += payload.gold;
        returned.push(ctx.reason);
      },
    },
    canWatch: () => true,
  };
  const closing = (self, ctx) => {
    closed.push(self.id);
    if (self.gold > 0) ctx.send(BANK, 'pay', { gold: self.gold });
  };
  const tick = (self, ctx) => each.get(self.id)?.(self, ctx);
  const gameOf = (own) =>
    defineGame(own, {
      populate(region) {
        if (region.space.key === null) return;
        const chest = region.spawn('chest', { x: 20, y: 20, gold: 10 });
        populate?.(region);
        populated.push({ ...region.space, chest });
      },
      entities: {
        player: {
          ...common,
          commands: { run },
          tick: (self, ctx) => void (move(self, ctx.input), tick(self, ctx)),
          ...kinds.player,
        },
        wolf: { ...common, tick, closing, ...kinds.wolf },
        chest: { ...common, closing, ...kinds.chest },
      },
      keyed: { bank: common },
      ...rules,
    });
  const world = await untimedWorld(gameOf(schema), options);
  const does = (script) => ({ n: scripts.push(script) - 1 });
  /** Runs a rule as a command. */
  const play = (client, script) => world.until(client.command('run', does(script)));
  const go = (client, x, y, space) => play(client, (_, ctx) => ctx.teleport(x, y, space));
  return {
    world,
    gameOf,
    each,
    populated,
    closed,
    returned,
    does,
    play,
    go,
    /** Runs a rule as a message, and returns what it returned. */
    async at(target, script, sending) {
      const results = [];
      await world.send(
        target,
        'run',
        does((self, ctx) => void results.push(script(self, ctx))),
        sending,
      );
      await world.until(() => results.length > 0);
      return results[0];
    },
    async player(name, x, y, space, more) {
      const client = await world.connect({ player: name, ...more });
      await go(client, x, y, space);
      return client;
    },
    async logOut(client) {
      await client.close();
      await world.until(() => storedWorld(world.cluster.store.keys).avatars.has(client.player));
    },
    open: () => world.zones.flatMap((zone) => zone.instances),
    hostOf: ({ key }) => world.zones.find((zone) => zone.instances.some((one) => one.key === key)),
  };
}

export const placeOf = ({ space, self }) => [space, Math.round(self.x), Math.round(self.y)];
export const kindsIn = (client) => Array.from(client.entities.values(), ({ kind }) => kind).sort();
