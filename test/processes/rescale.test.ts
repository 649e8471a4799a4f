import { expect, test } from 'vitest';
import { Cluster } from '../support/cluster.ts';
import { patchAndGoBack, rescale } from './rescale/steps.ts';

// How long the gaps are is a matter for `npm run bench:rescale`.
test(
  'rescaling and restarting everything in turn loses no session and no gold',
  { timeout: 180_000 },
  async (context) => {
    const { faults } = await rescale(context, await Cluster.create(context), 100);
    expect(faults).toEqual([]);
  },
);

test('a patch, and going back from it, lose no session and no gold', async (context) => {
  const { faults } = await patchAndGoBack(context, await Cluster.create(context), 20, 5000);
  expect(faults).toEqual([]);
});
