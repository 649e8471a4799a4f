import { afterAll, expect, onTestFinished, test } from 'vitest';
import { Follower } from '../../bench/csharp/follower.ts';
import { Model } from '../../lib/model/model.ts';
import { seededRandom } from '../../lib/runtime/random.ts';
import { SortedMap } from '../../lib/schema/sorted-map.ts';
import { pascalCase } from '../../tools/codegen/csharp-names.ts';
import { anyOf } from '../fuzz/mutate.ts';
import { untimedWorld } from '../support/untimed-world.ts';
import { difference, startChecks } from './checks.ts';
import { Puppet } from './puppet.ts';
import { randomGame } from './random-game.ts';

const ask = startChecks();
/** Set SEEDS to try more. */
const SEEDS = Array.from({ length: Number(process.env.SEEDS ?? 8) }, (_, i) => i + 1);
const FRAMES = 700;
const met = new Set();

function plain(entity) {
  const fields = Object.entries(entity).map(([name, value]) => [name, value instanceof SortedMap ? [...value] : value]);
  return { ...(entity.id && { x: 0, y: 0, z: 0 }), ...Object.fromEntries(fields), address: undefined };
}

const byId = (entities) => Array.from(entities.values(), plain).sort((a, b) => a.id - b.id);

/** What the JavaScript SDK's listeners hear in a frame, in the form of the puppet's log. */
function shadowOf(schema) {
  const follower = new Follower(schema?.spec, false);
  const log = [];
  const changes = (fields, keys) => Object.fromEntries(fields.map((name) => [name, keys[name] ?? []]));
  const listen = (prefix, source) => {
    source.on('enter', (entity) => log.push([`${prefix}enter`, plain(entity)]));
    source.on('leave', (entity, reason) => log.push([`${prefix}leave`, plain(entity), pascalCase(reason)]));
  };
  const { events } = follower;
  listen('', events);
  events.on('change', ({ id }, ...what) => log.push(['change', id, changes(...what)]));
  events.on('space', ({ name, key }) => log.push(['space', name, key]));
  events.on('schema', ({ outdated }) => log.push(['schema', outdated]));
  events.on('snapshot', (tick) => log.push(['snapshot', tick, byId(follower.play.replica.entities)]));
  function subscribe({ watched, gameEvents, presentation: { drawn } }) {
    listen('watched ', watched.events);
    listen('drawn ', drawn);
    watched.events.on('change', (entity, ...what) => log.push(['watched change', plain(entity), changes(...what)]));
    for (const name of ['said', 'roar']) {
      const note = (what) => (payload, from) =>
        log.push([what, name, payload, from.kind ? [from.kind, from.key] : from]);
      gameEvents.on(name, note('event'));
      drawn.onEvent(name, note('drawn event'));
    }
  }
  return (now, messages) => {
    follower.now = now;
    for (const bytes of messages) {
      const isFirst = !follower.play;
      follower.receive(bytes);
      if (isFirst) subscribe(follower.play);
    }
    const { replica, presentation, counts } = follower.play ?? {};
    if (!replica?.self) return { log: log.splice(0) };
    return {
      drawn: byId(presentation.sample()),
      log: log.splice(0),
      viewTick: presentation.viewTick,
      counts: Object.values(counts),
    };
  };
}

/** Neither SDK promises an order among the entities of one tick, so each run of one sort is put in order of id. */
function comparable(log) {
  const kept = log.filter(([what]) => !['status', 'done', 'failed'].includes(what));
  let run = 0;
  const runs = kept.map((entry, i) => ({
    entry,
    run: entry[0] === kept[i - 1]?.[0] && /^(drawn )?(enter|leave|change)/.test(entry[0]) ? run : ++run,
  }));
  const idOf = ({ entry }) => entry[1].id ?? entry[1];
  return runs.sort((a, b) => a.run - b.run || idOf(a) - idOf(b)).map(({ entry }) => entry);
}

test.each(SEEDS)(
  'with seed %i, its state, drawing and listeners are those of the JavaScript SDK in every frame',
  async (seed) => {
    const { game, payloads } = randomGame(seed);
    const world = await untimedWorld(game, {
      seed,
      zones: 2,
      gateways: 3,
      graceSeconds: 10,
      budgetBytes: seed % 3 ? 1000 : 150,
    });
    onTestFinished(() => world.close());
    const random = seededRandom(seed);
    const schema = seed % 4 < 2 ? game.schema : undefined;
    const [puppet, shadow] = [await new Puppet(ask, world).start({ schema }), shadowOf(schema)];
    const sent = new Map();
    const faults = {
      150: () => world.gateways[0].kill(),
      300: () => void world.gateways[1].stop(),
      400: () => (patching = world.upgrade(randomGame(seed, true).game)),
    };
    let patching;
    for (let frame = 0; frame < FRAMES; frame++) {
      faults[frame]?.();
      puppet.dropsSnapshot = () => frame > (seed % 2 ? 30 : 500) && random() < 0.15;
      if (puppet.last.drawn.length > 0 && frame < FRAMES - 150 && random() < 0.1) {
        sent.set(`${frame}`, anyOf(random, payloads));
        puppet.act('command', `${frame}`, { name: anyOf(random, ['echo', 'ask']), payload: sent.get(`${frame}`) });
        puppet.act('input', 'dx', anyOf(random, [-1, 0, 1]));
      }
      await puppet.frame(frame === 100 ? 700 : undefined);
      const wanted = shadow(puppet.now, puppet.taken);
      const { log, ...rest } = puppet.last;
      const told = Object.fromEntries(Object.keys(wanted).map((key) => [key, rest[key]]));
      expect(
        difference({ ...told, log: comparable(log) }, { ...wanted, log: comparable(wanted.log) }, 1e-9),
        `frame ${frame}`,
      ).toBeUndefined();
    }

    const { fields } = new Model(game.schema.spec).commands.get('echo');
    for (const [name, payload] of sent) {
      const outcome = await puppet.outcome(name);
      if (outcome[1] !== 'it did not survive a change of schema')
        expect(outcome, `command ${name}`).toEqual([fields.named(fields.accept(payload))]);
    }
    await world.until(patching);
    expect(world.cluster.ruleErrors.map(({ error }) => error.stack)).toEqual([]);
    expect(puppet.entries('status').map(([, status]) => status)).toEqual(['Connected', 'Reconnecting', 'Connected']);
    expect([puppet.sockets.length, puppet.entries('schema'), puppet.last.counts[2] > 0]).toEqual([
      3,
      [['schema', Boolean(schema)]],
      true,
    ]);
    for (const [what] of puppet.log) met.add(what);
  },
);

afterAll(() => {
  const sorts = ['', 'watched ', 'drawn '].flatMap((prefix) => [`${prefix}enter`, `${prefix}leave`]);
  expect([...met]).toEqual(
    expect.arrayContaining([...sorts, 'change', 'watched change', 'event', 'drawn event', 'space']),
  );
});
