// A key holds both offers, and both players watch it. It swaps them in one call, or gives them back.
import type { Ctx, Id, Rules, Self } from 'shardless';
import type { Stack } from '../goods.ts';
import type { Demo } from '../schema.ts';
import { add, take } from './bag.ts';
import { idOf, ignore, keyOf, retry, SECOND, tell, WAKE, type Feature, type Player, type PlayerCtx } from './common.ts';

const OPEN_TICKS = 180 * SECOND;
const OVER = 'the trade is over';

const tradeAt = (key: string): { kind: 'trade'; key: string } => ({ kind: 'trade', key });

export function openTrade(
  self: Player,
  other: { from: Id | null; name: string },
  ctx: PlayerCtx,
): ReturnType<PlayerCtx['ask']> {
  attend(self, `${self.id} ${ctx.tick}`, ctx);
  return ctx.ask(tradeAt(self.trade), 'openTrade', { name: self.name, other: other.from, otherName: other.name });
}

function attend(self: Player, key: string, ctx: PlayerCtx): void {
  ctx.unwatch(tradeAt(self.trade));
  self.trade = key;
  ctx.watch(tradeAt(key));
}

function walkAway(self: Player, ctx: PlayerCtx): void {
  if (self.trade === '') return;
  ctx.send(tradeAt(self.trade), 'cancelTrade', {});
  attend(self, '', ctx);
}

export const trades: Feature = {
  disconnected: walkAway,
  commands: {
    offer(self, stack, ctx) {
      const problem = self.trade === '' ? OVER : take(self, stack);
      return problem ? ctx.reject(problem) : ctx.ask(tradeAt(self.trade), 'offer', stack);
    },
    acceptTrade: (self, seen, ctx) =>
      self.trade === '' ? ctx.reject(OVER) : ctx.ask(tradeAt(self.trade), 'acceptTrade', seen),
    cancelTrade: (self, _payload, ctx) => walkAway(self, ctx),
  },
  messages: {
    attendTrade(self, _payload, ctx) {
      if (self.trade !== '') return ctx.reject(`${self.name} is in a trade already`);
      attend(self, keyOf(ctx.from) ?? '', ctx);
    },
    tradeOver(self, { swapped }, ctx) {
      const isCurrent = keyOf(ctx.from) === self.trade;
      if (isCurrent) attend(self, '', ctx);
      if (isCurrent || swapped) tell(swapped ? 'The trade is done.' : 'The trade is off.', ctx);
      ctx.send(ctx.from, 'thanks', {});
    },
  },
  returned: {
    offer: add,
    openTrade(self, _payload, ctx) {
      if (keyOf(ctx.to) === self.trade) attend(self, '', ctx);
    },
    acceptTrade: ignore,
    cancelTrade: retry('cancelTrade'),
  },
};

/** Gives each side its own goods back, or the other's. */
function close(self: Self<Demo, 'trade'>, swapped: boolean, ctx: Ctx<Demo, 'trade'>): void {
  const sides = [...self.sides];
  for (const [i, [id]] of sides.entries()) {
    const [, { offer }] = sides[swapped ? 1 - i : i];
    ctx.send(id, 'tradeOver', { swapped }, WAKE);
    for (const stack of offer)
      ctx.send(id, 'deliver', { ...stack, why: swapped ? 'traded' : 'returned', wantsThanks: true }, WAKE);
    self.owed += 1 + offer.length;
  }
  self.sides.clear();
}

function withMore(offer: readonly Stack[], { ware, count }: Stack): Stack[] {
  const before = offer.find((stack) => stack.ware === ware)?.count ?? 0;
  return [...offer.filter((stack) => stack.ware !== ware), { ware, count: before + count }];
}

export const trade: Rules<Demo, 'trade'> = {
  canWatch: ({ sides }, { avatar }) => sides.has(avatar),
  messages: {
    openTrade(self, { name, other, otherName }, ctx) {
      const id = idOf(ctx.from);
      if (id === null || other === null || self.sides.size + self.owed > 0) return ctx.reject(OVER);
      self.sides.set(id, { name, offer: [], accepts: false });
      self.sides.set(other, { name: otherName, offer: [], accepts: false });
      ctx.send(self.address, 'cancelTrade', {}, { afterTicks: OPEN_TICKS });
      return ctx.ask(other, 'attendTrade', {});
    },
    offer(self, stack, ctx) {
      if (!self.sides.has(idOf(ctx.from))) return ctx.reject(OVER);
      for (const [id, { name, offer }] of self.sides)
        self.sides.set(id, { name, offer: id === ctx.from ? withMore(offer, stack) : offer, accepts: false });
      self.revision++;
    },
    acceptTrade(self, { revision }, ctx) {
      const id = idOf(ctx.from);
      const side = self.sides.get(id);
      if (id === null || !side) return ctx.reject(OVER);
      if (revision !== self.revision) return ctx.reject('the offer has changed');
      self.sides.set(id, { ...side, accepts: true });
      if ([...self.sides.values()].every(({ accepts }) => accepts)) close(self, true, ctx);
    },
    cancelTrade: (self, _payload, ctx) => close(self, false, ctx),
    // Not before: a delivery that came back would then be a dead letter.
    thanks: (self, _payload, ctx) => void (--self.owed === 0 && ctx.despawn()),
  },
  returned: {
    attendTrade: (self, _payload, ctx) => close(self, false, ctx),
    deliver: retry('deliver'),
    tradeOver: retry('tradeOver'),
    cancelTrade: retry('cancelTrade'),
  },
};
