import { defineGame } from '../../lib/schema/index.ts';
import { benchSchema, follow } from '../game.ts';
import { STATES, advance, newWalker, sideOf, type Walker } from '../workloads.ts';

const side = sideOf({ name: 'roam', size: Number(process.env.BENCH_PLAYERS) });
const walker: Walker = newWalker(side, Math.random);

/** The roam workload as a game's own rules, since zone processes can't share a trace. */
export default defineGame(benchSchema(side), {
  join: (self, ctx) => follow(self, newWalker(side, ctx.random)),
  entities: {
    player: {
      tick(self, ctx) {
        walker.x = self.x;
        walker.y = self.y;
        walker.heading = self.heading;
        walker.hp = self.hp;
        walker.state = STATES.indexOf(self.state);
        walker.legTicks = self.index - ctx.tick + 1;
        advance(walker, 'roam', side, ctx.random);
        follow(self, walker);
        // Here the field holds the tick at which the leg ends.
        self.index = ctx.tick + walker.legTicks;
      },
    },
  },
});
