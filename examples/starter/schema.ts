import { defineSchema, t } from 'shardless';

// What the world is made of. The server and the browser both import this file.
export const schema = defineSchema({
  world: { width: 400, height: 400, regions: [4, 4] },
  interest: { radius: 40 },
  avatar: 'player',
  entities: {
    player: { hue: t.int(0, 359), gold: t.int(0, 1e9).owner() },
    coin: {},
  },
  input: { dx: t.float(-1, 1, 0.01), dy: t.float(-1, 1, 0.01) },
  messages: { take: {}, credit: { amount: t.int(1, 1e9) } },
});
