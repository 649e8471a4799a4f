import { defineGame, defineSchema, t } from '../../lib/schema/index.ts';

const n = t.int(0, 1e9);
export const CLERKS = 2000;
/** Each clerk is paid once in this many ticks. */
export const PERIOD_TICKS = 20;

export const schema = defineSchema({
  world: { width: 4096, height: 4096, regions: [2, 1] },
  interest: { radius: 10 },
  avatar: 'player',
  entities: { player: {}, clerk: { plain: n.server(), audited: n.server().audited() } },
  keyed: { boss: { clerks: t.list(t.entity(), CLERKS), order: n } },
  messages: {
    hire: { x: n },
    pay: { audited: t.bool(), times: n, amount: n },
    start: { audited: t.bool(), times: n },
    file: { count: n },
    fileAll: { count: n },
  },
  outputs: { filed: { n } },
});

export default defineGame(schema, {
  entities: {
    clerk: {
      messages: {
        pay(self, { audited, times, amount }, ctx) {
          self[audited ? 'audited' : 'plain'] += amount;
          if (times > 1) ctx.send(self.id, 'pay', { audited, times: times - 1, amount }, { afterTicks: PERIOD_TICKS });
        },
        file(_self, { count }, ctx) {
          for (let n = 0; n < count; n++) ctx.output('filed', { n });
        },
      },
    },
  },
  keyed: {
    boss: {
      messages: {
        hire: (self, _payload, ctx) =>
          void (self.clerks = Array.from({ length: CLERKS }, (_, i) => ctx.spawn('clerk', { x: 2 * i, y: 9 }))),
        start: ({ clerks }, order, ctx) =>
          clerks.forEach((clerk, i) =>
            ctx.send(clerk, 'pay', { ...order, amount: 1 }, { afterTicks: 1 + (i % PERIOD_TICKS) }),
          ),
        fileAll: ({ clerks }, payload, ctx) =>
          clerks.slice(0, 100).forEach((clerk) => ctx.send(clerk, 'file', payload)),
      },
    },
  },
});
