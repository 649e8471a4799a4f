import { defineSchema, t } from 'shardless';
import { ITEMS, WARES } from './goods.ts';
import { CRYPT } from './terrain.ts';
import { LINE_LENGTH, NAME_LENGTH } from './text.ts';

// The server and the browser both import this file.

export const MAX_HP = { player: 100, wolf: 60, ghoul: 80, lich: 600, dragon: 3000 };
export const MOST = { inParty: 5, inGuild: 200, lots: 1000, lotsEach: 10, price: 1e9 };
export const DRAGON_SIGHT = 300;
export const HOUSE = { kind: 'house', key: 'camp' } as const;
export const LEDGER = { kind: 'ledger', key: 'all' } as const;

/** More than the whole world holds, so a purse or a bag has room for whatever comes back. */
const PLENTY = 1e15;
const count = t.int(1, PLENTY);
const serial = t.int(0, PLENTY);
const tick = t.int(0, Number.MAX_SAFE_INTEGER);
const name = t.string(4 * NAME_LENGTH);
/** Folding can make a name longer. */
const key = t.string(12 * NAME_LENGTH);
const line = { text: t.string(4 * LINE_LENGTH) };
const item = t.enum(...ITEMS);
const ware = t.enum(...WARES);
const stack = { ware, count };
const price = t.int(1, MOST.price);
const why = t.enum('found', 'gift', 'traded', 'returned', 'withdrawn', 'sold', 'bought', 'unsold');
const invitedTo = t.enum('party', 'guild', 'trade');
const mates = t.list(t.struct({ id: t.entity(), name }), MOST.inParty);
const member = { member: t.entity() };

const facing = t.angle(6);
const hunter = {
  facing,
  mood: t.enum('resting', 'prowling', 'hunting'),
  prey: t.entity().server(),
  bitesAt: tick.server(),
};
const pile = { taken: t.bool().server() };

