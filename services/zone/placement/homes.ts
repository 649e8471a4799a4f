import { crc32 } from 'node:zlib';
import type { Partitions } from '../../../lib/store/partitions.ts';

/** The partitions whose instances a zone takes: those of its regions, or if it has none, one that its id picks. */
export function homesOf(zoneId: string, regions: readonly number[], partitions: Partitions): ReadonlySet<number> {
  if (regions.length === 0) return new Set([crc32(zoneId) % partitions.count]);
  return new Set(regions.map((region) => partitions.ofRegion(region)));
}
