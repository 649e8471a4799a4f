import { defineGame, defineSchema, t } from 'shardless';
import { storedWorld } from '../support/stored-world.ts';
import { untimedWorld } from '../support/untimed-world.ts';

const gold = t.int(0, 1e6);
export const GUILD = { kind: 'guild', key: 'knights' };
export const ANN = { player: 'ann-7f3' };

const purse = {
  gold: gold.server().audited(),
  bag: t.map(gold, t.string(20), 999).server().audited(),
  note: t.string(20).server(),
};
export const schema = defineSchema({
  world: { width: 400, height: 400, regions: [2, 2] },
  interest: { radius: 40 },
  avatar: 'player',
  entities: { player: purse, chest: purse },
  keyed: { guild: purse },
  commands: { run: { n: gold } },
  messages: { run: { n: gold }, pay: { gold }, relay: { gold } },
  replies: { pay: { total: gold }, relay: { total: gold } },
  outputs: { sold: { n: gold } },
});

/** A world whose entities do what the test hands them. A payment of 13 is rejected, and a return of 13 too. */
export async function office(options) {
  const scripts = [];
  const run = (self, { n }, ctx) => scripts[n](self, ctx);
  const state = { unlucky: 13 };
  const pay = (self, payload, ctx) =>
    payload.gold === state.unlucky ? ctx.reject('unlucky') : { total: (self.gold += payload.gold) };
  const relay = (_, payload, ctx) => ctx.ask(GUILD, 'pay', payload);
  const rules = { messages: { run, pay, relay }, returned: { pay } };
  const game = defineGame(schema, {
    entities: { player: { ...rules, commands: { run } }, chest: rules },
    keyed: { guild: rules },
  });
  const world = await untimedWorld(game, { zones: 2, ...options });
  const does = (script) => ({ n: scripts.push(script) - 1 });
  return {
    world,
    state,
    does,
    at: (target, script) => world.ask(target, 'run', does(script), { offline: 'wake' }),
    async logOut(client) {
      await client.close();
      await world.until(() => storedWorld(world.cluster.store.keys).avatars.has(client.player));
    },
  };
}

export async function all(names) {
  const list = [];
  for await (const name of names) list.push(name);
  return list.sort();
}
