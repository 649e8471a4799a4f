import type { Table } from './table.ts';
import type { StreamSource } from './version-stream.ts';

/** The table's entities as they are shown, by slot. */
export function shownSource(table: Table): StreamSource {
  return {
    stampOf: (slot) => table.copies.stamps[table.shownCopyOf(slot)],
    versionOf: (slot) => table.versionOf(table.shownCopyOf(slot)),
  };
}

/** The table's copies, shown or not. */
export function copySource(table: Table): StreamSource {
  return {
    stampOf: (copy) => table.copies.stamps[copy],
    versionOf: (copy) => table.versionOf(copy),
  };
}
