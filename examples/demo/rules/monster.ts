// What wolves, ghouls and the lich have in common.
import type { Ctx, Self, Target, View } from 'shardless';
import { walk } from '../movement.ts';
import type { Demo } from '../schema.ts';
import { bearing, distance } from '../terrain.ts';
import { idOf, SECOND, WAKE } from './common.ts';

type Kind = 'wolf' | 'ghoul' | 'lich';
type Monster = Self<Demo, Kind>;

const BREEDS = {
  wolf: { by: 'a wolf', scent: 10, speed: 7, reach: 1.8, damage: 8 },
  ghoul: { by: 'a ghoul', scent: 14, speed: 5, reach: 1.8, damage: 10 },
  lich: { by: 'the lich', scent: 18, speed: 4, reach: 3, damage: 25 },
};

/** Chases and bites the nearest player. False if there is none that `isFair` allows. */
export function hunt(self: Monster, isFair: (prey: View<Demo>) => boolean, ctx: Ctx<Demo, Kind>): boolean {
  const { by, scent, speed, reach, damage } = BREEDS[self.kind];
  if ((ctx.tick + self.id) % 10 === 0) self.prey ??= ctx.nearby(scent, 'player').find(({ hp }) => hp > 0)?.id ?? null;
  const prey = ctx.get(self.prey);
  if (prey?.kind !== 'player' || prey.hp === 0 || !isFair(prey)) {
    self.prey = null;
    return false;
  }
  self.mood = 'hunting';
  if (distance(self, prey) > reach) walk(self, bearing(self, prey), speed * ctx.dt);
  else if (ctx.tick >= self.bitesAt) {
    self.bitesAt = ctx.tick + SECOND;
    // It must not come back from a player who has just logged out, since the monster may be dead by then.
    ctx.send(prey.id, 'hit', { damage, by }, WAKE);
  }
  return true;
}

/** True if it has died. It is then gone when the call ends, so its death and its loot are stored together. */
export function wound(self: Monster, damage: number, ctx: Ctx<Demo, Kind> & { from: Target<Demo> }): boolean {
  self.hp -= damage;
  self.prey = idOf(ctx.from);
  ctx.emit('hurt', { damage }, { to: 'nearby' });
  if (self.hp === 0) ctx.despawn();
  return self.hp === 0;
}
