import { expect, test } from 'vitest';
import { LIMITS } from '../../lib/store/store.ts';
import { BackEnd } from '../../services/host/back-end/back-end.ts';
import { FAULTS, Trouble } from '../soak/trouble.ts';
import { storedRows, storedWorld } from '../support/stored-world.ts';
import { untimedWorld } from '../support/untimed-world.ts';
import { range } from '../zone/fixtures.ts';
import { loadRecipe } from './recipe-world.ts';

const PLAYERS = ['ann', 'bob', 'cat'];
const sum = (values) => values.reduce((total, value) => total + value, 0);
const idsOf = (client, kind) => [...client.entities.values()].filter((entity) => entity.kind === kind);

/** In a row's fields and in the values of one of its maps, or in a letter. */
const amountOf = (name, { fields, payload = fields, maps }, map) =>
  (payload[name] ?? 0) + sum((maps?.[map] ?? []).map(([, value]) => value[name]));

/**
 * For each recipe: how a purse is `full` or `empty`, what a player may `act`, and the `worth` of a row and of a letter.
 * `begin` runs before the first audit. `made` is what has been added to the world since. `waits` says that some message must meet a mailbox.
 */
const RECIPES = {
  'loot.ts': () => ({
    waits: true,
    full: { bag: ['sword', 'sword'] },
    empty: { bag: [] },
    begin: (world) =>
      range(0, 12).forEach((i) => world.spawn('loot', { x: 255 + 2 * (i % 2), y: 255 + (i & 2), item: 'shield' })),
    act: (client, pick) => client.command('grab', { loot: pick(idsOf(client, 'loot'))?.id ?? null }),
    worth: ({ fields, name }) => [fields ? (fields.bag?.length ?? +!fields.empty) : +(name === 'give')],
  }),
  'bag.ts': () => ({
    full: { bag: new Map(range(0, 120).map((slot) => [slot, { item: 1, wear: 1 }])) },
    empty: { bag: new Map(range(0, 4).map((slot) => [slot, { item: 2, wear: 1 }])) },
    act: (client, pick) =>
      client.command('give', { slot: pick([...client.self.bag.keys(), 0]), to: pick(idsOf(client, 'player')).id }),
    worth: ({ maps, payload }) => [maps ? sum(maps.bag.map(([, { item }]) => item)) : (payload.item ?? 0)],
  }),
  'trade.ts': () => ({
    act(client, pick) {
      const trade = [...client.watched][0];
      if (!trade) return client.command('open', { other: pick(idsOf(client, 'player')).id });
      return client.command(
        ...pick([
          ['offer', { gems: 1 }],
          ['offer', { gold: 9 }],
          ...Array(3).fill(['accept', { revision: trade.revision }]),
          ['cancel', {}],
        ]),
      );
    },
    worth: (thing) => [amountOf('gold', thing, 'sides'), amountOf('gems', thing, 'sides')],
  }),
  'guild.ts': () => ({
    act: (client, pick) =>
      client.command(
        ...pick([
          ['join', { name: pick(['a', 'b']) }],
          ['donate', { gold: 5 }],
          ['donate', { gold: 5 }],
          ['withdraw', { gold: 5 }],
          ['disband', {}],
        ]),
      ),
    worth: (thing) => [thing.name === 'withdraw' ? 0 : amountOf('gold', thing)],
  }),
  'auction.ts': () => ({
    full: { items: new Map([[7, 20]]) },
    empty: { items: new Map([[7, 20]]) },
    async act(client, pick) {
      if (pick([true, false])) return client.command('sell', { item: 7, price: 3, ticks: pick([5, 60]) });
      return client.command('buy', { lot: (await client.command('search', { item: 7 })).lots[0].lot, gold: 3 });
    },
    worth: (thing) => [
      amountOf('gold', thing),
      thing.maps
        ? (thing.maps.lots?.length ?? sum(thing.maps.items.map(([, count]) => count)))
        : +(thing.name !== 'search' && thing.payload.item > 0),
    ],
  }),
  'mail.ts': () => ({
    act: (client, pick) =>
      client.command(
        ...pick([
          ['post', { to: pick([...PLAYERS, 'nobody']), text: '', gold: 4 }],
          ['take', { number: pick([...client.self.letters.keys(), 0]) }],
        ]),
      ),
    worth: (thing) => [amountOf('gold', thing, 'letters')],
  }),
  'spread.ts': () => ({
    act: (client) => client.command('donate', { gold: 2 }),
    worth: (thing) => [amountOf('gold', thing)],
  }),
  'shop.ts': (recipe, backEnd) => {
    let orders = 0;
    return {
      waits: true,
      full: { gems: 1e12 - 5 },
      empty: { gems: 0 },
      act: (_, pick) => recipe.onPaid(backEnd, pick(PLAYERS), `order-${pick([++orders, 1])}`, 7),
      worth: ({ fields, payload = fields }) => [payload.gems ?? 0],
      made: ({ strings }) => [7 * strings.size],
    };
  },
};

