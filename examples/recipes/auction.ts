import { defineGame, defineSchema, t, type Ctx, type Self } from 'shardless';
import { gold, item, LATER, WORLD } from './common.ts';

const HOUSE = { kind: 'house', key: 'main' } as const;
const MOST_LOTS = 50_000;
const PAGE = 20;
/** Lots expire this many to a call, so that no tick is long. */
const BATCH = 200;

const lot = t.string(48);
const tick = t.int(0, 2 ** 48);
const listing = { item, price: t.int(1, 1e9), ticks: t.int(1, 1e7) };
const query = { item, after: lot.default('') };
const page = { lots: t.list(t.struct({ lot, price: gold }), PAGE) };
const goods = { gold: gold.default(0), item: t.int(0, 9999).default(0) };

const schema = defineSchema({
  ...WORLD,
  entities: { player: { gold: gold.default(100).owner(), items: t.map(item, t.int(1, 1e15), 9999).owner() } },
  keyed: {
    house: {
      /** The key starts with the item and then the price, so a search reads a range. */
      lots: t.map(lot, t.struct({ item, price: gold, seller: t.entity(), endsAt: tick }), MOST_LOTS),
      /** The same lots by their end. With it, the house needs only one timer. */
      byEnd: t.map(t.string(64), lot, MOST_LOTS),
      alarm: tick,
      serial: t.int(0, 1e15),
    },
  },
  commands: { sell: listing, search: query, buy: { lot, gold } },
  results: { sell: { lot }, search: page },
  messages: { sell: listing, search: query, buy: { lot, gold }, deliver: goods, expire: {} },
  replies: { sell: { lot }, search: page },
});

type House = Self<typeof schema, 'house'>;

/** As text, numbers sort in order only if they are equally long. */
const padded = (value: number, digits: number): string => `${value}`.padStart(digits, '0');
const endKey = (endsAt: number, lot: string): string => `${padded(endsAt, 15)} ${lot}`;

function receive(self: Self<typeof schema, 'player'>, { gold = 0, item = 0 }): void {
  self.gold += gold;
  if (item > 0) self.items.set(item, (self.items.get(item) ?? 0) + 1);
}

function remove({ lots, byEnd }: House, lot: string): void {
  byEnd.delete(endKey(lots.get(lot)!.endsAt, lot));
  lots.delete(lot);
}

/** Looks again within a minute, so that timers which an earlier lot has overtaken don't pile up. */
function setAlarm(self: House, ctx: Ctx<typeof schema, 'house'>): void {
  const [first] = self.byEnd.values();
  const due = first ? Math.min(Math.max(self.lots.get(first)!.endsAt, ctx.tick + 1), ctx.tick + 1200) : Infinity;
  if (due === Infinity || (self.alarm > ctx.tick && self.alarm <= due)) return;
  self.alarm = due;
  ctx.send(self.address, 'expire', {}, { afterTicks: due - ctx.tick });
}

export default defineGame(schema, {
  entities: {
    player: {
      commands: {
        sell({ items }, listing, ctx) {
          const count = items.get(listing.item);
          if (!count) return ctx.reject('you have none');
          if (count > 1) items.set(listing.item, count - 1);
          else items.delete(listing.item);
          return ctx.ask(HOUSE, 'sell', listing);
        },
        search: (_self, query, ctx) => ctx.ask(HOUSE, 'search', query),
        buy(self, bid, ctx) {
          if (self.gold < bid.gold) return ctx.reject('not enough gold');
          self.gold -= bid.gold;
          return ctx.ask(HOUSE, 'buy', bid);
        },
      },
      messages: { deliver: receive },
      returned: { sell: receive, buy: receive, search() {} },
    },
  },
  keyed: {
    house: {
      messages: {
        sell(self, { item, price, ticks }, ctx) {
          if (typeof ctx.from !== 'number' || self.lots.size === MOST_LOTS) return ctx.reject('the house is full');
          const [lot, endsAt] = [
            `${padded(item, 4)} ${padded(price, 10)} ${padded(++self.serial, 15)}`,
            ctx.tick + ticks,
          ];
          self.lots.set(lot, { item, price, seller: ctx.from, endsAt });
          self.byEnd.set(endKey(endsAt, lot), lot);
          setAlarm(self, ctx);
          return { lot };
        },
        search(self, query) {
          const lots = [];
          for (const [lot, { item, price }] of self.lots.entries(query.after || padded(query.item, 4))) {
            if (item !== query.item || lots.length === PAGE) break;
            if (lot !== query.after) lots.push({ lot, price });
          }
          return { lots };
        },
        buy(self, { lot, gold }, ctx) {
          const found = self.lots.get(lot);
          if (found?.price !== gold) return ctx.reject(found ? 'wrong price' : 'the lot has gone');
          remove(self, lot);
          ctx.send(ctx.from, 'deliver', { item: found.item });
          ctx.send(found.seller, 'deliver', { gold }, { offline: 'wake' });
        },
        expire(self, _payload, ctx) {
          let left = BATCH;
          for (const lot of self.byEnd.values()) {
            const { item, seller, endsAt } = self.lots.get(lot)!;
            if (endsAt > ctx.tick || left-- === 0) break;
            remove(self, lot);
            ctx.send(seller, 'deliver', { item }, { offline: 'wake' });
          }
          setAlarm(self, ctx);
        },
      },
      returned: {
        deliver: (_self, goods, ctx) => ctx.send(ctx.to, 'deliver', goods, { ...LATER, offline: 'wake' }),
        expire: (self, _payload, ctx) => ctx.send(self.address, 'expire', {}),
      },
    },
  },
});
