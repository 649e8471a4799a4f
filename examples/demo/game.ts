import { defineGame } from 'shardless';
import { auctions, house } from './rules/auction.ts';
import { bag, welcomeGift } from './rules/bag.ts';
import { chat } from './rules/chat.ts';
import { combat, returnToCamp } from './rules/combat.ts';
import { combine } from './rules/common.ts';
import { dragon, hatchDragon } from './rules/dragon.ts';
import { dungeon, fillCrypt, ghoul, lich } from './rules/dungeon.ts';
import { guild, guilds } from './rules/guild.ts';
import { invitations } from './rules/invitations.ts';
import { ledger } from './rules/ledger.ts';
import { looting, pile, scatterCoins } from './rules/loot.ts';
import { name, names, wishForName } from './rules/names.ts';
import { parties, party } from './rules/party.ts';
import { trade, trades } from './rules/trade.ts';
import { den, digDens, wolf } from './rules/wolf.ts';
import { schema } from './schema.ts';

export default defineGame(schema, {
  populate(region) {
    if (region.space.name === 'crypt') return fillCrypt(region);
    digDens(region);
    scatterCoins(region);
    hatchDragon(region);
  },

  // Version 2 only adds and widens, so it needs no `migrate`. The names of version 1 are claimed at login.
  upgrade(region, from) {
    if (from < 2 && region.space.name === 'world') hatchDragon(region);
  },

  join(self, ctx) {
    self.hue = Math.floor(ctx.random() * 360);
    wishForName(self, ctx.params.name, ctx);
    welcomeGift(self, ctx);
    returnToCamp(self, ctx);
  },

  entities: {
    player: combine(combat, names, chat, bag, looting, invitations, parties, dungeon, trades, guilds, auctions),
    wolf,
    den,
    ghoul,
    lich,
    dragon,
    coins: pile,
    drop: pile,
  },
  keyed: { name, party, trade, guild, house, ledger },
});
