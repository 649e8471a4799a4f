import { defineGame, defineSchema, t } from '../../lib/schema/index.ts';

export const SIDE = 240;
const SPEED = 20;
const amount = t.int(1, 1e9);
const axis = t.float(-1, 1, 0.01);

/** Uses everything that a process keeps state for, but keeps nothing itself that grows with time. */
export const schema = defineSchema({
  world: { width: SIDE, height: SIDE, regions: [2, 2], tickRate: 20 },
  interest: { radius: 30, hysteresis: 3 },
  avatar: 'player',
  entities: {
    // `odometer` counts ticks, so what it loses in a crash is how far the avatar was rolled back.
    player: { gold: t.int(0, 1e9).owner(), odometer: t.int(0, 1e9).owner() },
    coin: {},
  },
  params: { x: t.float(0, SIDE, 1), y: t.float(0, SIDE, 1) },
  input: { dx: axis, dy: axis },
  commands: { pay: { to: t.entity(), amount }, toss: {}, shout: {} },
  messages: { credit: { amount }, vanish: {} },
  events: { paid: { amount }, tossed: {}, shouted: {} },
  outputs: { payment: { amount } },
});

export default defineGame(schema, {
  join(self, { params }) {
    Object.assign(self, { x: params.x, y: params.y, gold: 1e6 });
  },
  entities: {
    player: {
      tick(self, { input, dt }) {
        self.x += input.dx * SPEED * dt;
        self.y += input.dy * SPEED * dt;
        self.odometer++;
      },
      commands: {
        pay(self, { to, amount }, ctx) {
          self.gold -= amount;
          ctx.send(to, 'credit', { amount });
          ctx.output('payment', { amount });
        },
        toss(self, _, ctx) {
          ctx.send(ctx.spawn('coin', { x: SIDE - self.x, y: self.y }), 'vanish', {}, { afterTicks: 20 });
          ctx.emit('tossed', {}, { to: 'nearby' });
        },
        shout: (_, __, ctx) => ctx.emit('shouted', {}, { to: 'everyone' }),
      },
      messages: {
        credit(self, { amount }, ctx) {
          self.gold += amount;
          ctx.emit('paid', { amount }, { to: 'self' });
        },
      },
      returned: { credit: (self, { amount }) => void (self.gold += amount) },
    },
    coin: { messages: { vanish: (_, __, ctx) => ctx.despawn() } },
  },
});
