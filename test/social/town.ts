import { defineGame, defineSchema, t } from 'shardless';
import { createTestWorld } from 'shardless/testing';
import { onTestFinished } from 'vitest';
import { homeOf } from '../../lib/cluster/targets.ts';

const n = t.int(0, 1e9);
const script = { script: n, gold: n.default(0) };
const big = t.map(t.int(0, 1e6), t.struct({ item: t.int(0, 9999), wear: t.int(0, 100) }), 100_000);

/** Two regions that meet at x = 200. */
export const definition = {
  world: { width: 400, height: 200, regions: [2, 1] },
  interest: { radius: 40 },
  avatar: 'player',
  entities: {
    player: {
      hp: n,
      gold: n.owner(),
      mood: t.string(20).shared(),
      shy: t.bool().server(),
      bag: big.owner(),
      tags: t.map(t.string(20), n, 3),
    },
    chest: { gold: n.shared(), stock: big, shut: t.bool().server() },
    rock: {},
  },
  keyed: {
    guild: {
      gold: n.shared(),
      motto: t.string(20).shared(),
      members: t.map(t.entity(), t.bool(), 10_000).shared(),
      lots: big.shared(),
      visits: n,
    },
    vault: { gold: n },
  },
  commands: { run: script, query: script },
  results: { query: { value: t.int(0, 1000) } },
  messages: { run: script, query: script, stray: {} },
  replies: { query: { value: n } },
  events: { said: { n } },
  outputs: { filed: { n } },
};

export const guild = (key) => ({ kind: 'guild', key });

/** A game whose commands and messages run whatever a test has passed to `does`. */
export function townGame(changes = {}, moreRules = {}, scripts = []) {
  const returned = [];
  const run = (self, payload, ctx) => scripts[payload.script](self, ctx, payload);
  const back = (self, { gold }, { to, reason }) => {
    self.gold += gold;
    returned.push({ to, reason });
  };
  const mail = { messages: { run, query: run }, returned: { run: back, query: back } };
  const game = defineGame(defineSchema({ ...definition, ...changes }), {
    join: (self) => void Object.assign(self, { x: 50, gold: 100 }),
    entities: {
      player: { ...mail, commands: { run, query: run }, canWatch: (self) => !self.shy },
      chest: { ...mail, canWatch: (self) => !self.shut },
    },
    keyed: { guild: { ...mail, canWatch: (self, player) => self.members.has(player.avatar) }, vault: mail },
    ...moreRules,
  });
  return { game, scripts, returned };
}

export async function town(options = {}) {
  const { game, scripts, returned } = townGame();
  const world = await createTestWorld(game, { zones: 2, gateways: 2, graceSeconds: 2, ...options });
  onTestFinished(() => world.close());
  const does = (rule, gold = 0) => ({ script: scripts.push(rule) - 1, gold });
  const zoneOf = (region) => world.zones.find((zone) => zone.regions.includes(region));
  const metric = async (name, labels) => {
    const members = [...world.zones, ...world.gateways].filter(({ alive }) => alive);
    const values = await Promise.all(members.map((each) => each.metric(`shardless_${name}`, labels).catch(() => 0)));
    return values.reduce((sum, value) => sum + value);
  };
  return {
    ...{ world, game, scripts, returned, does, zoneOf, metric },
    stored: (hash) => world.cluster.store.keys.hashes.get(hash) ?? new Map(),
    /** A guild that runs in this region. */
    guildIn: (region) => [...'abcdefgh'].map(guild).find((address) => homeOf(address, game.schema) === region),
    /** Runs a rule as a client's command. */
    as: (client, rule, command = 'run') => world.until(client.command(command, does(rule))),
    /** Runs a rule as the handler of a message from the back end, and waits until it is committed. */
    async at(target, rule, options) {
      let ran = false;
      await world.send(
        target,
        'run',
        does((...parameters) => ((ran = true), rule(...parameters))),
        options,
      );
      await world.until(() => ran);
      await world.step(2);
    },
    async logOut(client) {
      await client.close();
      await world.until(() => !world.get(client.self.id));
      await world.step(3);
    },
    asleep: () =>
      world
        .until(() =>
          world.cluster.zones.every(
            ({ service, process }) =>
              !process.alive ||
              [...service.parts.hosting.running.values()].every(({ region }) => region.woken.records.size === 0),
          ),
        )
        .then(() => world.step(2)),
  };
}

/** What a client's watches tell it, a line each. */
export function diary(client) {
  const lines = [];
  client.watched.on('enter', ({ kind }) => lines.push(`enter ${kind}`));
  client.watched.on('change', (entity, fields) =>
    lines.push(`change ${fields.map((name) => (typeof entity[name] === 'object' ? name : `${name}=${entity[name]}`))}`),
  );
  client.watched.on('leave', (_, reason) => lines.push(`leave ${reason}`));
  client.onEvent('said', ({ n }) => lines.push(`said ${n}`));
  return lines;
}

export const stock = (count) =>
  new Map(Array.from({ length: count }, (_, i) => [7 * i, { item: i % 10_000, wear: 100 }]));
