import { defineSchema, t } from 'shardless';

export const MAX_HP = { player: 100, wolf: 60 };

const tick = t.int(0, Number.MAX_SAFE_INTEGER).server();
const gold = t.int(1, 1e9);

// The server and the browser both import this file.
export const schema = defineSchema({
  world: { width: 400, height: 400, regions: [4, 4], tickRate: 20, precision: 0.01 },
  interest: { radius: 36, hysteresis: 4 },
  avatar: 'player',
  entities: {
    player: {
      name: t.string(32).clamp(),
      hue: t.int(0, 359),
      facing: t.angle(6),
      hp: t.int(0, MAX_HP.player).clamp().default(MAX_HP.player),
      gold: t.int(0, 1e9).owner(),
      reloadedAt: tick,
    },
    wolf: {
      facing: t.angle(6),
      hp: t.int(0, MAX_HP.wolf).clamp().default(MAX_HP.wolf),
      mood: t.enum('resting', 'prowling', 'hunting'),
      prey: t.entity().server(),
      den: t.entity().server(),
      home: t.struct({ x: t.float(0, 400, 1), y: t.float(0, 400, 1) }).server(),
      bitesAt: tick,
    },
    den: {},
    coins: { amount: gold },
  },
  params: { name: t.string(32).clamp() },
  input: { dx: t.float(-1, 1, 0.01), dy: t.float(-1, 1, 0.01) },
  commands: {
    shoot: { angle: t.angle(12) },
    give: { to: t.entity(), amount: gold },
    say: { text: t.string(200).clamp() },
  },
  results: { shoot: { hit: t.entity() } },
  messages: {
    hit: { damage: t.int(1, 100) },
    take: {},
    credit: { amount: gold },
    mourn: {},
    breed: {},
  },
  events: {
    shot: { angle: t.angle(12), range: t.float(0, 40, 0.1) },
    hurt: { damage: t.int(1, 100) },
    gained: { amount: gold },
    said: { text: t.string(200) },
  },
});

export type Demo = typeof schema;
