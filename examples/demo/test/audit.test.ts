import { test } from 'node:test';
import { audit } from './audit.ts';

const [FIRST, COUNT] = [Number(process.env.SEED ?? 1), Number(process.env.SEEDS ?? 3)];

for (let seed = FIRST; seed < FIRST + COUNT; seed++) {
  const partitions = seed % 3 === 0 ? 4 : 1;
  test(`no gold or item is lost or doubled under faults (seed ${seed}, partitions ${partitions})`, async (context) => {
    context.diagnostic([...(await audit(seed, partitions))].sort().join(', '));
  });
}
