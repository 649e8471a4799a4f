import { capacityFor, grown } from '../runtime/columns.ts';
import { clamp } from '../schema/values.ts';
import { CellGrid } from './cell-grid.ts';
import { Disturbances } from './disturbances.ts';
import { StillGrid } from './still-grid.ts';
import type { Track } from './track.ts';

/** One that has stopped stays among the movers this long, since it will probably walk on. */
const COOLING_TICKS = 100;
/** A slot's tier is one of these, or its place among the movers plus one. */
const NOWHERE = 0;
const STILL = -1;
/** For each mover: x and y at tick 0, their velocities, and the tick at which it counts as still. */
const MOTION = 5;

/** The pace is kept just above the speed of all but this share of the movers, and within these shares of the radius. */
const FAST_SHARE = 0.02;
const SLOWEST_PACE = 1 / 2000;
export const FASTEST_PACE = 1 / 8;

/** Where each of the table's slots is, in track units. A tick costs in proportion to those that move. */
export class Places {
  /** x and y of each slot, side by side so that one cache line has both. An empty slot is at NaN, near nothing. */
  now = new Float64Array(0);
  /** Whatever goes further than this in a tick is a disturbance. */
  pace: number;
  /** The sum of the paces of all ticks: as far as anything that was no disturbance can have gone. */
  travel = 0;
  /** Since they were last cleared. */
  readonly disturbances: Disturbances;
  private tick = 0;
  private tiers = new Int32Array(0);
  private movers = new Int32Array(0);
  private motions = new Float64Array(0);
  private moverCount = 0;
  private sorted = false;
  private readonly moving: CellGrid;
  private readonly still: StillGrid;

  constructor(
    readonly radius: number,
    width: number,
    height: number,
  ) {
    this.pace = radius / 100;
    this.disturbances = new Disturbances(radius, width, height);
    this.moving = new CellGrid(radius, width, height);
    this.still = new StillGrid(radius, width, height);
  }

  /** The slots that the last query found. */
  get hits(): Int32Array {
    return this.moving.hits;
  }

  /** Two that never hold the same slot may share `now`. */
  reserve(slots: number, now = grown(this.now, 2 * slots)): void {
    this.now = now;
    this.tiers = grown(this.tiers, slots);
    this.still.reserve(slots);
  }

  /** It shows at the next `advance`. `left` and `top` are its tile's. */
  set(slot: number, track: Track, tick: number, left = 0, top = 0): void {
    const { now, tiers } = this;
    const stands = track.vx === 0 && track.vy === 0;
    const x = left + track.x;
    const y = top + track.y;
    if (tiers[slot] === NOWHERE) {
      if (stands) this.disturbances.add(slot, x, y);
      if (stands) return this.putStill(slot, x, y);
      now[2 * slot] = NaN;
    } else if (tiers[slot] === STILL) {
      if (stands && now[2 * slot] === x && now[2 * slot + 1] === y) return;
      this.unlist(slot);
    }
    if (tiers[slot] === NOWHERE) this.addMover(slot);
    const { motions } = this;
    const at = MOTION * (tiers[slot] - 1);
    motions[at] = left + track.xAt(0);
    motions[at + 1] = top + track.yAt(0);
    motions[at + 2] = track.vx;
    motions[at + 3] = track.vy;
    motions[at + 4] = stands ? tick + COOLING_TICKS : Infinity;
  }

  clear(slot: number): void {
    if (this.tiers[slot] !== NOWHERE) this.disturbances.add(slot, this.now[2 * slot], this.now[2 * slot + 1]);
    this.unlist(slot);
    this.now[2 * slot] = NaN;
  }

  advance(tick: number): void {
    const { now, movers, motions } = this;
    const ticks = Math.abs(tick - this.tick);
    const limit = (this.pace * ticks) ** 2;
    let [fast, brisk] = [0, 0];
    // Backwards, since one that has cooled is replaced by the last.
    for (let place = this.moverCount - 1; place >= 0; place--) {
      const slot = movers[place];
      const at = MOTION * place;
      const x = motions[at] + motions[at + 2] * tick;
      const y = motions[at + 1] + motions[at + 3] * tick;
      const squared = (x - now[2 * slot]) ** 2 + (y - now[2 * slot + 1]) ** 2;
      if (!(squared <= limit)) this.noteJump(slot, x, y, squared);
      fast += +(squared > limit);
      brisk += +(squared > 0.8 * limit);
      now[2 * slot] = x;
      now[2 * slot + 1] = y;
      if (tick < motions[at + 4]) continue;
      this.unlist(slot);
      this.putStill(slot, x, y);
    }
    this.travel += this.pace * ticks;
    this.tick = tick;
    this.sorted = false;
    if (ticks === 0) return;
    const factor = fast > FAST_SHARE * this.moverCount ? 1.25 : brisk > FAST_SHARE * this.moverCount ? 1 : 0.97;
    this.pace = clamp(this.pace * factor, SLOWEST_PACE * this.radius, FASTEST_PACE * this.radius);
  }

  /** Fills `hits` with the slots within `range`, and returns their number. */
  query(x: number, y: number, range: number): number {
    const { moving, still, now } = this;
    // Sorting waits for its first use, since a tick that is being caught up may have none.
    if (!this.sorted) moving.sort(now, this.movers, this.moverCount);
    this.sorted = true;
    const found = this.moverCount > 0 ? moving.query(x, y, range) : 0;
    return still.size > 0 ? still.query(now, x, y, range, moving, found) : found;
  }

  /** One that has not gone far disturbs only where it lands, and rings look that much further for it. */
  private noteJump(slot: number, x: number, y: number, squared: number): void {
    const { now, disturbances } = this;
    disturbances.add(slot, x, y);
    if (squared > (FASTEST_PACE * this.radius) ** 2) disturbances.add(slot, now[2 * slot], now[2 * slot + 1]);
  }

  private unlist(slot: number): void {
    const { now, tiers, movers } = this;
    if (tiers[slot] === STILL) this.still.remove(slot, now[2 * slot], now[2 * slot + 1]);
    else if (tiers[slot] !== NOWHERE) {
      const [place, last] = [tiers[slot] - 1, --this.moverCount];
      this.motions.copyWithin(MOTION * place, MOTION * last, MOTION * (last + 1));
      movers[place] = movers[last];
      tiers[movers[place]] = place + 1;
    }
    tiers[slot] = NOWHERE;
  }

  private putStill(slot: number, x: number, y: number): void {
    this.now[2 * slot] = x;
    this.now[2 * slot + 1] = y;
    this.tiers[slot] = STILL;
    this.still.add(slot, x, y);
  }

  private addMover(slot: number): void {
    if (this.moverCount === this.movers.length) {
      const capacity = capacityFor(this.moverCount + 1);
      this.movers = grown(this.movers, capacity);
      this.motions = grown(this.motions, MOTION * capacity);
    }
    this.movers[this.moverCount] = slot;
    this.tiers[slot] = ++this.moverCount;
  }
}
