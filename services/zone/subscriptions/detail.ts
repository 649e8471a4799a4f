import type { Model } from '../../../lib/model/model.ts';
import { FINE_PER_TRACK, TRACK_PER_STEP } from '../../../lib/model/units.ts';
import { MAX_GRAIN } from '../../../lib/replication/coder.ts';
import { followTo } from '../../../lib/replication/fitting.ts';
import type { Table } from '../../../lib/replication/table.ts';
import { Track } from '../../../lib/replication/track.ts';
import { clamp } from '../../../lib/schema/values.ts';

/** A member turns coarser only this much further out than it turns finer, so that it does not flap. */
const HYSTERESIS = 1.1;
/** A track that is older than this walks straight, and costs nothing however fine it is. */
const RESTLESS_TICKS = 3;
/** A fine track that has lasted longer replaces the coarse one. It is dearer than a residual, but will last. */
const STEADY_TICKS = 12;

/** `interest.detail`: which members a viewer gets coarsely, and what their tracks then are. Level 0 is exact. */
export class Detail {
  /** By level: the steps that a residual counts in. With the fine track's own error, that makes the level's precision. */
  readonly grains: readonly number[];
  /** From level 1 on: the square of the distance beyond which it holds, in track units. */
  private readonly limits: readonly number[];
  private readonly fine = Track.scratch();
  private readonly next = Track.scratch();

  constructor(
    { spec, units }: Model,
    private readonly table: Table,
  ) {
    const { detail = [] } = spec.interest;
    const grainOf = (precision: number): number => Math.floor(precision / spec.world.precision + 1e-6) - 1;
    this.grains = [1, ...detail.map(({ precision }) => clamp(grainOf(precision), 1, MAX_GRAIN))];
    // Each position may be off by a step on each axis.
    this.limits = detail.map(({ beyond }) => ((beyond * units.finePerUnit) / FINE_PER_TRACK + 3 * TRACK_PER_STEP) ** 2);
  }

  get isOff(): boolean {
    return this.limits.length === 0;
  }

  /** The level for a member that a viewer has had at `level`. */
  levelFor(slot: number, self: number, level: number): number {
    const { table, limits } = this;
    const { now } = table.places;
    const squared = (now[2 * slot] - now[2 * self]) ** 2 + (now[2 * slot + 1] - now[2 * self + 1]) ** 2;
    let wanted = level;
    while (wanted > 0 && squared <= limits[wanted - 1]) wanted--;
    while (wanted < limits.length && squared > HYSTERESIS ** 2 * limits[wanted]) wanted++;
    if (wanted <= level) return wanted;
    const track = table.copies.trackOf(table.shownCopyOf(slot), this.fine);
    return isRestless(track, table.tick) ? wanted : level;
  }

  /** `coarse` itself while it is within a grain of the fine track, and otherwise what replaces it. */
  trackFor(coarse: Track, fine: Track, tick: number, grain: number): Track {
    if (coarse.leaps !== fine.leaps) return fine;
    const error = Math.max(
      Math.abs(coarse.xAt(tick) - fine.xAt(tick)),
      Math.abs(coarse.yAt(tick) - fine.yAt(tick)),
      Math.abs(coarse.zAt(tick) - fine.zAt(tick)),
    );
    // What has stopped is not left to creep.
    if (error < grain * TRACK_PER_STEP && (fine.moving || !coarse.moving)) return coarse;
    if (!fine.moving || tick - fine.since > STEADY_TICKS) return fine;
    return followTo(this.next, coarse, tick, fine.fineAt(tick), grain);
  }
}

function isRestless(track: Track, tick: number): boolean {
  return (
    tick - track.since <= RESTLESS_TICKS &&
    track.moving &&
    ((track.vx | track.vy | track.vz) & (TRACK_PER_STEP - 1)) === 0
  );
}
