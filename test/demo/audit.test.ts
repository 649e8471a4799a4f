import { expect, test } from 'vitest';
import { audit } from '../../examples/demo/test/audit.ts';

test('the demo loses and doubles nothing under faults, however goods change hands', async () => {
  const ways = ['bought', 'crypt', 'found', 'gift', 'returned', 'sold', 'traded', 'unsold', 'withdrawn'];
  expect([...(await audit(1))]).toEqual(expect.arrayContaining(ways));
});
