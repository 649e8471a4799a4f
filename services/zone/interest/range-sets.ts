import { empty } from '../../../lib/runtime/arrays.ts';
import type { CellGrid } from './cell-grid.ts';
import type { Positions } from './positions.ts';

/** Keeps lists of the slots near a point, with hysteresis. */
export class RangeSets {
  /** What the last `update` changed. */
  readonly entered: number[] = [];
  readonly left: number[] = [];
  /** By slot: the last update that found it a member. A double never wraps. */
  private stamps = new Float64Array(0);
  private stamp = 0;

  constructor(
    private readonly enterRange: number,
    private readonly leaveRange: number,
  ) {}

  update(
    members: number[],
    x: number,
    y: number,
    { now }: Positions,
    grid: CellGrid,
    isVisible: ((slot: number) => boolean) | null,
  ): void {
    const enterLimit = this.enterRange * this.enterRange;
    const leaveLimit = this.leaveRange * this.leaveRange;
    empty(this.entered);
    empty(this.left);
    let within = 0;
    for (let i = members.length - 1; i >= 0; i--) {
      const slot = members[i];
      const dx = now[2 * slot] - x;
      const dy = now[2 * slot + 1] - y;
      const squared = dx * dx + dy * dy;
      if (squared <= leaveLimit && (isVisible === null || isVisible(slot))) within += +(squared <= enterLimit);
      else {
        this.left.push(slot);
        members[i] = members[members.length - 1];
        members.pop();
      }
    }
    // In most ticks the members account for every hit, and so nobody has entered.
    const count = grid.query(x, y, this.enterRange);
    if (count > within) this.admit(members, grid.hits, count, isVisible);
  }

  private admit(
    members: number[],
    hits: Int32Array,
    count: number,
    isVisible: ((slot: number) => boolean) | null,
  ): void {
    if (this.stamps.length < hits.length) this.stamps = new Float64Array(hits.length);
    const { stamps } = this;
    const stamp = ++this.stamp;
    for (let i = 0; i < members.length; i++) stamps[members[i]] = stamp;
    for (let i = 0; i < count; i++) {
      const slot = hits[i];
      if (stamps[slot] === stamp || (isVisible !== null && !isVisible(slot))) continue;
      members.push(slot);
      this.entered.push(slot);
    }
  }
}
