import type { Schema } from '../../lib/schema/schema.ts';
import type * as T from '../../lib/schema/types.ts';
import { openDeadLetter } from '../../lib/store/entries.ts';
import { LIMITS, type LogName, type Store } from '../../lib/store/store.ts';

/** A message that could be neither delivered nor returned, as it was stored. */
export interface DeadLetter<S extends Schema = Schema> {
  /** Counts from 1 in the world's life. */
  readonly number: number;
  /** When it was filed, in milliseconds of Unix time. Null if that was by a release that kept no time. */
  readonly time: number | null;
  readonly name: string;
  readonly payload: Readonly<Record<string, unknown>>;
  readonly from: T.Sender<S> | null;
  readonly to: T.Target<S>;
  /** Why it was not delivered. */
  readonly reason: string;
}

/** All that are kept, oldest first. */
export async function readDeadLetters(store: Store): Promise<DeadLetter[]> {
  // The latest first: one that moves to the log of its name meanwhile is then met twice, and not missed.
  const letters = new Map<number, DeadLetter>();
  await readInto(letters, store, 'dead');
  for (const name of await store.deadNames()) await readInto(letters, store, `dead:${name}`);
  return [...letters.values()].sort((a, b) => a.number - b.number);
}

async function readInto(letters: Map<number, DeadLetter>, store: Store, log: LogName): Promise<void> {
  for (let cursor = 0; ;) {
    const { start, entries } = await store.readLog(log, cursor);
    entries.forEach((entry, i) => {
      const filed: Partial<DeadLetter> & { number: number; returned?: string } = openDeadLetter(entry, start + i);
      const { number, time = null, ...stored } = filed;
      // What has no name is the row of an entity that could not be migrated.
      const { name = '(entity)', payload = stored, from = null, to = null, returned = 'migrate' } = stored;
      letters.set(number, { number, time, name, payload, from, to, reason: returned });
    });
    cursor = start + entries.length;
    if (entries.length < LIMITS.readEntries) return;
  }
}
