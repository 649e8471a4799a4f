import { capacityFor, grown } from '../runtime/columns.ts';
import { CellGrid } from './cell-grid.ts';
import { StillGrid } from './still-grid.ts';
import type { Track } from './track.ts';

/** One that has stopped stays among the movers this long, since it will probably walk on. */
const COOLING_TICKS = 100;
/** A slot's tier is one of these, or its place among the movers plus one. */
const NOWHERE = 0;
const STILL = -1;
/** For each mover: x and y at tick 0, their velocities, and the tick at which it counts as still. */
const MOTION = 5;

/** Finds what is near a point. */
export interface Finder {
  /** x and y of each slot, side by side so that one cache line has both. An empty slot is at NaN, near nothing. */
  readonly now: Float64Array;
  /** The slots that the last query found. */
  readonly hits: Int32Array;
  /** Fills `hits` with the slots within `range`, and returns their number. */
  query(x: number, y: number, range: number): number;
}

/** Where each of the table's slots is, in track units. A tick costs in proportion to those that move. */
export class Places implements Finder {
  now = new Float64Array(0);
  private tiers = new Int32Array(0);
  private movers = new Int32Array(0);
  private motions = new Float64Array(0);
  private moverCount = 0;
  private sorted = false;
  private readonly moving: CellGrid;
  private readonly still: StillGrid;

  constructor(radius: number, width: number, height: number) {
    this.moving = new CellGrid(radius, width, height);
    this.still = new StillGrid(radius, width, height);
  }

  get hits(): Int32Array {
    return this.moving.hits;
  }

  reserve(slots: number): void {
    this.now = grown(this.now, 2 * slots);
    this.tiers = grown(this.tiers, slots);
    this.still.reserve(slots);
  }

  /** It shows at the next `advance`. */
  set(slot: number, track: Track, tick: number): void {
    const { now, tiers } = this;
    const stands = track.vx === 0 && track.vy === 0;
    if (stands && tiers[slot] === NOWHERE) return this.putStill(slot, track.x, track.y);
    if (tiers[slot] === STILL) {
      if (stands && now[2 * slot] === track.x && now[2 * slot + 1] === track.y) return;
      this.clear(slot);
    }
    if (tiers[slot] === NOWHERE) this.addMover(slot);
    const { motions } = this;
    const at = MOTION * (tiers[slot] - 1);
    motions[at] = track.xAt(0);
    motions[at + 1] = track.yAt(0);
    motions[at + 2] = track.vx;
    motions[at + 3] = track.vy;
    motions[at + 4] = stands ? tick + COOLING_TICKS : Infinity;
  }

  clear(slot: number): void {
    const { now, tiers, movers } = this;
    if (tiers[slot] === STILL) this.still.remove(slot, now[2 * slot], now[2 * slot + 1]);
    else if (tiers[slot] !== NOWHERE) {
      const [place, last] = [tiers[slot] - 1, --this.moverCount];
      this.motions.copyWithin(MOTION * place, MOTION * last, MOTION * (last + 1));
      movers[place] = movers[last];
      tiers[movers[place]] = place + 1;
    }
    tiers[slot] = NOWHERE;
    now[2 * slot] = NaN;
  }

  advance(tick: number): void {
    const { now, movers, motions } = this;
    // Backwards, since one that has cooled is replaced by the last.
    for (let place = this.moverCount - 1; place >= 0; place--) {
      const slot = movers[place];
      const at = MOTION * place;
      const x = motions[at] + motions[at + 2] * tick;
      const y = motions[at + 1] + motions[at + 3] * tick;
      now[2 * slot] = x;
      now[2 * slot + 1] = y;
      if (tick < motions[at + 4]) continue;
      this.clear(slot);
      this.putStill(slot, x, y);
    }
    this.sorted = false;
  }

  query(x: number, y: number, range: number): number {
    const { moving, still, now } = this;
    // Sorting waits for its first use, since a tick that is being caught up may have none.
    if (!this.sorted) moving.sort(now, this.movers, this.moverCount);
    this.sorted = true;
    const found = this.moverCount > 0 ? moving.query(x, y, range) : 0;
    return still.size > 0 ? still.query(now, x, y, range, moving, found) : found;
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
