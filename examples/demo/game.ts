import { defineGame } from 'shardless';
import { player, returnToCamp } from './player.ts';
import { schema } from './schema.ts';
import { CELL, inCamp } from './terrain.ts';
import { den, wolf } from './wolf.ts';

const DENS_PER_REGION = 5;
const WOLVES_PER_DEN = 2;
const PILES_PER_REGION = 12;
const NAMES = ['Ash', 'Birch', 'Clover', 'Fern', 'Heather', 'Ivy', 'Juniper', 'Moss', 'Reed', 'Rowan', 'Sage', 'Yew'];

export default defineGame(schema, {
  populate({ bounds, random, spawn }) {
    // The corners of the terrain's cells are always clear.
    const clearSpot = () => ({
      x: bounds.x + CELL * (1 + Math.floor(random() * (bounds.width / CELL - 1))),
      y: bounds.y + CELL * (1 + Math.floor(random() * (bounds.height / CELL - 1))),
    });
    for (let i = 0; i < DENS_PER_REGION; i++) {
      const home = clearSpot();
      if (inCamp(home, 12)) continue;
      const den = spawn('den', home);
      for (let j = 0; j < WOLVES_PER_DEN; j++) spawn('wolf', { ...home, den, home });
    }
    for (let i = 0; i < PILES_PER_REGION; i++) spawn('coins', { ...clearSpot(), amount: 1 + Math.floor(random() * 9) });
  },

  join(self, ctx) {
    self.name = ctx.params.name.trim() || NAMES[Math.floor(ctx.random() * NAMES.length)];
    self.hue = Math.floor(ctx.random() * 360);
    self.gold = 20;
    returnToCamp(self, ctx.random);
  },

  entities: {
    player,
    wolf,
    den,
    coins: {
      messages: {
        take(self, _payload, ctx) {
          ctx.send(ctx.from, 'credit', { amount: self.amount });
          ctx.despawn();
        },
      },
    },
  },
});
