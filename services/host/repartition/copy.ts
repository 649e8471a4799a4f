import { hash } from 'node:crypto';
import type { SchemaSpec } from '../../../lib/schema/spec.ts';
import type { Partitions } from '../../../lib/store/partitions.ts';
import { Relocation } from './relocation.ts';
import type { Item, WorldKeys } from './world-keys.ts';

/** What expires this soon after a copy begins is copied, and not checked: it may be gone by then. */
const FLEETING_MS = 24 * 3600 * 1000;

/** A count and a sum of hashes, which is the same for the same items in any order. */
export class Digest {
  count = 0;
  private sum = 0n;

  constructor(private readonly startMs: number) {}

  add(items: readonly Item[]): void {
    for (const { partition, name, type, field, value, expiresAt } of items) {
      if ((expiresAt > 0 && expiresAt < this.startMs + FLEETING_MS) || (name === 'world' && field === 'barrier'))
        continue;
      this.count++;
      this.sum += hash(
        'sha1',
        JSON.stringify([partition, name, type, field, value, expiresAt]),
        'buffer',
      ).readBigUInt64BE();
    }
  }

  /** Whether these partitions hold the same items, and no other. */
  async isStoredIn(keys: WorldKeys, tags: readonly string[], onProgress: (items: number) => void): Promise<boolean> {
    const found = new Digest(this.startMs);
    await keys.read(tags, '*', (items) => {
      found.add(items);
      onProgress(items.length);
    });
    return found.count === this.count && found.sum === this.sum;
  }
}

export interface Side {
  readonly keys: WorldKeys;
  readonly partitions: Partitions;
}

/** Returns the digest of all that it has written. */
export async function copyWorld(
  from: Side,
  to: Side,
  spec: SchemaSpec,
  onProgress: (items: number) => void,
): Promise<Digest> {
  const relocation = new Relocation(from.partitions, to.partitions, spec);
  const digest = new Digest(Date.now());
  const write = async (items: Item[]): Promise<void> => {
    digest.add(items);
    await to.keys.write(to.partitions.spec.tags, items);
    onProgress(items.length);
  };
  await relocation.survey(from.keys);
  await from.keys.read(from.partitions.spec.tags, '*', (items) =>
    write(items.flatMap((item) => relocation.place(item))),
  );
  await write(relocation.finish());
  return digest;
}
