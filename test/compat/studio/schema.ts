import { defineSchema, t } from 'shardless';

const gold = t.int(0, 1e9);
const text = t.string(64);
const count = t.int(0, Number.MAX_SAFE_INTEGER);
const place = { x: t.float(0, 200, 0.5), y: t.float(0, 200, 0.5) };
const audience = t.enum('self', 'nearby', 'everyone');

/** A field of every type. */
const contents = {
  locked: t.bool(),
  serial: count,
  weight: t.float(-100, 100, 0.25),
  facing: t.angle(8),
  metal: t.enum('tin', 'iron', 'silver'),
  label: text,
  maker: t.entity(),
  slots: t.list(t.struct({ item: t.int(0, 999), count: t.int(1, 99) }), 8),
};

export const schema = defineSchema({
  world: { width: 200, height: 200, regions: [2, 2], tickRate: 20, precision: 0.01 },
  interest: { radius: 30 },
  avatar: 'player',
  entities: {
    player: {
      name: text,
      /** The process id of the zone that runs it. */
      host: count,
      paid: count,
      gold: gold.owner(),
      logins: count.owner(),
      notes: t.list(text, 32).owner(),
      diary: text.server(),
    },
    chest: { ...contents, code: text.server(), notes: t.list(text, 32).server() },
    /** Circles through every region, so that one is often on its way between two. */
    cart: { cargo: count },
  },
  params: { name: text, ...place },
  input: { dx: t.float(-1, 1, 0.01), dy: t.float(-1, 1, 0.01) },
  commands: {
    pay: { to: t.entity(), amount: gold },
    announce: { text, audience },
    build: { ...place, ...contents, code: text },
    remind: { to: t.entity(), text, afterTicks: count },
    write: { text },
  },
  results: { pay: { left: gold }, build: { id: t.entity() }, write: { before: text } },
  messages: { credit: { amount: gold }, note: { text }, reminder: { text, due: count }, report: {} },
  events: { heard: { text, audience } },
  outputs: {
    receipt: { name: text, amount: gold },
    report: { id: t.entity(), ...place, ...contents, code: text, notes: t.list(text, 32) },
  },
});

export type Studio = typeof schema;
