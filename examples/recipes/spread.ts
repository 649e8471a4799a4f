import { defineGame, defineSchema } from 'shardless';
import { gold, WORLD } from './common.ts';

const BOXES = 16;
const FUND = { kind: 'fund', key: 'war' } as const;

const schema = defineSchema({
  ...WORLD,
  entities: { player: { gold: gold.default(100).owner() } },
  keyed: { box: { gold }, fund: { gold: gold.shared() } },
  commands: { donate: { gold } },
  messages: { donate: { gold }, empty: {} },
});

// Everyone gives to one fund, which hears from each box once a second however many they are.
export default defineGame(schema, {
  entities: {
    player: {
      connected: (_self, ctx) => ctx.watch(FUND),
      commands: {
        donate(self, { gold }, ctx) {
          if (gold === 0 || self.gold < gold) return ctx.reject('not enough gold');
          self.gold -= gold;
          return ctx.ask({ kind: 'box', key: `${Math.floor(ctx.random() * BOXES)}` }, 'donate', { gold });
        },
      },
      returned: { donate: (self, { gold }) => void (self.gold += gold) },
    },
  },
  keyed: {
    box: {
      messages: {
        donate(self, { gold }, ctx) {
          if (self.gold === 0) ctx.send(self.address, 'empty', {}, { afterTicks: 20 });
          self.gold += gold;
        },
        empty(self, _payload, ctx) {
          ctx.send(FUND, 'donate', { gold: self.gold });
          self.gold = 0;
        },
      },
      returned: {
        donate: (self, gift, ctx) => ctx.send(self.address, 'donate', gift),
        empty: (self, _payload, ctx) => ctx.send(self.address, 'empty', {}),
      },
    },
    fund: { canWatch: () => true, messages: { donate: (self, { gold }) => void (self.gold += gold) } },
  },
});
