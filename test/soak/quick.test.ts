import { expect, test } from 'vitest';
import { LIMITS } from '../../lib/store/store.ts';
import { simulate } from './simulate.ts';
import { FAULTS, SHARD_FAULTS } from './trouble.ts';

const SEEDS = Array.from({ length: 16 }, (_, i) => i + 1);
const histories = new Map();

function history(seed) {
  if (!histories.has(seed)) histories.set(seed, simulate(seed));
  return histories.get(seed);
}

test.each(SEEDS)('the game keeps its invariants (replay: npm run soak -- --seed %i)', async (seed) => {
  expect((await history(seed)).outcomes).toContain('done');
});

/** One of each kind of game. */
const PARTITIONED = [32, 34, 35, 38, 42, 43];

test.each(PARTITIONED)(
  'it does on four partitions, with failovers (replay: npm run soak -- --seed %i)',
  async (seed) => {
    const { outcomes, struck } = await history(seed);
    expect([outcomes.includes('done'), struck.some((kind) => kind in SHARD_FAULTS)]).toEqual([true, true]);
  },
);

test('these seeds meet every fault and every kind of outcome', async () => {
  const all = await Promise.all(SEEDS.map(history));
  expect(new Set(all.flatMap(({ struck }) => struck))).toEqual(new Set(Object.keys(FAULTS)));
  expect(all.flatMap(({ outcomes }) => outcomes)).toEqual(
    expect.arrayContaining(['done', 'rejected', 'returned', 'unknown']),
  );
  expect(all.flatMap(({ watched }) => watched)).toEqual(expect.arrayContaining(['vault', 'player', 'walker']));
  expect(new Set(all.flatMap(({ visited }) => visited))).toEqual(new Set(['world', 'isles', 'crypt', 'house']));
  expect(Math.max(...all.map(({ effects }) => effects))).toBeGreaterThan(300);
  expect(all.some(({ lostCommands }) => lostCommands > 0)).toBe(true);
});

test('a history whose consumed outputs are dropped from the store keeps its invariants', async () => {
  expect((await simulate(866)).outputs).toBeGreaterThan(LIMITS.consumedOutputs);
});

test('a seed gives the same history again', async () => {
  for (const seed of [1, 2]) expect(await simulate(seed)).toEqual(await history(seed));
});
