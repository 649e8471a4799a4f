import { defineGame, defineSchema, t, type Game } from 'shardless';

export const SIDE = 4096;
const key = t.string(20);
const n = t.int(0, 1e9);

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- The schema is the type.
export function townSchema(tickRate: number) {
  return defineSchema({
    world: { width: SIDE, height: SIDE, regions: [2, 1], tickRate },
    interest: { radius: 10 },
    avatar: 'player',
    entities: { player: {} },
    keyed: { hall: { entries: t.map(n, n, 100_000).shared(), count: n } },
    params: { x: t.int(0, SIDE), y: t.int(0, SIDE) },
    commands: { plain: {}, count: { key }, touch: { key, by: n }, watch: { key } },
    results: { count: { count: n } },
    messages: { fill: { size: n }, touch: { by: n }, churn: {}, count: {}, say: { text: t.string(100) }, later: {} },
    replies: { count: { count: n } },
    events: { said: { text: t.string(100) } },
  });
}

export const hall = (name: string): { kind: 'hall'; key: string } => ({ kind: 'hall', key: name });

export function townGame(tickRate: number): Game {
  return defineGame(townSchema(tickRate), {
    join: (self, { params }) => void Object.assign(self, params),
    entities: {
      player: {
        commands: {
          plain() {},
          count: (_self, { key }, ctx) => ctx.ask(hall(key), 'count', {}),
          touch: (_self, { key, by }, ctx) => ctx.ask(hall(key), 'touch', { by }),
          watch: (_self, { key }, ctx) => ctx.watch(hall(key)),
        },
      },
    },
    keyed: {
      hall: {
        canWatch: () => true,
        messages: {
          fill: (self, { size }) => void (self.entries = new Map(Array.from({ length: size }, (_, i) => [i, i]))),
          touch({ entries }, { by }, ctx) {
            const at = Math.floor(ctx.random() * entries.size);
            entries.set(at, entries.get(at)! + by);
          },
          churn(self, _payload, ctx) {
            self.entries.set(Math.floor(ctx.random() * self.entries.size), ctx.tick);
            ctx.send(self.address, 'churn', {});
          },
          count: (self) => ({ count: ++self.count }),
          say: (_self, line, ctx) => ctx.emit('said', line, { to: 'watchers' }),
          later: (self, _payload, ctx) => ctx.send(self.address, 'count', {}, { afterTicks: 1e8 + self.count++ }),
        },
      },
    },
  });
}
