import { CATALOGUE, type Stack } from '../goods.ts';
import { HOUSE } from '../schema.ts';
import { inCamp } from '../terrain.ts';
import type { Bot } from './bot.ts';

const PATIENCE_TICKS = 1200;

const worthOf = (offer: readonly Stack[]): number =>
  offer.reduce((sum, { ware, count }) => sum + CATALOGUE[ware].worth * count, 0);

/** Sells and buys at the auction house, and takes any trade in which it does not lose. */
export class Merchant {
  private trade = { key: '', since: 0 };
  private isBrowsing = false;

  constructor(private readonly bot: Bot) {}

  act(): void {
    const { bot } = this;
    const { client, context } = bot;
    const { self } = client;
    if (self.trade !== '') return this.haggle();
    if (this.isBrowsing) return this.buy();
    if (!inCamp(self)) return;
    if (context.index % 10 === 7 && self.bag.size > 0 && bot.chance(0.1)) return bot.invite('trade');
    const item = bot.pick([...self.bag.keys()].filter((item) => item === 'pelt' || self.bag.get(item)! > 1));
    if (item && bot.chance(0.1)) {
      const price = Math.ceil(CATALOGUE[item].worth * (0.7 + context.random()));
      bot.attempt(client.command('sell', { item, price }));
    } else if (bot.chance(0.05)) this.browse(true);
  }

  private browse(isOpen: boolean): void {
    this.isBrowsing = isOpen;
    this.bot.attempt(this.bot.client.command('browse', { isOpen }));
  }

  private buy(): void {
    const { self, watched } = this.bot.client;
    const bargains = [...(watched.get(HOUSE)?.lots ?? [])].filter(
      ([, { item, price, seller }]) => seller !== self.id && price <= Math.min(self.gold, CATALOGUE[item].worth),
    );
    const found = this.bot.pick(bargains);
    if (found) this.bot.attempt(this.bot.client.command('buy', { lot: found[0], price: found[1].price }));
    this.browse(false);
  }

  private haggle(): void {
    const { bot } = this;
    const { client } = bot;
    const { self, tick } = client;
    if (this.trade.key !== self.trade) this.trade = { key: self.trade, since: tick };
    if (tick > this.trade.since + PATIENCE_TICKS) return bot.attempt(client.command('cancelTrade'));
    const trade = client.watched.get({ kind: 'trade', key: self.trade });
    const own = trade?.sides.get(self.id);
    const other = [...(trade?.sides.values() ?? [])].find((side) => side !== own);
    if (!trade || !own || !other) return;

    const lead = worthOf(other.offer) - worthOf(own.offer);
    const [cheapest] = [...self.bag.keys()].sort((a, b) => CATALOGUE[a].worth - CATALOGUE[b].worth);
    if (lead === 0 && own.offer.length === 0) {
      if (cheapest && bot.chance(0.3)) bot.attempt(client.command('offer', { ware: cheapest, count: 1 }));
    } else if (lead > 0 && self.gold > 0 && other.offer.every(({ ware }) => ware !== 'gold')) {
      bot.attempt(client.command('offer', { ware: 'gold', count: Math.min(lead, self.gold) }));
    } else if (cheapest && lead >= CATALOGUE[cheapest].worth) {
      bot.attempt(client.command('offer', { ware: cheapest, count: 1 }));
    } else if (lead >= 0 && !own.accepts) bot.attempt(client.command('acceptTrade', { revision: trade.revision }));
  }
}
