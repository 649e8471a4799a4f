import type { Ctx, Rules, Self } from 'shardless';
import type { Stack } from '../goods.ts';
import { walk } from '../movement.ts';
import type { Demo } from '../schema.ts';
import { bearing, clearSpot, distance, inCamp } from '../terrain.ts';
import { ignore, SECOND, type Region } from './common.ts';
import { dropLoot } from './loot.ts';
import { hunt, wound } from './monster.ts';

const DENS_PER_REGION = 5;
const WOLVES_PER_DEN = 2;
const PROWL_SPEED = 2.5;
/** A wolf heads home when it is this far from its den, and gives up a hunt at twice that. */
const LEASH = 12;
const BREED_TICKS = 15 * SECOND;

export function digDens({ bounds, random, spawn }: Region): void {
  for (let i = 0; i < DENS_PER_REGION; i++) {
    const home = clearSpot(bounds, random);
    if (inCamp(home, LEASH)) continue;
    const den = spawn('den', home);
    for (let j = 0; j < WOLVES_PER_DEN; j++) spawn('wolf', { ...home, den, home });
  }
}

export const wolf: Rules<Demo, 'wolf'> = {
  tick(self, ctx) {
    if (!hunt(self, (prey) => !inCamp(prey) && distance(prey, self.home) <= 2 * LEASH, ctx)) prowl(self, ctx);
  },
  messages: {
    hit(self, { damage }, ctx) {
      if (!wound(self, damage, ctx)) return;
      const loot: Stack[] = [{ ware: 'gold', count: 5 + Math.floor(ctx.random() * 20) }];
      if (ctx.random() < 0.6) loot.push({ ware: ctx.random() < 0.7 ? 'pelt' : 'potion', count: 1 });
      dropLoot(self, loot, ctx);
      ctx.send(self.den, 'mourn', {});
    },
  },
  returned: { hit: ignore },
};

function prowl(self: Self<Demo, 'wolf'>, ctx: Ctx<Demo, 'wolf'>): void {
  if (self.mood === 'hunting' || ctx.random() < 0.02) {
    self.mood = ctx.random() < 0.6 ? 'prowling' : 'resting';
    self.facing = distance(self, self.home) > LEASH ? bearing(self, self.home) : ctx.random() * 2 * Math.PI;
  }
  if (self.mood === 'prowling') walk(self, self.facing, PROWL_SPEED * ctx.dt);
}

/** A den replaces each of its wolves some time after it dies. */
export const den: Rules<Demo, 'den'> = {
  messages: {
    mourn(self, _payload, ctx) {
      ctx.send(self.id, 'breed', {}, { afterTicks: BREED_TICKS });
    },
    breed(self, _payload, ctx) {
      ctx.spawn('wolf', { x: self.x, y: self.y, den: self.id, home: { x: self.x, y: self.y } });
    },
  },
};
