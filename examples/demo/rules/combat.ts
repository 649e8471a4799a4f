import { aim, SHOT_RANGE } from '../archery.ts';
import { hasMate } from '../mates.ts';
import { move } from '../movement.ts';
import { MAX_HP } from '../schema.ts';
import { CAMP, inCamp } from '../terrain.ts';
import { ignore, SECOND, type Feature, type Player, type PlayerCtx } from './common.ts';

const SHOT_DAMAGE = { plain: 20, withBow: 30 };
const RELOAD_TICKS = 6;
const DEAD_TICKS = 5 * SECOND;

export function returnToCamp(self: Player, ctx: Pick<PlayerCtx, 'random' | 'teleport'>): void {
  const angle = ctx.random() * 2 * Math.PI;
  const distance = 3 + ctx.random() * (CAMP.radius - 6);
  ctx.teleport(CAMP.x + Math.cos(angle) * distance, CAMP.y + Math.sin(angle) * distance, { name: 'world' });
}

export const combat: Feature = {
  tick(self, ctx) {
    move(self, ctx.input, ctx.dt);
    if (self.hp > 0) {
      if (ctx.tick % 10 === 0) self.hp += inCamp(self) ? 5 : 1;
    } else if (ctx.tick >= self.death.risesAt) {
      self.hp = MAX_HP.player;
      returnToCamp(self, ctx);
    }
  },

  commands: {
    shoot(self, { angle }, ctx) {
      if (self.hp === 0) return ctx.reject('you are dead');
      if (ctx.tick < self.reloadedAt) return ctx.reject('reloading');
      self.reloadedAt = ctx.tick + RELOAD_TICKS;
      // Targets are taken where the shooter saw them, which is a round trip in the past.
      const others = ctx.nearby(SHOT_RANGE, undefined, { atTick: ctx.viewTick }).filter(({ id }) => !hasMate(self, id));
      const { target, range } = aim(self, angle, others);
      const damage = self.bag.has('bow') ? SHOT_DAMAGE.withBow : SHOT_DAMAGE.plain;
      if (target) ctx.send(target.id, 'hit', { damage, by: self.name || 'a stranger' }, { offline: 'return' });
      ctx.emit('shot', { angle, range }, { to: 'nearby' });
      return { hit: target?.id ?? null };
    },
  },

  messages: {
    hit(self, { damage: blow, by }, ctx) {
      if (self.hp === 0) return;
      const damage = self.bag.has('scale') ? Math.ceil(0.75 * blow) : blow;
      // Nobody dies in the camp.
      self.hp = Math.max(inCamp(self) ? 1 : 0, self.hp - damage);
      ctx.emit('hurt', { damage }, { to: 'nearby' });
      if (self.hp > 0) return;
      const lost = ctx.space.name === 'world' ? Math.floor(self.gold / 2) : 0;
      self.gold -= lost;
      if (lost > 0) ctx.spawn('coins', { x: self.x, y: self.y, amount: lost });
      self.death = { by, lost, risesAt: ctx.tick + DEAD_TICKS };
    },
  },

  returned: { hit: ignore },
};
