import { defineSchema, t } from 'shardless';

export const schema = defineSchema({
  version: 1,
  world: { width: 1024, height: 1024, regions: [4, 4], tickRate: 20, precision: 0.01 },
  interest: { radius: 50, hysteresis: 5 }, // enters within 50, leaves beyond 55
  avatar: 'player',
  entities: {
    // each also has id, kind, x, y
    player: {
      name: t.string(64),
      heading: t.angle(8),
      hp: t.int(0, 100).clamp().default(100),
      state: t.enum('idle', 'walk'),
      gold: t.int(0, 1e9).owner(),
      bag: t.list(t.struct({ item: t.int(0, 999), count: t.int(1, 99) }), 40).owner(),
    },
    wolf: { hp: t.int(0, 30).clamp().default(30), prey: t.entity().server() },
  },
  // All below are optional.
  params: { colour: t.enum('red', 'blue') }, // client → join
  input: { dx: t.float(-1, 1, 0.01), dy: t.float(-1, 1, 0.01) }, // client → avatar, each tick
  commands: { pay: { to: t.entity(), amount: t.int(1, 1e9) } }, // client → avatar, once
  results: { pay: { left: t.int(0, 1e9) } }, // what a command returns
  messages: { credit: { amount: t.int(1, 1e9) } }, // entity → entity, once
  events: { paid: { amount: t.int(1, 1e9) } }, // entity → clients
  outputs: { score: { points: t.int(0, 1e6) } }, // entity → the studio's back end
});
