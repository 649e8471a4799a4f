import { expect, test } from 'vitest';
import { KINDS, fuzzCluster } from './cluster.ts';
import { fuzzParsers } from './parsers.ts';

test('every parser refuses damaged input cleanly, or makes something small of it', async () => {
  const tally = await fuzzParsers(30_000, 1);
  expect(Object.keys(tally)).toHaveLength(17);
  // A parser that took all, or nothing, would not have been tried.
  expect(Object.entries(tally).filter(([, { accepted, refused }]) => Math.min(accepted, refused) < 20)).toEqual([]);
});

test.each(KINDS)('a running cluster survives damage to each %s', async (kind) => {
  expect(await fuzzCluster(kind, 1)).toBeGreaterThan(5);
});
