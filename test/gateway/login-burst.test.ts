import { expect, test } from 'vitest';
import { IdSource } from '../../lib/cluster/id-source.ts';
import { MemoryStore } from '../../lib/store/memory-store.ts';

test('a burst of logins larger than a block of ids gives each its own', async () => {
  const ids = new IdSource(await MemoryStore.open(() => 0), 16);
  const taken = await Promise.all(Array.from({ length: 100 }, () => ids.next()));
  expect(new Set(taken).size).toBe(100);
});
