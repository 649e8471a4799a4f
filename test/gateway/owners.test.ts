import { expect, test } from 'vitest';
import { Atlas } from '../../lib/topology/atlas.ts';
import { Owners } from '../../services/gateway/links/owners.ts';

test('owners are read again only when the list is another', () => {
  const owners = new Owners(new Atlas({ world: { width: 400, height: 100, regions: [4, 1] } }));
  let reads = 0;
  const regions = new Proxy([{ region: 3, epoch: 2, zoneId: 'a' }], {
    get: (target, key) => (reads++, target[key]),
  });
  owners.observe({ regions, plan: null });
  reads = 0;
  owners.observe({ regions, plan: null });
  expect([owners.zoneOf(3), owners.admits({ region: 3, epoch: 2 }), reads]).toEqual(['a', true, 0]);

  owners.observe({ regions: [{ region: 3, epoch: 3, zoneId: 'b' }], plan: '["c","c","d","b"]' });
  expect([owners.regionsOf('a'), owners.admits({ region: 3, epoch: 2 })]).toEqual([[], false]);
  expect([...owners.around([3])].filter(Boolean).sort()).toEqual(['b', 'd']);
});
