import { defineGame } from 'shardless';
import { schema } from './schema.ts';
import { move } from './split-rules.ts';

export default defineGame(schema, {
  populate(region) {
    // once in each region's life
    const { x, y, width, height } = region.bounds;
    region.spawn('wolf', { x: x + region.random() * width, y: y + region.random() * height });
  },
  join(self, ctx) {
    // a player's first login; ctx.params; may ctx.reject()
    self.x = 512;
    self.y = 512;
    self.name = ctx.player.id;
    self.gold = 100;
  },
  entities: {
    player: {
      tick(self, ctx) {
        move(self, ctx.input, ctx.dt);
      },
      commands: {
        pay(self, { to, amount }, ctx) {
          if (self.gold < amount) return ctx.reject('not enough gold');
          self.gold -= amount;
          ctx.send(to, 'credit', { amount });
          return { left: self.gold };
        },
      },
      messages: {
        credit(self, { amount }, ctx) {
          self.gold += amount;
          ctx.emit('paid', { amount }, { to: 'self' });
        },
      },
      returned: {
        credit(self, { amount }) {
          self.gold += amount;
        },
      }, // ctx.to, ctx.reason
    },
  },
});
