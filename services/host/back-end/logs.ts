import { LIMITS, type LogName, type Store } from '../../../lib/store/store.ts';

export interface LogEntry {
  log: LogName;
  position: number;
  text: string;
}

/** A log's entries from `cursors` on, which it moves. Those that have been deleted are left out. */
export async function* entriesOf(
  store: Store,
  log: LogName,
  cursors = new Map<LogName, number>(),
): AsyncGenerator<LogEntry> {
  for (let isFull = true; isFull;) {
    const { start, entries } = await store.readLog(log, cursors.get(log) ?? 0);
    for (const [i, text] of entries.entries()) if (text !== '') yield { log, position: start + i, text };
    cursors.set(log, start + entries.length);
    isFull = entries.length === LIMITS.readEntries;
  }
}

/** The latest first: one that moves to the log of its name meanwhile is then met twice, and not missed. */
export async function* deadEntriesOf(store: Store, cursors?: Map<LogName, number>): AsyncGenerator<LogEntry> {
  yield* entriesOf(store, 'dead', cursors);
  for (const name of await store.deadNames()) yield* entriesOf(store, `dead:${name}`, cursors);
}
