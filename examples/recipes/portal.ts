import { defineGame, defineSchema, t } from 'shardless';
import { WORLD } from './common.ts';

const PORTAL_RADIUS = 2;
/** Where each continent's portal stands, and where it leads. */
export const PORTALS = {
  world: { x: 300, y: 256, to: 'isles' },
  isles: { x: 40, y: 700, to: 'world' },
} as const;

const schema = defineSchema({
  ...WORLD,
  spaces: { isles: { width: 1024, height: 1024, regions: [4, 4] } },
  interest: { radius: 50, kinds: { portal: 200 } },
  entities: { player: {}, portal: {} },
  input: { dx: t.float(-1, 1, 0.01), dy: t.float(-1, 1, 0.01) },
});

export default defineGame(schema, {
  populate({ space, bounds, spawn }) {
    const { x, y } = PORTALS[space.name];
    if (x >= bounds.x && x < bounds.x + bounds.width && y >= bounds.y && y < bounds.y + bounds.height)
      spawn('portal', { x, y });
  },
  entities: {
    player: {
      tick(self, ctx) {
        self.x += 5 * ctx.input.dx * ctx.dt;
        self.y += 5 * ctx.input.dy * ctx.dt;
        if (ctx.nearby(PORTAL_RADIUS, 'portal').length === 0) return;
        // Beside the other portal and not on it, or the next tick would lead back.
        const { to } = PORTALS[ctx.space.name];
        ctx.teleport(PORTALS[to].x, PORTALS[to].y + 3 * PORTAL_RADIUS, { name: to });
      },
    },
  },
});
