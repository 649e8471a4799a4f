import { BitWriter } from '../../../lib/model/bits.ts';
import type { Model } from '../../../lib/model/model.ts';
import { CHANGED, changesBetween, writeChanges, writeWhole } from '../../../lib/replication/version-codec.ts';
import type { CacheSlot, Version } from '../../../lib/replication/version.ts';

/**
 * Encodes each change once a frame, for every client that needs it. Within a frame nearly all clients have the same
 * current version of an entity, so one slot on the old version is cache enough.
 */
export class DeltaCache {
  readonly bits = new BitWriter();
  private readonly holders: CacheSlot[] = [];
  private tick = 0;

  constructor(private readonly model: Model) {}

  /** Forgets everything. That also keeps an old baseline from holding on to a chain of newer versions. */
  begin(tick: number): void {
    while (this.holders.length > 0) this.holders.pop()!.cachedFor = null;
    this.bits.reset();
    this.tick = tick;
  }

  /** Leaves the place of the bits in `slot`. There are none if a client could not tell the two apart. */
  change(slot: CacheSlot, old: Version, version: Version, protocol: number): void {
    const changed = changesBetween(old, version);
    this.open(slot, version);
    if (changed !== CHANGED.none) writeChanges(this.bits, this.model, changed, old, version, this.tick, protocol);
    this.close(slot);
  }

  /** The same for an enter. */
  whole(slot: CacheSlot, version: Version, protocol: number): void {
    this.open(slot, version);
    writeWhole(this.bits, this.model, version, this.tick, protocol);
    this.close(slot);
  }

  private open(holder: CacheSlot, target: Version): void {
    this.holders.push(holder);
    holder.cachedFor = target;
    holder.cacheWord = this.bits.align();
  }

  private close(holder: CacheSlot): void {
    holder.cacheBits = this.bits.bitCount - 32 * holder.cacheWord;
    this.bits.align();
  }
}
