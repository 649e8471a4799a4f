import { defineGame, defineSchema, t } from '../../lib/schema/index.ts';

const count = t.int(0, 1e9).owner();
const place = t.int(0, 400);
/** They turn this far from the border. */
const SWING = 6;

/** Regions 0 and 1 are in one partition, and 2 and 3 in the other. */
export const crossingSchema = defineSchema({
  world: { width: 400, height: 400, regions: [2, 2] },
  interest: { radius: 50 },
  avatar: 'player',
  entities: {
    player: {
      axis: t.enum('x', 'y').server(),
      step: t.int(-1, 1).server(),
      ranAt: t.int(0, 1e9).server(),
      crossings: count,
      waited: count,
    },
  },
  params: { axis: t.enum('x', 'y'), x: place, y: place },
});

/** Each avatar paces over a border, and counts the ticks in which its rule did not run. */
export default defineGame(crossingSchema, {
  join: (self, { params }) => void Object.assign(self, params, { step: 1 }),
  entities: {
    player: {
      tick(self, { tick }) {
        const at = self[self.axis];
        const hasCrossed = at - 200 >= 0 !== at - self.step / 2 - 200 >= 0;
        if (hasCrossed && self.ranAt > 0) {
          self.crossings++;
          self.waited += tick - self.ranAt - 1;
        }
        self.ranAt = tick;
        if (self.step * (at - 200) >= SWING) self.step = -self.step;
        self[self.axis] += self.step / 2;
      },
    },
  },
});
