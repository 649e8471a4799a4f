import { defineGame, defineSchema, t } from 'shardless';
import { schemasIn } from '../../lib/cluster/schema-record.ts';
import { storedWorld } from '../support/stored-world.ts';
import { untimedWorld } from '../support/untimed-world.ts';

export const gold = t.int(0, 1e6);
export const BANK = { kind: 'bank', key: 'main' };

export const FIRST = {
  world: { width: 400, height: 400, regions: [2, 2] },
  spaces: { crypt: { width: 100, height: 100, instances: { lingerSeconds: 60 } } },
  interest: { radius: 40 },
  avatar: 'player',
  entities: {
    player: { gold: gold.default(100).owner(), name: t.string(8) },
    wolf: { gold, mood: t.enum('calm', 'angry') },
  },
  keyed: { bank: { gold: gold.shared() } },
  input: { dx: t.int(-1, 1) },
  commands: { run: { n: gold }, deposit: { gold } },
  results: { deposit: { total: gold } },
  messages: { run: { n: gold }, pay: { gold } },
  replies: { pay: { total: gold } },
  events: { howl: { n: gold } },
};

/** The first schema with more in it. Records are merged, and `undefined` takes a name away. */
export function changed(changes, base = FIRST) {
  const isPlain = (value) => value?.constructor === Object;
  const entries = Object.entries({ ...base, ...changes }).filter(([, value]) => value !== undefined);
  return Object.fromEntries(
    entries.map(([name, value]) => [
      name,
      isPlain(changes[name]) && isPlain(base[name]) ? changed(value, base[name]) : value,
    ]),
  );
}

/** A world of some build, whose entities do what the test hands them. */
export async function patchable(options = {}, first = {}) {
  const scripts = [];
  const run = (self, { n }, ctx) => scripts[n](self, ctx);
  const pay = (self, payload) => ({ total: (self.gold += payload.gold) });
  const common = { messages: { run, pay }, returned: { pay }, canWatch: () => true };
  const deposit = (self, payload, ctx) => {
    self.gold -= payload.gold;
    return ctx.ask(BANK, 'pay', { gold: payload.gold });
  };
  const build = (changes, { commands, messages, ...rules } = {}) => {
    const spec = changed(changes);
    const own = { ...common, messages: { ...common.messages, ...messages } };
    const each = (section) => Object.fromEntries(Object.keys(section).map((kind) => [kind, own]));
    const tick = (self, ctx) => void (self.x += ctx.input.dx);
    const player = { ...own, tick, commands: { run, ...(spec.commands.deposit && { deposit }), ...commands } };
    return defineGame(defineSchema(spec), {
      entities: { ...each(spec.entities), player },
      keyed: each(spec.keyed),
      ...rules,
    });
  };
  const game = build(first);
  const world = await untimedWorld(game, { zones: 2, graceSeconds: 10, ...options });
  const does = (script) => ({ n: scripts.push(script) - 1 });
  return {
    world,
    game,
    build,
    does,
    patch: (next) => world.until(world.upgrade(next)),
    play: (client, script) => world.until(client.command('run', does(script))),
    at: (target, script) => world.ask(target, 'run', does(script), { offline: 'wake' }),
    /** Starts a zone with --upgrade, and does not wait for it. */
    start: (next) => world.startZone(next, true),
    version: async () => schemasIn(await world.cluster.store.readSchema()).current.version,
    async logOut(client) {
      await client.close();
      await world.until(() => storedWorld(world.cluster.store.keys).avatars.has(client.player));
    },
  };
}

/** All that a client's listeners hear, but for snapshots and changes. */
export function heard(client) {
  const log = [];
  for (const source of [client, client.watched, client.drawn])
    for (const name of ['enter', 'leave']) source.on(name, ({ kind }) => log.push(`${name} ${kind}`));
  client.on('status', (status, error) => log.push(error ? `${status} ${error.code}` : status));
  client.on('schema', ({ outdated }) => log.push(outdated ? 'outdated' : 'schema'));
  client.on('space', ({ name }) => log.push(`space ${name}`));
  client.on('snapshot', () => client.sample());
  log.length = 0;
  return log;
}

export const metricOf = async (world, name, labels) =>
  (await Promise.all(world.zones.map((zone) => zone.metric(`shardless_${name}`, labels)))).reduce((a, b) => a + b);
