import { defineGame, defineSchema, t } from 'shardless';
import { gold, LATER, WORLD } from './common.ts';

export const BOUNTY = 600;
const MOST = 5;
const REACH = 10;
const name = t.string(40);

const schema = defineSchema({
  ...WORLD,
  spaces: { crypt: { width: 200, height: 200, instances: { lingerSeconds: 300 } } },
  interest: { radius: 50, kinds: { boss: 250 } },
  entities: {
    player: { party: name.owner(), gold: gold.owner() },
    boss: { hp: t.int(0, 100).clamp().default(100) },
    chest: { gold },
  },
  keyed: { party: { members: t.map(t.entity(), t.bool(), MOST) } },
  commands: { join: { name }, enter: {}, strike: {}, loot: {}, leave: {} },
  messages: { join: {}, welcome: {}, hit: {}, open: {}, bounty: { gold }, share: { gold } },
});

export default defineGame(schema, {
  populate({ space, spawn }) {
    if (space.name === 'crypt') spawn('boss', { x: 100, y: 180 });
  },
  entities: {
    player: {
      commands: {
        join: (self, { name }, ctx) =>
          self.party === '' ? ctx.ask({ kind: 'party', key: name }, 'join', {}) : ctx.reject('already in a party'),
        enter(self, _payload, ctx) {
          if (self.party === '' || ctx.space.name !== 'world') return ctx.reject('join a party first, outside');
          ctx.teleport(100, 10, { name: 'crypt', key: self.party });
        },
        strike: (_self, _payload, ctx) => ctx.ask(ctx.nearby(REACH, 'boss')[0]?.id ?? null, 'hit', {}),
        loot: (_self, _payload, ctx) => ctx.ask(ctx.nearby(REACH, 'chest')[0]?.id ?? null, 'open', {}),
        leave(_self, _payload, ctx) {
          if (ctx.space.name !== 'crypt') return ctx.reject('not in a dungeon');
          ctx.closeSpace();
        },
      },
      messages: {
        welcome(self, _payload, { from }) {
          if (typeof from === 'object' && from) self.party = from.key;
        },
        share: (self, { gold }) => void (self.gold += gold),
      },
      returned: { join() {}, hit() {}, open() {} },
    },
    boss: {
      messages: {
        // Its death and its chest are one call, so a crash keeps both or neither.
        hit(self, _payload, ctx) {
          self.hp -= 25;
          if (self.hp > 0) return;
          ctx.spawn('chest', { x: self.x, y: self.y, gold: BOUNTY });
          ctx.despawn();
        },
      },
    },
    chest: {
      messages: {
        open(self, _payload, ctx) {
          if (self.gold === 0 || ctx.space.key === null) return ctx.reject('it is empty');
          ctx.send({ kind: 'party', key: ctx.space.key }, 'bounty', { gold: self.gold });
          self.gold = 0;
        },
      },
      // The gold goes by way of the party, which is still there if a share comes back. The chest may not be.
      closing(self, ctx) {
        if (self.gold > 0 && ctx.space.key !== null)
          ctx.send({ kind: 'party', key: ctx.space.key }, 'bounty', { gold: self.gold });
      },
      returned: { bounty: (self, { gold }) => void (self.gold += gold) },
    },
  },
  keyed: {
    party: {
      messages: {
        join(self, _payload, ctx) {
          if (typeof ctx.from !== 'number' || self.members.size === MOST) return ctx.reject('the party is full');
          self.members.set(ctx.from, true);
          ctx.send(ctx.from, 'welcome', {}, { offline: 'wake' });
        },
        bounty({ members }, { gold }, ctx) {
          let [left, heirs] = [gold, members.size];
          for (const member of members.keys()) {
            const share = Math.floor(left / heirs--);
            left -= share;
            ctx.send(member, 'share', { gold: share }, { offline: 'wake' });
          }
        },
      },
      returned: {
        welcome: (_self, payload, ctx) => ctx.send(ctx.to, 'welcome', payload, LATER),
        share: (_self, payload, ctx) => ctx.send(ctx.to, 'share', payload, LATER),
      },
    },
  },
});
