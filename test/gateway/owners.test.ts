import { expect, test } from 'vitest';
import { Owners } from '../../services/gateway/links/owners.ts';

test('owners are read again only when the list is another', () => {
  const uplink = {};
  const owners = new Owners(new Map([['b', { uplink }]]));
  let reads = 0;
  const regions = new Proxy([{ region: 3, epoch: 2, zoneId: 'a' }], {
    get: (target, key) => (reads++, target[key]),
  });
  owners.observe(regions);
  reads = 0;
  owners.observe(regions);
  expect([owners.includes('a'), owners.admits({ region: 3, epoch: 2 }), reads]).toEqual([true, true, 0]);

  owners.observe([{ region: 3, epoch: 3, zoneId: 'b' }]);
  expect([owners.includes('a'), owners.admits({ region: 3, epoch: 2 })]).toEqual([false, false]);
  expect(owners.uplinkTo(3)).toBe(uplink);
});
