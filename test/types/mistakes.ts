import { defineGame, defineSchema } from 'shardless';
import { schema } from './schema.ts';

defineGame(schema, {
  entities: {
    player: {
      tick(self, ctx) {
        // @ts-expect-error The field is misspelt.
        self.glod = 1;
        // @ts-expect-error The enum has no such choice.
        self.state = 'run';
        // @ts-expect-error A list is changed by assigning a new one.
        self.bag.push({ item: 1, count: 1 });
        // @ts-expect-error This world has no elevation.
        self.z = 1;
        // @ts-expect-error An avatar can't despawn.
        ctx.despawn();
        // @ts-expect-error Another player's gold is hidden.
        self.gold = ctx.nearby(5, 'player')[0].gold;
        // @ts-expect-error A wolf's prey is hidden.
        ctx.get(ctx.nearby(5, 'wolf')[0].prey);
        // @ts-expect-error Rules write only self.
        ctx.nearby(5, 'wolf')[0].hp = 0;
        // @ts-expect-error The payload has the wrong type.
        ctx.send(self.id, 'credit', { amount: '5' });
        // @ts-expect-error The payload lacks a field.
        ctx.emit('paid', {}, { to: 'self' });
        // @ts-expect-error Only a login makes an avatar.
        ctx.spawn('player', { x: 0, y: 0 });
      },
      commands: {
        // @ts-expect-error The result is missing.
        pay() {},
      },
    },
    wolf: {
      tick(self, ctx) {
        // @ts-expect-error Only an avatar has input.
        self.x += ctx.input.dx;
      },
    },
  },
});

// @ts-expect-error Rules are synchronous.
defineGame(schema, { entities: { wolf: { async tick() {} } } });
// @ts-expect-error So is join.
defineGame(schema, { async join() {} });
// @ts-expect-error So are commands.
defineGame(schema, { entities: { player: { commands: { pay: async () => ({ left: 1 }) } } } });
// @ts-expect-error Only an avatar takes commands.
defineGame(schema, { entities: { wolf: { commands: {} } } });
// @ts-expect-error The avatar is none of the entities.
defineSchema({ world: { width: 9, height: 9 }, interest: { radius: 1 }, avatar: 'hero', entities: { player: {} } });
