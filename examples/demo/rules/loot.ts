// A pile decides who gets it. It handles one message at a time, so two players can't both have it, even from two zones.
import type { Rules, Self } from 'shardless';
import type { Stack } from '../goods.ts';
import { standingRoom } from '../movement.ts';
import type { Demo } from '../schema.ts';
import { clearSpot, type Point } from '../terrain.ts';
import { ignore, retry, WAKE, type AnyCtx, type Feature, type PlayerCtx, type Region } from './common.ts';
import { book } from './ledger.ts';

const PICK_UP_RANGE = 1.8;
const PILES_PER_REGION = 12;

export function scatterCoins({ bounds, random, spawn }: Region): void {
  for (let i = 0; i < PILES_PER_REGION; i++)
    spawn('coins', { ...clearSpot(bounds, random), amount: 1 + Math.floor(random() * 9) });
}

/** Makes new goods, in a ring on the ground. Each item is a pile of its own. */
export function dropLoot({ x, y }: Point, loot: Stack[], ctx: AnyCtx & Pick<PlayerCtx, 'spawn'>): void {
  const piles = loot.flatMap((stack) =>
    stack.ware === 'gold' ? [stack] : Array<Stack>(stack.count).fill({ ...stack, count: 1 }),
  );
  const radius = 0.4 * (piles.length - 1);
  piles.forEach(({ ware, count }, i) => {
    const angle = (2 * Math.PI * i) / piles.length;
    const spot = standingRoom({ x: x + radius * Math.cos(angle), y: y + radius * Math.sin(angle) });
    if (ware === 'gold') ctx.spawn('coins', { ...spot, amount: count });
    else ctx.spawn('drop', { ...spot, item: ware });
    book(ware, count, ctx);
  });
}

export const looting: Feature = {
  tick(self, ctx) {
    if (self.hp === 0) return;
    for (const { id, kind } of ctx.nearby(PICK_UP_RANGE))
      if (kind === 'coins' || kind === 'drop') ctx.send(id, 'take', {});
  },
  // Someone else was first.
  returned: { take: ignore },
};

function contentsOf(self: Self<Demo, 'coins' | 'drop'>): Stack {
  return self.kind === 'coins' ? { ware: 'gold', count: self.amount } : { ware: self.item, count: 1 };
}

export const pile: Rules<Demo, 'coins' | 'drop'> = {
  messages: {
    take(self, _payload, ctx) {
      if (self.taken) return;
      self.taken = true;
      ctx.send(ctx.from, 'deliver', { ...contentsOf(self), why: 'found', wantsThanks: true }, WAKE);
    },
    thanks: (_self, _payload, ctx) => ctx.despawn(),
  },
  returned: { deliver: retry('deliver') },
  // What a party leaves in its dungeon is gone with it.
  closing(self, ctx) {
    const { ware, count } = contentsOf(self);
    if (!self.taken) book(ware, -count, ctx);
  },
};
