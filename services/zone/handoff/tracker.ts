import type { Point } from '../../../lib/model/units.ts';
import { aimAlong, fitsAt, followTo } from '../../../lib/replication/fitting.ts';
import { Track } from '../../../lib/replication/track.ts';
import { capacityFor, grown } from '../../../lib/runtime/columns.ts';

/** One whose track has lasted longer walks straight, and has only turned a corner. */
const RESTLESS_TICKS = 12;
/** Strides that differ by no more than this many fine units differ by rounding. */
const ROUNDING = 2;

/** Chooses the tracks of a region's entities. */
export class Tracker {
  /** By index: the low bits of its last stride on each axis, which are enough to tell whether the next is the same. */
  private strides = new Int16Array(0);
  private readonly next = Track.scratch();

  /**
   * For an entity that has just moved between two fine positions: `track` itself while that fits, and otherwise a scratch
   * track. One that keeps changing course gets the cheapest that fits, and any other one that may last.
   */
  trackFor(index: number, track: Track, tick: number, from: Point, to: Point): Track {
    if (3 * index >= this.strides.length) this.strides = grown(this.strides, 3 * capacityFor(index + 1));
    const turns = Math.max(
      this.turnOn(3 * index, to.x - from.x),
      this.turnOn(3 * index + 1, to.y - from.y),
      this.turnOn(3 * index + 2, to.z - from.z),
    );
    if (fitsAt(track, tick, to)) return track;
    const restless = turns > ROUNDING && tick - track.since <= RESTLESS_TICKS;
    const stops = to.x === from.x && to.y === from.y && to.z === from.z;
    return restless && !stops
      ? followTo(this.next, track, tick, to, 1)
      : aimAlong(this.next, tick, from, to, track.leaps);
  }

  private turnOn(at: number, stride: number): number {
    const before = this.strides[at];
    this.strides[at] = stride;
    return Math.abs(this.strides[at] - before);
  }
}
