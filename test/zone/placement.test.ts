import { expect, test } from 'vitest';
import { Atlas } from '../../lib/topology/atlas.ts';
import { balance, place } from '../../lib/topology/placement.ts';
import { seededRandom } from '../../lib/runtime/random.ts';
import { range } from './fixtures.ts';

const gridOf = (...regions) => new Atlas({ world: { width: 1000, height: 1000, regions } });
const moves = (from, to) => to.filter((zone, region) => zone !== from[region]).length;
/** On a grid of 8 × 8. */
const sidesCut = (plan) =>
  plan.reduce((sum, zone, i) => sum + +(i % 8 < 7 && zone !== plan[i + 1]) + +(i < 56 && zone !== plan[i + 8]), 0);
const share = (plan, zone) => plan.filter((owner) => owner === zone).length;

test.each([
  [1, 1],
  [1, 7],
  [2, 5],
  [4, 4],
  [8, 8],
])('a %i × %i grid is shared evenly, with the fewest moves', (columns, rows) => {
  const grid = gridOf(columns, rows);
  const zones = [];
  let plan = [];
  const replan = () => {
    const before = plan;
    plan = place(grid, zones, before);
    const shares = zones.map((zone) => share(plan, zone));
    expect(shares.reduce((a, b) => a + b)).toBe(grid.count);
    expect(Math.max(...shares) - Math.min(...shares)).toBeLessThanOrEqual(1);
    expect(place(grid, zones, plan)).toEqual(plan);
    return before;
  };
  for (const zone of range(0, 18).map(String)) {
    zones.push(zone);
    expect(moves(replan(), plan)).toBe(Math.floor(grid.count / zones.length));
  }
  while (zones.length > 1) {
    const had = share(plan, zones.shift());
    expect(moves(replan(), plan)).toBe(had);
  }
  expect(place(grid, [], plan)).toEqual(Array(grid.count).fill(null));
});

test.each([2, 4, 8])('%i zones keep most borders to themselves, started together or one by one', (count) => {
  const grid = gridOf(8, 8);
  const zones = range(0, count).map(String);
  const oneByOne = zones.reduce((plan, _, i) => place(grid, zones.slice(0, i + 1), plan), []);
  for (const plan of [place(grid, zones, []), oneByOne]) {
    // Of 112 sides, rectangles would cut 8, 16 and 32.
    expect(sidesCut(plan)).toBeLessThanOrEqual({ 2: 16, 4: 32, 8: 48 }[count]);
  }
});

test('balancing by weight keeps most borders inside a zone too', () => {
  const grid = gridOf(8, 8);
  const zones = [...'abcd'];
  const cuts = range(1, 41).map((seed) => {
    const random = seededRandom(seed);
    const weights = range(0, 64).map(() => 0.01 + random() ** 2);
    const plan = zones.reduce((before, _, i) => balance(grid, zones.slice(0, i + 1), before, weights), []);
    return sidesCut(plan);
  });
  expect(Math.max(...cuts)).toBeLessThanOrEqual(32);
});
