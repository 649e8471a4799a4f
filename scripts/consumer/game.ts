import { defineGame, defineSchema, t } from 'shardless';

export const schema = defineSchema({
  world: { width: 400, height: 400, regions: [2, 2] },
  interest: { radius: 20 },
  avatar: 'player',
  entities: { player: { state: t.enum('idle', 'walk'), gold: t.int(0, 100).owner() } },
  input: { dx: t.float(-1, 1, 0.01) },
  messages: { credit: { amount: t.int(1, 100) } },
});

export default defineGame(schema, {
  join(self) {
    self.gold = 7;
  },
  entities: {
    player: {
      tick(self, ctx) {
        self.x += ctx.input.dx * 10 * ctx.dt;
        self.state = ctx.input.dx === 0 ? 'idle' : 'walk';
      },
    },
  },
});
