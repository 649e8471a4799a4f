import { untimedWorld } from '../support/untimed-world.ts';
import { Customer } from './customer.ts';
import { Invariants } from './invariants.ts';
import { unrest } from './rest.ts';
import { bankScenario, generatedScenario } from './scenarios.ts';
import { deliverStrayCommits } from './stray-commits.ts';
import { Trouble } from './trouble.ts';

const TICK_RATE = 10;
const TICK_MS = 1000 / TICK_RATE;
const CALM_TICKS = 6;
/** A social or spatial game runs for longer, so that keys and instances fall asleep and wake under faults. */
const TROUBLED_TICKS = { plain: 60, social: 130 };
const FAULTS_PER_TICK = 0.11;
/** For each stage of the recovery. */
const PATIENCE_MS = 20_000;

/** A third of the seeds run on four partitions, in runs that have every kind of game. */
export const isPartitioned = (seed) => Math.floor(seed / 16) % 3 === 2;

/** One seed's history under faults, of the bank or of a generated game. It rejects with the first invariant that breaks. */
export async function simulate(seed, log = () => {}) {
  let busy = true;
  const scenario = (seed % 4 < 2 ? bankScenario : generatedScenario)(TICK_RATE, () => busy, seed);
  const { game, output } = scenario;
  const world = await untimedWorld(game, {
    seed,
    zones: 2 + (seed % 2),
    gateways: 2,
    partitions: isPartitioned(seed) ? 4 : 1,
    graceSeconds: 1,
    maxInstances: seed % 3 === 0 ? 1 : undefined,
    failOnRuleError: false,
  });
  const { cluster } = world;
  const { clock } = cluster;
  deliverStrayCommits(cluster.store);
  const random = cluster.fork();
  const customers = [0, 1, 2].map((index) => new Customer(cluster, scenario, index));
  const invariants = new Invariants(cluster, scenario, customers);
  const consumed = new Set();
  if (output) world.consume('soak', output, (_, id) => void consumed.add(id));
  const phantoms = () => {
    const stored = new Set(invariants.data.logs.get(`output:${output}`)?.map(({ id }) => id));
    return isPartitioned(seed)
      ? [...consumed].filter((id) => !stored.has(id)).map((id) => `the output ${id} was consumed, and lost`)
      : [];
  };
  const unconsumed = () =>
    (invariants.data.logs.get(`output:${output}`) ?? [])
      .filter(({ id }) => !consumed.has(id))
      .map(({ id }) => `the output ${id} was not consumed`);
  const stamped = (text) => `${Math.round(clock.now())} ms: ${text}`;
  const trouble = new Trouble(world, game, {
    onLoss: (kept) => invariants.noteLoss(kept),
    log: (text) => log(stamped(text)),
  });

  const fail = (faults) => {
    throw new Error(stamped(faults.slice(0, 5).join('; ')));
  };
  const advance = async (ms) => {
    await clock.advance(ms);
    const faults = invariants.check();
    if (faults.length > 0) fail(faults);
  };
  const until = async (obstacles) => {
    const deadline = clock.now() + PATIENCE_MS;
    for (let left = obstacles(); left.length > 0; left = obstacles()) {
      if (clock.now() > deadline) fail(left);
      await advance(TICK_MS);
    }
  };
  // Most of a tick's work is in its first milliseconds, so faults aim there as often as anywhere.
  const moment = () => TICK_MS - (clock.now() % TICK_MS) + random() * (random() < 0.5 ? 4 : TICK_MS);

  for (const customer of customers) customer.logIn();
  for (
    let tick = 0;
    tick < CALM_TICKS + TROUBLED_TICKS[scenario.social || scenario.spatial ? 'social' : 'plain'];
    tick++
  ) {
    await advance(moment());
    for (const customer of customers) customer.act();
    if (tick >= CALM_TICKS && random() < FAULTS_PER_TICK) trouble.strike();
  }
  busy = false;
  await until(() => (trouble.active > 0 ? ['a fault has not ended'] : []));

  // Everyone must be able to play again, and must then see the world as it is stored.
  const lastCommands = new Map();
  await until(() => {
    for (const customer of customers) {
      const { client } = customer;
      if (!client) customer.logIn();
      else if (lastCommands.get(customer)?.client !== client) {
        const n = customer.command('walk', { x: client.self.x + (client.self.x < 60 ? 3 : -3), y: client.self.y });
        lastCommands.set(customer, { client, n });
      }
    }
    const stuck = customers.filter((each) => each.outcomes.get(lastCommands.get(each)?.n) !== 'done');
    return [
      ...stuck.map(({ name }) => `${name} can't play`),
      ...unrest(invariants, game.schema),
      ...unconsumed(),
      ...phantoms(),
    ];
  });

  const outcomes = customers.flatMap((customer) => [...customer.outcomes.values()]);
  const watched = customers.flatMap(({ client }) => Array.from(client?.watched ?? [], ({ kind }) => kind));
  await world.close();
  return {
    struck: [...trouble.struck],
    outcomes,
    lostCommands: [...invariants.lost.values()].flat().length,
    effects: invariants.audit.effects ?? 0,
    outputs: consumed.size,
    watched,
    visited: customers.flatMap(({ visited }) => [...visited]),
    endMs: clock.now(),
    ledgers: [...invariants.ledgers],
  };
}