const cases = Object.keys(RECIPES).flatMap((name) => [1, 2].map((seed) => [name, seed]));

test.each(cases)('%s loses nothing to faults, full mailboxes and full purses (seed %i)', async (name, seed) => {
  const recipe = await loadRecipe(name);
  const game = recipe.default;
  const world = await untimedWorld(game, { seed, zones: 2, gateways: 2, graceSeconds: 0 });
  const { cluster } = world;
  const random = cluster.fork();
  const pick = (list) => list[Math.floor(random() * list.length)];
  const backEnd = new BackEnd(game.schema, cluster.newProcess('shop'));
  const {
    full = {},
    empty = {},
    waits = false,
    begin,
    act,
    worth,
    made = () => [0, 0],
  } = RECIPES[name](recipe, backEnd);

  const clients = [];
  for (const player of PLAYERS) clients.push(await world.connect({ player }));
  clients.forEach(({ self }, i) => world.set(self.id, i === 0 ? full : empty));
  begin?.(world);
  await world.step(25);

  const audit = () => {
    const stored = storedWorld(cluster.store.keys);
    const entries = [...stored.inboxes.values(), ...stored.mailboxes.values()].flat().map(({ value }) => value);
    const things = [...storedRows(stored), ...stored.avatars.values(), ...stored.unseen, ...entries]
      .flatMap((each) => [each, ...(each?.mail ?? [])])
      .filter((each) => (each?.fields || each?.payload) && !each.waking && !each.answer);
    const deadLetters = stored.logs.get('dead') ?? [];
    const totals = worth(things[0]).map(
      (_, i) => sum(things.map((each) => worth(each)[i])) - made(cluster.store.keys)[i],
    );
    return { totals, deadLetters };
  };
  const before = audit();

  // One player leaves with business unfinished, and every mailbox is full until they are back.
  let mailboxesFull = true;
  const { keyspace } = cluster.store;
  const call = keyspace.call.bind(keyspace);
  let [refused, done] = [0, 0];
  keyspace.call = (...command) =>
    mailboxesFull && /^LLEN,mailbox:/.test(command.join()) && ++refused ? LIMITS.mailboxEntries : call(...command);

  const trouble = new Trouble(
    world,
    game,
    { onLoss() {}, log() {} },
    Object.keys(FAULTS).filter((kind) => kind !== 'redis restart'),
  );
  // What the leaver asks of another zone is answered when they have gone.
  const runsLeaver = ({ service }) =>
    [...service.parts.hosting.running.values()].some(
      ({ region }) => region.residents.find({ player: PLAYERS[1] }) >= 0,
    );
  const { process: slow } = cluster.zones.find((zone) => !runsLeaver(zone));
  slow.pause();
  cluster.clock.after(1100, () => slow.resume());
  for (let tick = 0; tick < 150; tick++) {
    const actors = tick === 0 ? Array(6).fill(clients[1]) : clients.filter(() => tick > 25 && random() < 0.3);
    for (const client of actors)
      act(client, pick).then(
        () => done++,
        () => {},
      );
    if (tick === 4) await clients[1].close();
    if (tick > 30 && random() < 0.04) trouble.strike();
    await cluster.clock.advance(50);
    expect(audit()).toEqual(before);
  }
  await world.until(() => trouble.active === 0);
  mailboxesFull = false;
  clients[1] = await world.connect({ player: PLAYERS[1] });
  await world.step(130);
  expect(audit()).toEqual(before);
  expect(done).toBeGreaterThan(4);
  if (waits) expect(refused).toBeGreaterThan(0);
  await world.close();
});
