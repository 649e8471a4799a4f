import { defineGame } from 'shardless';
import { move } from './move.ts';
import { schema } from './schema.ts';

// The rules. Only the server runs them.
export default defineGame(schema, {
  populate({ bounds, random, spawn }) {
    for (let i = 0; i < 30; i++) {
      spawn('coin', { x: bounds.x + random() * bounds.width, y: bounds.y + random() * bounds.height });
    }
  },

  join(self, ctx) {
    self.hue = Math.floor(ctx.random() * 360);
  },

  entities: {
    player: {
      tick(self, ctx) {
        move(self, ctx.input, ctx.dt);
        for (const coin of ctx.nearby(2, 'coin')) ctx.send(coin.id, 'take', {});
      },
      messages: {
        credit(self, { amount }) {
          self.gold += amount;
        },
      },
      returned: {
        // The coin was gone already.
        take() {},
      },
    },

    // A rule can change only its own entity, so the coin decides who gets it.
    coin: {
      messages: {
        take(_self, _payload, ctx) {
          ctx.send(ctx.from, 'credit', { amount: 1 });
          ctx.despawn();
        },
      },
    },
  },
});