export const schema = defineSchema({
  version: 2,
  oldestClient: 1,
  world: { width: 400, height: 400, regions: [4, 4], tickRate: 20, precision: 0.01 },
  spaces: { crypt: { width: CRYPT.width, height: CRYPT.height, instances: { lingerSeconds: 20 } } },
  interest: { radius: 36, hysteresis: 4, kinds: { dragon: DRAGON_SIGHT } },
  avatar: 'player',

  entities: {
    player: {
      name,
      naming: t.enum('unclaimed', 'claiming', 'owned').server(),
      hue: t.int(0, 359),
      facing,
      hp: t.int(0, MAX_HP.player).clamp().default(MAX_HP.player),
      reloadedAt: tick.server(),
      death: t.struct({ by: name, lost: serial, risesAt: tick }).owner(),
      gold: t.int(0, PLENTY).owner().audited(),
      bag: t.map(item, count, ITEMS.length).owner().audited(),
      invitations: t.map(invitedTo, t.struct({ from: t.entity(), name, key, endsAt: tick }), 3).owner(),
      party: key.owner(),
      /** The whole party, this player too, and the revision of the party that it is from. */
      mates: mates.owner(),
      roster: serial.server(),
      inCrypt: t.bool().shared(),
      /** The guild's name once it has admitted the player, and its key from when they ask. */
      guild: name,
      guildKey: key.owner(),
      trade: key.owner(),
    },
    wolf: {
      ...hunter,
      hp: t.int(0, MAX_HP.wolf).clamp().default(MAX_HP.wolf),
      den: t.entity().server(),
      home: t.struct({ x: t.float(0, 400, 1), y: t.float(0, 400, 1) }).server(),
    },
    ghoul: { ...hunter, hp: t.int(0, MAX_HP.ghoul).clamp().default(MAX_HP.ghoul) },
    lich: { ...hunter, hp: t.int(0, MAX_HP.lich).clamp().default(MAX_HP.lich) },
    dragon: {
      facing,
      hp: t.int(0, MAX_HP.dragon).clamp().default(MAX_HP.dragon),
      flown: tick.server(),
      foe: t.entity().server(),
    },
    den: {},
    coins: { amount: count, ...pile },
    drop: { item, ...pile },
  },

  keyed: {
    name: { owner: t.entity() },
    party: { members: t.map(t.entity(), name, MOST.inParty), revision: serial },
    guild: {
      name: name.shared(),
      members: t.map(t.entity(), t.struct({ name, isOfficer: t.bool() }), MOST.inGuild).shared(),
      bank: t.map(ware, count, WARES.length).shared().audited(),
    },
    trade: {
      sides: t
        .map(t.entity(), t.struct({ name, offer: t.list(t.struct(stack), WARES.length), accepts: t.bool() }), 2)
        .shared(),
      /** Rises with each offer, so that nobody accepts what they have not seen. */
      revision: serial.shared(),
      /** Messages that have not been acknowledged. */
      owed: serial,
    },
    house: {
      lots: t.map(serial, t.struct({ item, price, seller: t.entity(), name, endsAt: tick }), MOST.lots).shared(),
      lastLot: serial,
      isSweeping: t.bool(),
    },
    ledger: { made: t.map(ware, t.int(-PLENTY, PLENTY), WARES.length) },
  },

  params: { name },
  input: { dx: t.float(-1, 1, 0.01), dy: t.float(-1, 1, 0.01) },

  commands: {
    chooseName: { name },
    say: line,
    shoot: { angle: t.angle(12) },
    drink: {},
    give: { to: t.entity(), amount: count },
    invite: { to: t.entity(), what: invitedTo },
    answer: { from: t.entity(), what: invitedTo, yes: t.bool() },
    leaveParty: {},
    enterCrypt: {},
    leaveCrypt: {},
    offer: stack,
    acceptTrade: { revision: serial },
    cancelTrade: {},
    foundGuild: { name },
    guildSay: line,
    deposit: stack,
    withdraw: stack,
    promote: member,
    dismiss: member,
    browse: { isOpen: t.bool() },
    sell: { item, price },
    buy: { lot: serial, price },
    unlist: { lot: serial },
  },
  results: { shoot: { hit: t.entity() } },

  messages: {
    // Names
    claim: { name },
    granted: { name },
    // Fighting
    hit: { damage: t.int(1, 100), by: name.default('') },
    mourn: {},
    breed: {},
    // Goods
    take: {},
    credit: { amount: count, giver: name.default('') },
    deliver: { ...stack, why, wantsThanks: t.bool().default(false) },
    thanks: {},
    book: { ware, change: t.int(-PLENTY, PLENTY) },
    // Invitations and parties
    invitation: { what: invitedTo, name, key },
    declined: { name },
    joinParty: { name, sponsor: t.entity() },
    leaveParty: {},
    roster: { mates, revision: serial },
    // Trades
    openTrade: { name, other: t.entity(), otherName: name },
    attendTrade: {},
    offer: stack,
    acceptTrade: { revision: serial },
    cancelTrade: {},
    tradeOver: { swapped: t.bool() },
    // Guilds
    joinGuild: { guild: name, name, sponsor: t.entity() },
    enrolled: { guild: name },
    dismissed: {},
    guildSay: line,
    deposit: stack,
    withdraw: stack,
    promote: member,
    dismiss: member,
    // Auctions
    sell: { item, price, name },
    buy: { lot: serial, price },
    unlist: { lot: serial },
    sweep: {},
  },

  events: {
    shot: { angle: t.angle(12), range: t.float(0, 40, 0.1) },
    breathed: { angle: t.angle(12), range: t.float(0, 40, 0.1) },
    hurt: { damage: t.int(1, 100) },
    gained: { amount: count, ware: ware.default('gold'), why, giver: name.default('') },
    said: line,
    guildSaid: { name, ...line },
    notice: line,
  },
});

export type Demo = typeof schema;
