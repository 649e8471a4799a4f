import type { CacheSlot, Version, VersionList } from '../../../lib/replication/version.ts';
import { NO_INDEX } from '../../../lib/runtime/id-index.ts';
import type { DeltaCache } from './delta-cache.ts';

/**
 * The edits that lead from a baseline to the current view, in ascending order of id. One is used for every client
 * in turn, and it holds only small integers, so filling it allocates nothing.
 */
export class Difference {
  baseline: VersionList = [];
  current: VersionList = [];
  count = 0;
  /** The baseline entry that an edit changes or removes, or before which it adds one. */
  places = new Int32Array(0);
  /** Its entry in `current`, or NO_INDEX for a leave. */
  targets = new Int32Array(0);
  /** Where its bits are in the cache. For an enter, the length is negated. */
  words = new Int32Array(0);
  lengths = new Int32Array(0);

  /** One merge of two sorted lists. */
  find(baseline: VersionList, current: VersionList, cache: DeltaCache, protocol: number): void {
    this.baseline = baseline;
    this.current = current;
    this.count = 0;
    if (this.places.length < baseline.length + current.length) this.grow(2 * (baseline.length + current.length));
    let place = 0;
    let target = 0;
    while (place < baseline.length && target < current.length) {
      const old = baseline[place];
      const version = current[target];
      // The common cases come first, and need no ids, which would each cost a trip to memory.
      if (old !== version) {
        const slot = slotOf(old, protocol);
        if (slot.cachedFor !== version) {
          if (old.id !== version.id) {
            if (old.id < version.id) this.add(place++, NO_INDEX, 0, 0);
            else this.addEnter(place, target++, cache, protocol);
            continue;
          }
          cache.change(slot, old, version, protocol);
        }
        if (slot.cacheBits > 0) this.add(place, target, slot.cacheWord, slot.cacheBits);
      }
      place++;
      target++;
    }
    while (target < current.length) this.addEnter(place, target++, cache, protocol);
    while (place < baseline.length) this.add(place++, NO_INDEX, 0, 0);
  }

  /** Null for a leave. */
  versionOf(edit: number): Version | null {
    return this.targets[edit] === NO_INDEX ? null : this.current[this.targets[edit]];
  }

  /** Null for an enter. */
  oldOf(edit: number): Version | null {
    return this.lengths[edit] < 0 ? null : this.baseline[this.places[edit]];
  }

  idOf(edit: number): number {
    return (this.versionOf(edit) ?? this.oldOf(edit)!).id;
  }

  private addEnter(place: number, target: number, cache: DeltaCache, protocol: number): void {
    const version = this.current[target];
    const slot = slotOf(version, protocol);
    if (slot.cachedFor !== version) cache.whole(slot, version, protocol);
    this.add(place, target, slot.cacheWord, -slot.cacheBits);
  }

  private add(place: number, target: number, word: number, length: number): void {
    const edit = this.count++;
    this.places[edit] = place;
    this.targets[edit] = target;
    this.words[edit] = word;
    this.lengths[edit] = length;
  }

  private grow(capacity: number): void {
    for (const name of ['places', 'targets', 'words', 'lengths'] as const) this[name] = new Int32Array(capacity);
  }
}

function slotOf(version: Version, protocol: number): CacheSlot {
  return protocol > 1 ? version : (version.firstSlot ??= { cachedFor: null, cacheWord: 0, cacheBits: 0 });
}
