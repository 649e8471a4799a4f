import { defineGame, defineSchema, type Space, t } from 'shardless';
import { connect } from 'shardless/client';
import { createTestWorld } from 'shardless/testing';

const schema = defineSchema({
  world: { width: 100, height: 100 },
  spaces: { isles: { width: 100, height: 100, elevation: [0, 9] }, crypt: { width: 50, height: 50, instances: {} } },
  interest: { radius: 10, kinds: { wolf: 50 } },
  avatar: 'player',
  entities: { player: { party: t.string(9) }, wolf: {} },
  keyed: { guild: {} },
  messages: { poke: {} },
});

const game = defineGame(schema, {
  populate({ space, spawn }) {
    if (space.name === 'crypt') spawn('wolf', { x: space.key.length, y: schema.spaces.crypt.height });
  },
  entities: {
    player: {
      tick(self, ctx) {
        ctx.teleport(1, self.z);
        ctx.teleport(1, 1, { name: 'crypt', key: self.party });
        ctx.teleport(1, 1, { name: 'world' });
        ctx.spawn('wolf', { x: 1, y: 1 }, ctx.space);
        // @ts-expect-error -- There is no such space.
        ctx.teleport(1, 1, { name: 'moon' });
        // @ts-expect-error -- An instance needs a key.
        ctx.teleport(1, 1, { name: 'crypt' });
        // @ts-expect-error -- A seamless space takes none.
        ctx.teleport(1, 1, { name: 'isles', key: 'a' });
      },
    },
    wolf: { closing: (_self, ctx) => ctx.teleport(1, 1, { name: 'isles' }) },
  },
  keyed: {
    guild: {
      messages: {
        poke(_self, _payload, ctx) {
          ctx.spawn('wolf', { x: 1, y: 1 }, { name: 'isles' });
          // @ts-expect-error -- A keyed entity has no place.
          ctx.teleport(1, 1);
        },
      },
    },
  },
});

const client = await connect('', { schema });
client.on('space', ({ name, key }) => (name === 'crypt' ? key.length : (key satisfies null)));
const world = await createTestWorld(game);
export const spaces: (Space<typeof schema> | undefined)[] = [
  client.space,
  world.spaceOf(world.spawn('wolf', { x: 1, y: 1 }, { name: 'isles' })),
];
export const name: string = (await connect('')).space.name;
