import type { Baseline } from '../../../lib/protocol/snapshot.ts';
import { CHANGED, changesBetween } from '../../../lib/replication/version-codec.ts';
import { type Edit, findById, type Version, type VersionList } from '../../../lib/replication/version.ts';
import type { Baselines } from './baselines.ts';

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

  /** Whether a client that applies these edits may still have some emitter otherwise than it is. */
  areLeftOut(edits: readonly Edit[], baselines: Baselines, current: VersionList): boolean {
    for (const id of this.awaited.keys()) {
      if (findById(edits, id)) continue;
      const version = findById(current, id);
      if (baselines.versionsOf(id).some((known) => !alike(known, version))) return true;
    }
    return false;
  }

  /** The client has had a complete snapshot of this tick. */
  forget(upTo: number): void {
    for (const [id, { tick }] of this.awaited) if (tick <= upTo) this.awaited.delete(id);
  }

  /** Before each delta. */
  review(tick: number, baseline: Baseline, current: VersionList): void {
    for (const [id, awaited] of this.awaited) {
      if (tick < awaited.tick) continue;
      const version = findById(current, id);
      awaited.versionTick ??= version?.tick ?? Infinity;
      if (baseline.tick < awaited.tick) continue;
      const known = findById(baseline.versions, id);
      if (alike(known, version) || (known && known.tick >= awaited.versionTick)) this.awaited.delete(id);
    }
  }
}

function alike(a: Version | undefined, b: Version | undefined): boolean {
  return a === b || (a !== undefined && b !== undefined && changesBetween(a, b) === CHANGED.none);
}
