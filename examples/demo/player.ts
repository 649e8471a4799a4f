import type { Ctx, Rules, Self } from 'shardless';
import { BODY_RADIUS, move } from './movement.ts';
import { MAX_HP, type Demo } from './schema.ts';
import { CAMP, inCamp, obstacleAt } from './terrain.ts';

const SHOT_RANGE = 24;
const SHOT_DAMAGE = 20;
const RELOAD_TICKS = 6;
const PICK_UP_RANGE = 1.8;

export function returnToCamp(self: Self<Demo, 'player'>, random: () => number): void {
  const angle = random() * 2 * Math.PI;
  const distance = 3 + random() * (CAMP.radius - 6);
  self.x = CAMP.x + Math.cos(angle) * distance;
  self.y = CAMP.y + Math.sin(angle) * distance;
  self.hp = MAX_HP.player;
}

export const player: Rules<Demo, 'player'> = {
  tick(self, ctx) {
    move(self, ctx.input, ctx.dt);
    if (ctx.tick % 10 === 0) self.hp += inCamp(self) ? 5 : 1;
    // The pile decides who gets it, so two players can't both have it, even from two zones.
    for (const coins of ctx.nearby(PICK_UP_RANGE, 'coins')) ctx.send(coins.id, 'take', {});
  },

  commands: {
    shoot(self, { angle }, ctx) {
      if (ctx.tick < self.reloadedAt) return ctx.reject('reloading');
      self.reloadedAt = ctx.tick + RELOAD_TICKS;
      const { target, range } = trace(self, angle, ctx);
      if (target) ctx.send(target, 'hit', { damage: SHOT_DAMAGE });
      ctx.emit('shot', { angle, range }, { to: 'nearby' });
      return { hit: target };
    },
    give(self, { to, amount }, ctx) {
      if (ctx.get(to)?.kind !== 'player') return ctx.reject('there is no such player nearby');
      if (self.gold < amount) return ctx.reject('not enough gold');
      self.gold -= amount;
      ctx.send(to, 'credit', { amount });
    },
    say(_self, { text }, ctx) {
      ctx.emit('said', { text }, { to: 'nearby' });
    },
  },

  messages: {
    hit(self, { damage }, ctx) {
      self.hp -= damage;
      ctx.emit('hurt', { damage }, { to: 'nearby' });
      if (self.hp > 0) return;
      const dropped = Math.floor(self.gold / 2);
      self.gold -= dropped;
      if (dropped > 0) ctx.spawn('coins', { x: self.x, y: self.y, amount: dropped });
      returnToCamp(self, ctx.random);
    },
    credit(self, { amount }, ctx) {
      self.gold += amount;
      ctx.emit('gained', { amount }, { to: 'self' });
    },
  },

  returned: {
    credit(self, { amount }) {
      self.gold += amount;
    },
    // Someone else was first.
    take() {},
    hit() {},
  },
};

/** What a shot hits. Targets are taken where the shooter saw them, which is a round trip in the past. */
function trace(self: Self<Demo, 'player'>, angle: number, ctx: Ctx<Demo, 'player'>) {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  let range = 0;
  while (range < SHOT_RANGE && !blocked(self.x + cos * range, self.y + sin * range)) range += 0.5;
  for (const other of ctx.nearby(range, undefined, { atTick: ctx.viewTick })) {
    if (other.kind !== 'wolf' && other.kind !== 'player') continue;
    const along = (other.x - self.x) * cos + (other.y - self.y) * sin;
    const across = (other.y - self.y) * cos - (other.x - self.x) * sin;
    if (along > 0 && Math.abs(across) < BODY_RADIUS * 1.5) return { target: other.id, range: along };
  }
  return { target: null, range };
}

function blocked(x: number, y: number): boolean {
  const obstacle = obstacleAt(x, y);
  return obstacle !== undefined && Math.hypot(x - obstacle.x, y - obstacle.y) < obstacle.radius;
}
