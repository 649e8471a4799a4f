import fc from 'fast-check';
import { defineGame, defineSchema, t } from 'shardless';
import { seededRandom } from '../../lib/runtime/random.ts';
import { anyOf, below } from '../fuzz/mutate.ts';
import { anyRecord } from '../wire/arbitraries.ts';

const KEYS = ['__type', 'a', 'é', '\uffff', '🐺', '\ud83d\n'];
const SIZE = 120;

/** A random schema whose entities do all that a client can see. Its patch reorders, adds and takes away. */
export function randomGame(seed, isPatched = false) {
  const [player, wolf, guild, payload, secret, added] = fc
    .sample(anyRecord, { seed, numRuns: 6 })
    .map(({ fields, values }, i) => ({
      fields: isPatched && i < 4 ? Object.fromEntries(Object.entries(fields).reverse()) : fields,
      pool: fc.sample(values, { seed, numRuns: 8 }),
    }));
  const setUp = seededRandom(seed);
  const mood = isPatched ? t.enum('shy', 'angry', 'calm') : t.enum('calm', 'angry');
  const bag = t.map(seed % 2 ? t.int(0, 400) : t.string(12), t.struct({ mood, wear: t.int(0, 9999) }), 2400);
  const common = { facing: t.angle(anyOf(setUp, [6, 10, 16])), hp: t.int(0, 5000).clamp(), mood };
  const changing = isPatched ? { extra: t.struct(added.fields) } : { gone: t.int(0, 9).default(4) };
  const schema = defineSchema({
    version: isPatched ? 2 : 1,
    oldestClient: 1,
    world: {
      width: SIZE,
      height: SIZE,
      regions: [2, 2],
      tickRate: anyOf(setUp, [10, 20, 30]),
      precision: anyOf(setUp, [0.01, 0.3]),
      elevation: anyOf(setUp, [undefined, [-9, 9]]),
    },
    spaces: { cave: { width: 100, height: 90, instances: {} } },
    interest: { radius: 38, detail: anyOf(setUp, [undefined, [{ beyond: 10, precision: 0.9 }]]) },
    avatar: 'player',
    entities: {
      ...(isPatched && { dragon: {} }),
      player: { bag: bag.shared(), ...player.fields, ...common, secret: t.struct(secret.fields).owner() },
      wolf: { ...changing, ...wolf.fields, ...common, bag },
    },
    keyed: { guild: { ...guild.fields, bag: bag.shared() } },
    input: isPatched ? { jump: t.bool(), dx: t.int(-1, 1) } : { dx: t.int(-1, 1) },
    commands: { ...(isPatched && { wave: {} }), echo: payload.fields, ask: payload.fields },
    results: { echo: payload.fields, ask: payload.fields },
    messages: { poke: payload.fields },
    replies: { poke: payload.fields },
    events: { ...(isPatched && { roar: {} }), said: payload.fields },
  });

  const someGuild = (random) => ({ kind: 'guild', key: anyOf(random, KEYS) });
  const somewhere = (random) => ({ x: 20 + 70 * random(), y: 20 + 60 * random() });
  function change(self, { pool }, { random, emit }, audience) {
    for (const [name, value] of Object.entries(anyOf(random, pool))) if (random() < 0.3) self[name] = value;
    for (let left = random() < 0.02 ? 300 : 2; left > 0; left--) {
      const key = seed % 2 ? below(random, 400) : anyOf(random, KEYS) + below(random, 400);
      self.bag.set(key, { mood: anyOf(random, mood.spec.choices), wear: below(random, 9999) });
      if (random() < 0.3) self.bag.delete([...self.bag.keys()][0]);
    }
    if (random() < 0.4) emit('said', anyOf(random, payload.pool), { to: anyOf(random, audience) });
  }
  function roam(self, { random, teleport }, restless) {
    self.facing += restless ? random() - 0.5 : +(random() < 0.05);
    if (restless) self.hp += below(random, 9) - 3;
    self.x += Math.cos(self.facing) * 0.4;
    self.y += Math.sin(self.facing) * 0.4;
    if (schema.spec.world.elevation) self.z += Math.sin(3 * self.facing) * 0.1;
    if (random() < 0.005) teleport(...Object.values(somewhere(random)));
    if (random() < 0.05) self.mood = anyOf(random, mood.spec.choices);
  }

  const game = defineGame(schema, {
    populate({ random, spawn }) {
      for (let i = 0; i < 5; i++) spawn('wolf', somewhere(random));
    },
    migrate(row) {
      delete row.gone;
      return row;
    },
    entities: {
      player: {
        canWatch: () => true,
        tick(self, ctx) {
          const { random } = ctx;
          roam(self, ctx, false);
          if (random() < 0.1) change(self, player, ctx, ['self', 'nearby', 'everyone', 'watchers']);
          if (random() < 0.1) self.secret = anyOf(random, secret.pool);
          if (random() < 0.15)
            ctx[random() < 0.7 ? 'watch' : 'unwatch'](random() < 0.8 ? someGuild(random) : { player: 'sharp' });
          if (random() < 0.3) ctx.send(someGuild(random), 'poke', payload.pool[0]);
          if (random() < 0.01)
            ctx.teleport(
              50,
              50,
              ctx.space.key ? { name: 'world' } : { name: 'cave', key: anyOf(random, KEYS.slice(1, 5)) },
            );
          if (isPatched && random() < 0.02) ctx.spawn('dragon', somewhere(random));
          if (isPatched && random() < 0.05) ctx.emit('roar', {}, { to: 'self' });
        },
        commands: { echo: (_, given) => given, ask: (_, given, ctx) => ctx.ask(someGuild(ctx.random), 'poke', given) },
      },
      wolf: {
        tick(self, ctx) {
          roam(self, ctx, self.id % 2 === 0);
          if (ctx.random() < 0.02) change(self, wolf, ctx, ['nearby']);
          if (ctx.random() > 0.005) return;
          ctx.spawn('wolf', somewhere(ctx.random));
          ctx.despawn();
        },
      },
    },
    keyed: {
      guild: {
        canWatch: () => true,
        messages: { poke: (self, given, ctx) => (change(self, guild, ctx, ['watchers']), given) },
      },
    },
  });
  return { game, payloads: payload.pool };
}
