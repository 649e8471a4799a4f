import type { Table } from './table.ts';
import type { StreamSource } from './version-stream.ts';

/** The table's copies, shown or not. */
export function copySource(table: Table): StreamSource {
  return {
    stampOf: (copy) => table.copies.stamps[copy],
    versionOf: (copy) => table.versionOf(copy),
  };
}
