import { defineGame, defineSchema, t } from 'shardless';

const schema = defineSchema({
  world: { width: 100, height: 100 },
  interest: { radius: 50 },
  avatar: 'player',
  entities: { player: {}, wolf: { mood: t.int(0, 2 ** 48) } },
  input: { dx: t.float(-1, 1, 0.01), dy: t.float(-1, 1, 0.01) },
});

/** So much changes in view that every snapshot fills its budget. */
export default defineGame(schema, {
  populate({ random, spawn }) {
    for (let i = 0; i < 200; i++) spawn('wolf', { x: 35 + 30 * random(), y: 35 + 30 * random() });
  },
  entities: { wolf: { tick: (self, ctx) => void (self.mood = Math.floor(ctx.random() * 2 ** 48)) } },
});
