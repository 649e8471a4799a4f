import { BitWriter } from '../../../lib/wire/bits.ts';
import type { Model } from '../../../lib/wire/model.ts';
import { CHANGED, changesBetween, writeChanges, writeWhole } from '../../../lib/wire/version-codec.ts';
import type { Version } from '../../../lib/wire/version.ts';

/**
 * Encodes each change once a frame, for every client that needs it. Within a frame an entity has one current
 * version, so the old version alone identifies a change, and carries the place of its bits.
 */
export class DeltaCache {
  readonly bits = new BitWriter();
  private stamp = 0;
  private tick = 0;

  constructor(private readonly model: Model) {}

  /** Forgets everything. */
  begin(tick: number): void {
    this.bits.reset();
    // Stays a small integer. A version would have to go unused for a billion frames to be mistaken.
    this.stamp = (this.stamp % 2 ** 30) + 1;
    this.tick = tick;
  }

  /** Leaves the place of the bits on `old`. There are none if a client could not tell the two apart. */
  change(old: Version, version: Version): void {
    if (old.cacheStamp === this.stamp) return;
    const changed = changesBetween(old, version);
    this.open(old, this.stamp);
    if (changed !== CHANGED.none) writeChanges(this.bits, this.model, changed, old, version, this.tick);
    this.close(old);
  }

  /** Leaves the place of the bits on `version`. */
  whole(version: Version): void {
    if (version.cacheStamp === -this.stamp) return;
    this.open(version, -this.stamp);
    writeWhole(this.bits, this.model, version, this.tick);
    this.close(version);
  }

  private open(holder: Version, stamp: number): void {
    holder.cacheStamp = stamp;
    holder.cacheWord = this.bits.alignWord();
  }

  private close(holder: Version): void {
    holder.cacheBits = this.bits.bitCount - 32 * holder.cacheWord;
    this.bits.alignWord();
  }
}
