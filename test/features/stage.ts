import { defineGame, defineSchema, t } from 'shardless';
import { createTestWorld } from 'shardless/testing';
import { onTestFinished } from 'vitest';

const n = t.int(0, 1e6);

/** Two regions that meet at x = 200. */
export const schema = defineSchema({
  world: { width: 400, height: 200, regions: [2, 1] },
  interest: { radius: 40 },
  avatar: 'player',
  entities: { player: { total: t.int(0, 1e9).owner(), colour: t.enum('red', 'blue') }, npc: {}, rock: {} },
  params: { x: t.int(0, 400).default(50), colour: t.enum('red', 'blue') },
  commands: { add: { n }, refuse: {}, crash: {}, ruleless: {}, leave: {} },
  results: { add: { total: t.int(0, 1e9) } },
  messages: { note: { n }, refuse: { n }, crash: { n }, stray: { n } },
  events: { news: { n } },
  outputs: { score: { n } },
});

/** A game that records its rules' calls, and whose entities do what the test puts in `scripts`, by id. */
export function recordingGame(playerRules = {}) {
  const log = { got: [], back: [], sessions: [] };
  const scripts = new Map();
  const back = (self, { n }, { to, reason }) => void log.back.push({ id: self.id, n, to, reason });
  const common = {
    tick: (self, ctx) => scripts.get(self.id)?.(self, ctx),
    messages: {
      note: (self, { n }, { from, tick }) => void log.got.push({ id: self.id, n, from, tick }),
      refuse: (self, payload, ctx) => ctx.reject('no thanks'),
      crash() {
        throw new Error('broken handler');
      },
    },
    returned: { note: back, refuse: back, crash: back },
  };
  const meddle = (self, ctx) => {
    self.total = 999;
    ctx.emit('news', { n: 999 }, { to: 'self' });
    ctx.emit('news', { n: 999 }, { to: 'everyone' });
    ctx.output('score', { n: 999 });
  };
  const game = defineGame(schema, {
    join(self, ctx) {
      if (ctx.player.claims.banned) return ctx.reject('banned');
      Object.assign(self, ctx.params);
      log.sessions.push(`join ${ctx.player.id}`);
    },
    entities: {
      npc: common,
      player: {
        ...common,
        connected: (self, ctx) => void log.sessions.push(`connected ${ctx.player.id}`),
        disconnected: (self, ctx) => void log.sessions.push(`disconnected ${ctx.player.id}`),
        commands: {
          add(self, { n }, ctx) {
            ctx.output('score', { n });
            return { total: (self.total += n) };
          },
          refuse(self, payload, ctx) {
            meddle(self, ctx);
            return ctx.reject('not today');
          },
          crash(self, payload, ctx) {
            meddle(self, ctx);
            throw new Error('a secret');
          },
          leave: (self, payload, ctx) => ctx.kick('go away'),
        },
        ...playerRules,
      },
    },
  });
  return { game, scripts, ...log };
}

export async function stage(options = {}, playerRules = {}) {
  const { game, scripts, ...log } = recordingGame(playerRules);
  const world = await createTestWorld(game, { zones: 2, gateways: 2, graceSeconds: 2, ...options });
  onTestFinished(() => world.close());
  return {
    world,
    scripts,
    ...log,
    npc: (x, kind = 'npc') => world.spawn(kind, { x, y: 100 }),
    zoneOf: (region) => world.zones.find((zone) => zone.regions.includes(region)),
    /** Runs a rule once as an entity. */
    async as(id, rule) {
      scripts.set(id, (self, ctx) => {
        scripts.delete(id);
        rule(self, ctx);
      });
      await world.until(() => !scripts.has(id));
    },
    async logOut(client) {
      await client.close();
      await world.until(() => !world.get(client.self.id));
      await world.step(3);
    },
  };
}

export const range = (first, count) => Array.from({ length: count }, (_, i) => first + i);

export const numbers = (entries) => entries.map(({ n }) => n);

export function hear(client) {
  const heard = [];
  client.onEvent('news', ({ n }) => heard.push(n));
  return heard;
}

/** The error with which a client closes. */
export const ending = (client) =>
  new Promise((resolve) => client.on('status', (status, error) => status === 'closed' && resolve(error)));
