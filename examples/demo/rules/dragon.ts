// It is seen from afar because `interest.kinds` in the schema says so. Its rules need nothing special.
import type { Rules } from 'shardless';
import type { Stack } from '../goods.ts';
import { MAX_HP, type Demo } from '../schema.ts';
import { bearing, distance, inCamp, type Point } from '../terrain.ts';
import { idOf, ignore, retry, SECOND, type Region } from './common.ts';
import { dropLoot } from './loot.ts';

/** It flies round this circle, which passes over the camp. */
const CIRCLE = { x: 252, y: 200, radius: 60, ticks: 90 * SECOND };
const BREATH = { range: 14, damage: 30, ticks: 2 * SECOND };
const DEAD_TICKS = 120 * SECOND;
const HOARD: Stack[] = [...Array<Stack>(5).fill({ ware: 'gold', count: 60 }), { ware: 'scale', count: 3 }];

function placeAfter(ticks: number): Point {
  const angle = Math.PI / 2 + (2 * Math.PI * ticks) / CIRCLE.ticks;
  return { x: CIRCLE.x + CIRCLE.radius * Math.cos(angle), y: CIRCLE.y + CIRCLE.radius * Math.sin(angle) };
}

/** Every region is asked, and the one that holds its starting place makes it. */
export function hatchDragon({ bounds, spawn }: Region): void {
  const { x, y } = placeAfter(0);
  if (x >= bounds.x && x < bounds.x + bounds.width && y >= bounds.y && y < bounds.y + bounds.height)
    spawn('dragon', { x, y });
}

export const dragon: Rules<Demo, 'dragon'> = {
  // It never despawns. While it is dead it is hidden, and a timer brings it back.
  visibleTo: ({ hp }) => hp > 0,
  tick(self, ctx) {
    if (self.hp === 0) return;
    const next = placeAfter(++self.flown);
    Object.assign(self, { facing: bearing(self, next), ...next });
    if (ctx.tick % BREATH.ticks !== 0) return;
    // It harms only those who have shot at it.
    const foe = ctx.get(self.foe);
    self.foe = null;
    if (!foe) self.hp += 10;
    if (!foe || inCamp(foe) || distance(self, foe) > BREATH.range) return;
    ctx.send(foe.id, 'hit', { damage: BREATH.damage, by: 'the dragon' }, { offline: 'return' });
    ctx.emit('breathed', { angle: bearing(self, foe), range: distance(self, foe) }, { to: 'nearby' });
  },
  messages: {
    hit(self, { damage }, ctx) {
      if (self.hp === 0) return;
      self.hp -= damage;
      self.foe = idOf(ctx.from);
      if (self.hp > 0) return;
      dropLoot(self, HOARD, ctx);
      ctx.emit('notice', { text: 'The dragon has been slain. It will be back.' }, { to: 'everyone' });
      ctx.send(self.id, 'breed', {}, { afterTicks: DEAD_TICKS });
    },
    breed: (self) => void (self.hp = MAX_HP.dragon),
  },
  returned: { hit: ignore, book: retry('book') },
};
