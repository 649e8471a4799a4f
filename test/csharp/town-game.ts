import { defineGame, defineSchema, t } from 'shardless';

const OWLS = { kind: 'guild', key: 'owls' };
const rarity = t.enum('common', 'rare');
const stance = t.enum('at ease', 'on-guard');
const item = t.struct({ rarity, runes: t.list(t.string(4), 3) });
const count = t.int(0, 1000);

const schema = defineSchema({
  world: { width: 400, height: 400 },
  interest: { radius: 50 },
  avatar: 'player',
  entities: { player: { bag: t.map(t.int(0, 9), item, 10).owner(), name: t.string(8), stance, count } },
  keyed: { guild: { counts: t.map(rarity, count, 2).shared() } },
  params: { name: t.string(8) },
  input: { dx: t.int(-1, 1), stance, jump: t.bool() },
  commands: {
    loot: { item, from: t.entity(), slot: t.int(0, 9).default(5) },
    wait: {},
    count: {},
    refuse: {},
    quit: {},
  },
  results: { loot: { item, from: t.entity() }, count: { count } },
  messages: { note: { item, from: t.entity() } },
  replies: { note: { item, from: t.entity() } },
  events: { looted: { item } },
});

export default defineGame(schema, {
  join(self, ctx) {
    self.name = ctx.params.name;
    if (self.name === 'banned') ctx.reject('no entry');
  },
  entities: {
    player: {
      connected: (_, ctx) => ctx.watch(OWLS),
      tick(self, { input }) {
        self.x += input.dx;
        self.stance = input.stance;
        if (input.jump) self.y += 1;
      },
      commands: {
        loot(self, { item, from, slot }, ctx) {
          self.bag.set(slot, item);
          return ctx.ask(OWLS, 'note', { item, from });
        },
        wait() {},
        count: (self) => ({ count: ++self.count }),
        refuse: (_, __, ctx) => ctx.reject('no'),
        quit: (_, __, ctx) => ctx.kick('bye'),
      },
    },
  },
  keyed: {
    guild: {
      canWatch: () => true,
      messages: {
        note(self, payload, ctx) {
          if (payload.item.runes.length === 0) return ctx.reject('plain');
          self.counts.set(payload.item.rarity, (self.counts.get(payload.item.rarity) ?? 0) + 1);
          ctx.emit('looted', { item: payload.item }, { to: 'watchers' });
          return payload;
        },
      },
    },
  },
});
