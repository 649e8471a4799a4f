import { defineGame, defineSchema, t } from 'shardless';
import { definition, REGIONS, rules, SIDE } from './game.ts';

const VERSION = Number(process.env.BUILD);
const ENTITIES = Number(process.env.ENTITIES);
/** The rest stand still, as most of a world's things do. */
const WALKING = 0.05;

/** 100,000 entities then have about the density of the benchmark's roam. */
const SCALE = 4;

const thing = { hp: t.int(0, 100), heading: t.angle(8).server(), ...(VERSION > 1 && { armour: t.int(0, 100) }) };
const player = {
  ...definition.entities.player,
  span: t.int(1, SCALE * SIDE).server(),
  ...(VERSION > 1 && { armour: t.int(0, 100) }),
};
const schema = defineSchema({
  ...definition,
  version: VERSION,
  world: { ...definition.world, width: SCALE * SIDE, height: SCALE * SIDE },
  entities: { player, tree: thing, deer: thing },
});

/** The traders' game among trees and deer. Its second build has a `migrate` that changes every row. */
export default defineGame(schema, {
  ...rules,
  join: (self, { params, random }) => rules.join(self, { params: { span: SCALE * params.span }, random }),
  populate({ bounds: { x, y, width, height }, spawn, random }) {
    for (let i = 0; i < ENTITIES / REGIONS; i++)
      spawn(random() < WALKING ? 'deer' : 'tree', {
        x: x + random() * width,
        y: y + random() * height,
        hp: 50,
        heading: 7 * random(),
      });
  },
  migrate: (row) => void (row.fields && (row.fields.armour = (row.fields.hp ?? 0) + 1)),
  entities: {
    ...rules.entities,
    deer: {
      tick(self, { dt, random }) {
        if (random() < 0.01) self.heading = 7 * random();
        self.x += Math.cos(self.heading) * dt;
        self.y += Math.sin(self.heading) * dt;
      },
    },
  },
});
