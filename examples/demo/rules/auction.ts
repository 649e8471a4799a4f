// One key holds every lot, and a player watches it while browsing. The first payment to reach it gets the item.
import type { Ctx, Rules, Self } from 'shardless';
import { HOUSE, MOST, type Demo } from '../schema.ts';
import { add, take } from './bag.ts';
import { idOf, ignore, retry, SECOND, WAKE, type Feature } from './common.ts';
import { NAMELESS } from './names.ts';

const LOT_TICKS = 600 * SECOND;
const SWEEP_TICKS = 10 * SECOND;
const GONE = 'that lot has gone';

export const auctions: Feature = {
  commands: {
    browse: (_self, { isOpen }, ctx) => (isOpen ? ctx.watch(HOUSE) : ctx.unwatch(HOUSE)),
    sell(self, { item, price }, ctx) {
      const problem = self.name === '' ? NAMELESS : take(self, { ware: item, count: 1 });
      return problem ? ctx.reject(problem) : ctx.ask(HOUSE, 'sell', { item, price, name: self.name });
    },
    buy(self, bid, ctx) {
      const problem = take(self, { ware: 'gold', count: bid.price });
      return problem ? ctx.reject(problem) : ctx.ask(HOUSE, 'buy', bid);
    },
    unlist: (_self, lot, ctx) => ctx.ask(HOUSE, 'unlist', lot),
  },
  returned: {
    sell: (self, { item }) => add(self, { ware: item, count: 1 }),
    buy: (self, { price }) => add(self, { ware: 'gold', count: price }),
    unlist: ignore,
  },
};

/** One timer serves all the lots, and none runs while there are none. */
function keepSweeping(self: Self<Demo, 'house'>, ctx: Ctx<Demo, 'house'>): void {
  if (self.isSweeping || self.lots.size === 0) return;
  self.isSweeping = true;
  ctx.send(self.address, 'sweep', {}, { afterTicks: SWEEP_TICKS });
}

function giveBack({ lots }: Self<Demo, 'house'>, lot: number, ctx: Ctx<Demo, 'house'>): void {
  const { item, seller } = lots.get(lot)!;
  lots.delete(lot);
  ctx.send(seller, 'deliver', { ware: item, count: 1, why: 'unsold' }, WAKE);
}

export const house: Rules<Demo, 'house'> = {
  canWatch: () => true,
  messages: {
    sell(self, listing, ctx) {
      const seller = idOf(ctx.from);
      const own = [...self.lots.values()].filter((lot) => lot.seller === seller);
      if (self.lots.size === MOST.lots) return ctx.reject('the auction house is full');
      if (own.length === MOST.lotsEach) return ctx.reject(`you have ${MOST.lotsEach} lots on sale already`);
      self.lots.set(++self.lastLot, { ...listing, seller, endsAt: ctx.tick + LOT_TICKS });
      keepSweeping(self, ctx);
    },
    buy({ lots }, { lot, price }, ctx) {
      const found = lots.get(lot);
      if (found?.price !== price) return ctx.reject(found ? 'that is not its price' : GONE);
      lots.delete(lot);
      ctx.send(ctx.from, 'deliver', { ware: found.item, count: 1, why: 'bought' }, WAKE);
      ctx.send(found.seller, 'deliver', { ware: 'gold', count: price, why: 'sold' }, WAKE);
    },
    unlist(self, { lot }, ctx) {
      return self.lots.get(lot)?.seller === ctx.from ? giveBack(self, lot, ctx) : ctx.reject(GONE);
    },
    sweep(self, _payload, ctx) {
      for (const [lot, { endsAt }] of self.lots) if (endsAt <= ctx.tick) giveBack(self, lot, ctx);
      self.isSweeping = false;
      keepSweeping(self, ctx);
    },
  },
  returned: { deliver: retry('deliver'), sweep: retry('sweep') },
};
