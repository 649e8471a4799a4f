// The crypt is an instance whose key is the party's, so each party has its own.
import type { Rules } from 'shardless';
import type { Stack } from '../goods.ts';
import type { Demo } from '../schema.ts';
import { CELL, CRYPT, inCamp } from '../terrain.ts';
import { returnToCamp } from './combat.ts';
import { ignore, type Feature, type Region } from './common.ts';
import { dropLoot } from './loot.ts';
import { hunt, wound } from './monster.ts';
import { NAMELESS } from './names.ts';
import { ownParty } from './party.ts';

/** Corners of the terrain's cells, which are always clear. */
const GHOULS = [
  [1, 5],
  [5, 5],
  [2, 4],
  [4, 4],
  [1, 2],
  [5, 2],
];

export function fillCrypt({ spawn }: Region): void {
  spawn('lich', CRYPT.throne);
  for (const [column, row] of GHOULS) spawn('ghoul', { x: column * CELL, y: row * CELL });
}

export const dungeon: Feature = {
  tick(self, ctx) {
    // Whoever has left the party leaves its crypt.
    if (ctx.space.name === 'crypt' && ctx.space.key !== self.party) returnToCamp(self, ctx);
    self.inCrypt = ctx.space.name === 'crypt';
  },
  commands: {
    enterCrypt(self, _payload, ctx) {
      if (self.name === '') return ctx.reject(NAMELESS);
      if (!inCamp(self)) return ctx.reject('the way in is in the camp');
      ctx.teleport(CRYPT.door.x + 4 * ctx.random() - 2, CRYPT.door.y, { name: 'crypt', key: ownParty(self, ctx) });
    },
    leaveCrypt(self, _payload, ctx) {
      return ctx.space.name === 'crypt' ? returnToCamp(self, ctx) : ctx.reject('you are not in the crypt');
    },
  },
};

function undead(loot: Stack[]): Rules<Demo, 'ghoul' | 'lich'> {
  return {
    tick(self, ctx) {
      if (!hunt(self, () => true, ctx)) self.mood = 'resting';
    },
    messages: {
      hit(self, { damage }, ctx) {
        if (wound(self, damage, ctx)) dropLoot(self, loot, ctx);
      },
    },
    returned: { hit: ignore },
  };
}

export const ghoul = undead([{ ware: 'gold', count: 12 }]);
export const lich = undead([
  ...Array<Stack>(3).fill({ ware: 'gold', count: 40 }),
  { ware: 'potion', count: 3 },
  { ware: 'bow', count: 1 },
]);
