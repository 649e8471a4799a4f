import type { Baseline } from '../../../lib/wire/snapshot.ts';
import { CHANGED, changesBetween } from '../../../lib/wire/version-codec.ts';
import { findById, type VersionList } from '../../../lib/wire/version.ts';

interface Awaited {
  /** The tick on the emitter's latest event. */
  readonly tick: number;
  /** That of the version which it had then, or Infinity if it was out of view. Null until that tick has come. */
  versionTick: number | null;
}

/**
 * The entities whose events a client has been sent, until it is known to have them as they were at those events.
 * A partial snapshot holds their edits first, and says so if it can't.
 */
export class Emitters {
  private readonly awaited = new Map<number, Awaited>();

  has(id: number): boolean {
    return this.awaited.has(id);
  }

  add(id: number, tick: number): void {
    this.awaited.set(id, { tick: Math.max(tick, this.awaited.get(id)?.tick ?? 0), versionTick: null });
  }

  /** Before each snapshot. */
  review(tick: number, baseline: Baseline, current: VersionList): void {
    for (const [id, awaited] of this.awaited) {
      if (tick < awaited.tick) continue;
      const version = findById(current, id);
      awaited.versionTick ??= version?.tick ?? Infinity;
      if (baseline.tick < awaited.tick) continue;
      const known = findById(baseline.versions, id);
      const same = known === version || (known && version && changesBetween(known, version) === CHANGED.none);
      if (same || (known && known.tick >= awaited.versionTick)) this.awaited.delete(id);
    }
  }
}
