import type { Ctx, Rules, Self } from 'shardless';
import { walk } from './movement.ts';
import type { Demo } from './schema.ts';
import { inCamp } from './terrain.ts';

const SCENT_RANGE = 10;
const BITE = { range: 1.8, damage: 8, ticks: 20 };
const SPEED = { prowling: 2.5, hunting: 7 };
/** A wolf heads home when it is this far from its den, and gives up a hunt at twice that. */
const LEASH = 12;
const BREED_TICKS = 300;

export const wolf: Rules<Demo, 'wolf'> = {
  tick(self, ctx) {
    if ((ctx.tick + self.id) % 10 === 0) self.prey ??= ctx.nearby(SCENT_RANGE, 'player')[0]?.id ?? null;
    const prey = ctx.get(self.prey);
    if (!prey || inCamp(prey) || Math.hypot(prey.x - self.home.x, prey.y - self.home.y) > 2 * LEASH)
      return prowl(self, ctx);

    self.mood = 'hunting';
    if (Math.hypot(prey.x - self.x, prey.y - self.y) > BITE.range) {
      walk(self, Math.atan2(prey.y - self.y, prey.x - self.x), SPEED.hunting * ctx.dt);
    } else if (ctx.tick >= self.bitesAt) {
      self.bitesAt = ctx.tick + BITE.ticks;
      ctx.send(prey.id, 'hit', { damage: BITE.damage });
    }
  },

  messages: {
    hit(self, { damage }, ctx) {
      self.hp -= damage;
      self.prey = ctx.from;
      ctx.emit('hurt', { damage }, { to: 'nearby' });
      if (self.hp > 0) return;
      ctx.spawn('coins', { x: self.x, y: self.y, amount: 5 + Math.floor(ctx.random() * 20) });
      ctx.send(self.den, 'mourn', {});
      ctx.despawn();
    },
  },
};

function prowl(self: Self<Demo, 'wolf'>, ctx: Ctx<Demo, 'wolf'>): void {
  self.prey = null;
  if (self.mood === 'hunting' || ctx.random() < 0.02) {
    const [dx, dy] = [self.home.x - self.x, self.home.y - self.y];
    self.mood = ctx.random() < 0.6 ? 'prowling' : 'resting';
    self.facing = Math.hypot(dx, dy) > LEASH ? Math.atan2(dy, dx) : ctx.random() * 2 * Math.PI;
  }
  if (self.mood === 'prowling') walk(self, self.facing, SPEED.prowling * ctx.dt);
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
