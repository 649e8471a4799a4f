import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seededRandom } from '../../lib/runtime/random.ts';
import { Atlas } from '../../lib/topology/atlas.ts';
import { Frontiers } from '../../lib/topology/frontiers.ts';
import { balance, place } from '../../lib/topology/placement.ts';
import { loadsOf, range } from './fixtures.ts';

const gridOf = (...regions) => new Atlas({ world: { width: 1000, height: 1000, regions } });
const side = fc.integer({ min: 1, max: 12 });

/** Any grid, under any plan, which may have gaps and a zone that has gone. */
function forAnyWorld(check) {
  fc.assert(
    fc.property(side, side, side, fc.nat(), (columns, rows, count, seed) => {
      const grid = gridOf(columns, rows);
      const random = seededRandom(seed);
      const below = (limit) => Math.floor(random() * limit);
      const zones = range(0, count).map(String);
      const owners = [null, 'gone', ...zones].filter(() => random() < 0.7);
      const plan = range(0, grid.count).map(() => owners[below(owners.length)] ?? null);
      check({ grid, zones, plan, random, below });
    }),
    { seed: 1, numRuns: 200 },
  );
}

test('from any plan, shares end even, by the fewest moves that there are', () => {
  forAnyWorld(({ grid, zones, plan }) => {
    const sharesIn = (some) => zones.map((zone) => some.filter((owner) => owner === zone).length);
    const placed = place(grid, zones, plan);
    const even = zones.map((_, i) => Math.floor(grid.count / zones.length) + +(i < grid.count % zones.length));
    const falling = (shares) => shares.toSorted((a, b) => b - a);
    expect(falling(sharesIn(placed))).toEqual(even);
    const mostKept = falling(sharesIn(plan)).reduce((sum, had, i) => sum + Math.min(had, even[i]), 0);
    expect(placed.filter((zone, region) => zone === plan[region])).toHaveLength(mostKept);
  });
});

test('after balancing, no busy zone has a region that the lightest should take', () => {
  forAnyWorld(({ grid, zones, plan, random }) => {
    const weights = plan.map(() => 1e-5 + random() ** 6);
    const balanced = balance(grid, zones, plan, weights);
    const loads = loadsOf(zones, balanced, weights);
    const total = weights.reduce((a, b) => a + b);
    expect(loads.reduce((a, b) => a + b)).toBeCloseTo(total, 9);
    expect(new Set(balanced).size).toBe(Math.min(zones.length, grid.count));
    const movable = weights.filter((weight, region) => {
      const load = loads[zones.indexOf(balanced[region])];
      const busy = load > (1.08 * total) / zones.length;
      return busy && weight >= total / grid.count / 2 && weight <= 0.75 * (load - Math.min(...loads));
    });
    expect(movable).toEqual([]);
    expect(balance(grid, zones, balanced, weights)).toEqual(balanced);
  });
});

test('after any moves, the frontiers name the region that a search of the whole grid finds', () => {
  forAnyWorld(({ grid, zones, plan, random, below }) => {
    const nobody = zones.length;
    const owners = plan.map((zone) => (zones.includes(zone) ? Number(zone) : nobody));
    const frontiers = new Frontiers(grid, owners, nobody);
    const scoreOf = (region, taker) =>
      grid.neighbours(region).reduce((sum, other) => {
        const [a, b] = [region, other].map((each) => grid.grids[0].bounds(each));
        const pull = owners[other] === taker ? 2 : owners[other] === owners[region] ? -1 : 0;
        return sum + (a.x === b.x || a.y === b.y ? 3 : 1) * pull;
      }, 0);
    for (let step = 0; step < 40; step++) {
      const [giver, taker] = [below(nobody + 1), below(nobody)];
      if (giver === taker) continue;
      const fits = owners.map(() => random() < 0.8);
      const candidates = range(0, grid.count).filter((region) => owners[region] === giver && fits[region]);
      const [best = -1] = candidates.sort((a, b) => scoreOf(b, taker) - scoreOf(a, taker));
      expect(frontiers.best(giver, taker, (region) => fits[region])).toBe(best);
      if (best < 0) continue;
      frontiers.move(best, taker);
      owners[best] = taker;
    }
  });
});
