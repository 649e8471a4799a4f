import { defineGame, defineSchema, t } from 'shardless';

const item = t.enum('sword', 'shield');
const schema = defineSchema({
  world: { width: 512, height: 512, regions: [2, 2] },
  interest: { radius: 50 },
  avatar: 'player',
  entities: { player: { bag: t.list(item, 2).owner() }, loot: { item, empty: t.bool() } },
  commands: { grab: { loot: t.entity() } },
  messages: { take: {}, give: { item }, thanks: {} },
});

export default defineGame(schema, {
  entities: {
    player: {
      commands: {
        grab(_self, { loot }, ctx) {
          if (!ctx.nearby(3, 'loot').some(({ id }) => id === loot)) return ctx.reject('too far away');
          ctx.send(loot, 'take', {});
        },
      },
      messages: {
        give(self, { item }, ctx) {
          if (self.bag.length === 2) return ctx.reject('no room');
          self.bag = [...self.bag, item];
          ctx.send(ctx.from, 'thanks', {});
        },
      },
      returned: { take() {}, thanks: (_self, _payload, ctx) => ctx.send(ctx.to, 'thanks', {}) },
    },
    loot: {
      visibleTo: (loot) => !loot.empty,
      messages: {
        take(self, _payload, ctx) {
          if (self.empty) return;
          self.empty = true;
          ctx.send(ctx.from, 'give', { item: self.item });
        },
        thanks: (_self, _payload, ctx) => ctx.despawn(),
      },
      // What does not fit is back on the ground.
      returned: { give: (self) => void (self.empty = false) },
    },
  },
});
