import { defineGame, defineSchema, t } from '../../lib/schema/index.ts';

export const MONSTERS = 200;
const n = t.int(0, 1e9);

export const keepSchema = defineSchema({
  world: { width: 400, height: 400, regions: [2, 2] },
  spaces: {
    crypt: { width: 200, height: 200, instances: {} },
    house: { width: 30, height: 30, instances: { keep: true, lingerSeconds: 0 } },
  },
  interest: { radius: 50 },
  avatar: 'player',
  entities: { player: {}, monster: { heading: t.angle(8) }, chair: {}, builder: { next: n.server(), end: n.server() } },
  commands: { enter: { key: t.string(40) }, close: {}, visit: { n }, build: { first: n, count: n } },
});

/** Crypts of walking monsters, and builders that open one house after another by stepping into it. */
export default defineGame(keepSchema, {
  populate({ space, spawn, random }) {
    if (space.name === 'house') for (let x = 0; x < 5; x++) spawn('chair', { x, y: 5 });
    for (let i = 0; space.name === 'crypt' && i < MONSTERS; i++)
      spawn('monster', { x: 200 * random(), y: 200 * random(), heading: 7 * random() });
  },
  entities: {
    player: {
      commands: {
        enter: (_self, { key }, ctx) => ctx.teleport(100, 100, { name: 'crypt', key }),
        close: (_self, _payload, ctx) => ctx.closeSpace(),
        visit: (_self, { n }, ctx) => ctx.teleport(9, 9, { name: 'house', key: `${n}` }),
        build: (_self, { first, count }, ctx) =>
          void ctx.spawn('builder', { x: 9, y: 9, next: first, end: first + count }),
      },
    },
    monster: {
      tick(self) {
        self.x += Math.cos(self.heading) / 4;
        self.y += Math.sin(self.heading) / 4;
      },
    },
    builder: {
      tick(self, ctx) {
        if (self.next === self.end) ctx.despawn();
        else ctx.teleport(9, 9, { name: 'house', key: `${self.next++}` });
      },
    },
  },
});
