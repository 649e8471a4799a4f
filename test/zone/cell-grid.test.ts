import { expect, test } from 'vitest';
import { seededRandom } from '../../lib/runtime/random.ts';
import { CellGrid } from '../../lib/replication/cell-grid.ts';
import { range } from './fixtures.ts';

test.each([100, 5000, 1e11])('queries equal brute force in a world %d wide, as it fills', (side) => {
  const random = seededRandom(side);
  const grid = new CellGrid(50, side, side);
  const camps = [0, side, side / 2, side * random()];
  // A track can stray a little outside the world.
  const somewhere = () => Math.min(side + 2, Math.max(-2, camps[Math.floor(random() * 4)] + random() * 400 - 200));
  let found = 0;
  for (const count of [0, 1, 64, 300, 2000]) {
    const now = Float64Array.from({ length: 2 * count }, (_, i) => (i % 22 === 20 ? NaN : somewhere()));
    grid.sort(now, Int32Array.from(range(0, count)), count);
    for (let i = 0; i < 60; i++) {
      const [x, y, reach] = [somewhere(), somewhere(), random() * 62.5];
      const expected = range(0, count).filter(
        (slot) => (now[2 * slot] - x) ** 2 + (now[2 * slot + 1] - y) ** 2 <= reach * reach,
      );
      const hits = grid.query(x, y, reach);
      expect(grid.hits.slice(0, hits).sort().join()).toBe(expected.join());
      found += hits;
    }
  }
  expect(found).toBeGreaterThan(100);
});
