import { defineGame, defineSchema, t } from '../../../lib/schema/index.ts';

export const SIDE = 1024;
export const REGIONS = 64;
export const GOLD = 100;
const SPEED = 8;

const amount = t.int(1, 100);
const span = t.int(1, SIDE);

export const definition = {
  oldestClient: 1,
  world: { width: SIDE, height: SIDE, regions: [8, 8] },
  interest: { radius: 50, hysteresis: 5 },
  avatar: 'player',
  entities: { player: { gold: t.int(0, 1e9).owner(), logins: t.int(0, 1000).owner(), span: span.server() } },
  params: { span },
  input: { dx: t.float(-1, 1, 0.01), dy: t.float(-1, 1, 0.01) },
  commands: { pay: { player: t.string(64), amount } },
  messages: { credit: { amount } },
};
export const schema = defineSchema(definition);

const credit = (self, { amount }) => void (self.gold += amount);

/** Players walk within `span` of the world's corner, and pay one another. */
export const rules = {
  join(self, { params: { span }, random }) {
    Object.assign(self, { span, gold: GOLD, x: random() * span, y: random() * span });
  },
  entities: {
    player: {
      connected: (self) => void self.logins++,
      tick(self, { input, dt }) {
        self.x = Math.min(self.span - 1, self.x + input.dx * SPEED * dt);
        self.y = Math.min(self.span - 1, self.y + input.dy * SPEED * dt);
      },
      commands: {
        pay(self, { player, amount }, ctx) {
          if (self.gold < amount) return ctx.reject('not enough gold');
          self.gold -= amount;
          ctx.send({ player }, 'credit', { amount });
        },
      },
      messages: { credit },
      returned: { credit },
    },
  },
};

export default defineGame(schema, rules);
