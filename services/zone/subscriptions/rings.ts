import { FASTEST_PACE, type Places } from '../../../lib/replication/places.ts';
import { empty } from '../../../lib/runtime/arrays.ts';

/** A ring is as wide as two things at the pace can close in this many ticks, and at most this share of the radius. */
const TICKS = 8;
const WIDEST = 1 / 4;
/** With more disturbances near, a search is quicker than adding each to the ring. */
const MOST_DISTURBANCES = 12;
/** With a larger hysteresis, as a share of the radius, looking for disturbances would span more than a grid can. */
const MOST_HYSTERESIS = 0.75;
const LAST_STAMP = 2 ** 30 - 1;

/** The slots near one point, and those of all slots that could cross its edge before the next search. */
export class Ring {
  readonly members: number[] = [];
  /** Twice a slot, plus one if it is a member. */
  readonly edge: number[] = [];
  /** Where the last search was, the places' `travel` then, and how much of both the edge allows for. */
  x = 0.5;
  y = 0.5;
  travel = 0.5;
  width = -0.5;
}

/** Keeps interest sets exact, with hysteresis. Each is searched in full every few ticks, and in the others only its edge is tested. */
export class Rings {
  /** What the last `update` changed. Those that entered are the last of the members. */
  readonly entered: number[] = [];
  readonly left: number[] = [];
  /** By slot: the last search that found it a member. */
  private stamps = new Int32Array(0);
  private stamp = 0;

  constructor(
    private readonly places: Places,
    private readonly enterRange: number,
    private readonly leaveRange: number,
    /** Where kinds differ: a slot's own range, up to `enterRange`. At NaN it is left to other rings, member or not. */
    private readonly rangeOf: ((slot: number) => number) | null = null,
  ) {}

  /** It must be called between any two clearings of the disturbances. What is `hidden` counts as out of range. */
  update(ring: Ring, x: number, y: number, hidden: ReadonlySet<number> | null): void {
    empty(this.entered);
    empty(this.left);
    const spare = ring.width - (this.places.travel - ring.travel);
    const holds =
      hidden === null &&
      this.leaveRange <= (1 + MOST_HYSTERESIS) * this.enterRange &&
      spare >= 0 &&
      (x - ring.x) ** 2 + (y - ring.y) ** 2 <= spare * spare;
    if (holds && this.takeDisturbances(ring, x, y)) this.testEdge(ring, x, y);
    else this.search(ring, x, y, hidden);
  }

  /** False if there are too many. */
  private takeDisturbances({ members, edge, width }: Ring, x: number, y: number): boolean {
    const { disturbances } = this.places;
    const count = disturbances.query(x, y, this.leaveRange + 2 * width + FASTEST_PACE * this.enterRange);
    if (count > MOST_DISTURBANCES) return false;
    for (let i = 0; i < count; i++) {
      const slot = disturbances.hits[i];
      const entry = 2 * slot + +members.includes(slot);
      if (!edge.includes(entry)) edge.push(entry);
    }
    return true;
  }

  private testEdge({ members, edge }: Ring, x: number, y: number): void {
    const { now } = this.places;
    const { enterRange, rangeOf } = this;
    const hysteresis = this.leaveRange - enterRange;
    for (let i = 0; i < edge.length; i++) {
      const isMember = edge[i] & 1;
      const at = edge[i] - isMember;
      const dx = now[at] - x;
      const dy = now[at + 1] - y;
      const range = (rangeOf ? rangeOf(at >>> 1) : enterRange) + isMember * hysteresis;
      // No branch on membership, which no predictor can call. The one that is left is nearly always taken.
      if (+(dx * dx + dy * dy <= range * range) === isMember) continue;
      const slot = at >>> 1;
      edge[i] ^= 1;
      (isMember ? this.left : this.entered).push(slot);
      if (!isMember) continue;
      members[members.indexOf(slot)] = members[members.length - 1];
      members.pop();
    }
    for (let i = 0; i < this.entered.length; i++) members.push(this.entered[i]);
  }

  private search(ring: Ring, x: number, y: number, hidden: ReadonlySet<number> | null): void {
    const { places, enterRange, rangeOf } = this;
    const hysteresis = this.leaveRange - enterRange;
    const { now } = places;
    const { members, edge } = ring;
    const stamp = this.nextStamp();
    const { stamps } = this;
    // A new ring starts narrower by chance, so that those of one tick don't all search in one tick for ever.
    const share = ring.width < 0 ? ((stamp % TICKS) + 1) / TICKS : 1;
    const width = hidden ? 0 : share * Math.min(WIDEST * enterRange, 2 * TICKS * places.pace);

    empty(edge);
    for (let i = members.length - 1; i >= 0; i--) {
      const slot = members[i];
      const squared = (now[2 * slot] - x) ** 2 + (now[2 * slot + 1] - y) ** 2;
      const leave = (rangeOf ? rangeOf(slot) : enterRange) + hysteresis;
      if (Number.isNaN(leave)) continue;
      if (squared <= leave * leave && !hidden?.has(slot)) {
        stamps[slot] = stamp;
        if (leave < width || squared > (leave - width) ** 2) edge.push(2 * slot + 1);
      } else {
        this.left.push(slot);
        members[i] = members[members.length - 1];
        members.pop();
      }
    }
    const count = places.query(x, y, enterRange + width);
    const { hits } = places;
    for (let i = 0; i < count; i++) {
      const slot = hits[i];
      if (stamps[slot] === stamp || hidden?.has(slot)) continue;
      const squared = (now[2 * slot] - x) ** 2 + (now[2 * slot + 1] - y) ** 2;
      const range = rangeOf ? rangeOf(slot) : enterRange;
      if (squared > (range + width) ** 2) continue;
      const enters = squared <= range * range;
      const safe = range + hysteresis - width;
      if (!enters || safe < 0 || squared > safe * safe) edge.push(2 * slot + +enters);
      if (!enters) continue;
      members.push(slot);
      this.entered.push(slot);
    }
    ring.x = x;
    ring.y = y;
    ring.travel = places.travel;
    ring.width = width;
  }

  private nextStamp(): number {
    const slots = this.places.now.length / 2;
    if (this.stamps.length < slots || this.stamp === LAST_STAMP) {
      this.stamps = new Int32Array(slots);
      this.stamp = 0;
    }
    return ++this.stamp;
  }
}
