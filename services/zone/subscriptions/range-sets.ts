import type { Finder } from '../../../lib/replication/places.ts';
import { empty } from '../../../lib/runtime/arrays.ts';

const LAST_STAMP = 2 ** 30 - 1;

/** Keeps lists of the slots near a point, with hysteresis. */
export class RangeSets {
  /** What the last `update` changed. */
  readonly entered: number[] = [];
  readonly left: number[] = [];
  /** By slot: the last update that found it a member. */
  private stamps = new Int32Array(0);
  private stamp = 0;

  constructor(
    private readonly enterRange: number,
    private readonly leaveRange: number,
  ) {}

  update(members: number[], x: number, y: number, finder: Finder, isVisible: ((slot: number) => boolean) | null): void {
    const { now } = finder;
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
    const count = finder.query(x, y, this.enterRange);
    if (count > within) this.admit(members, finder, count, isVisible);
  }

  private admit(
    members: number[],
    { now, hits }: Finder,
    count: number,
    isVisible: ((slot: number) => boolean) | null,
  ): void {
    if (2 * this.stamps.length < now.length || this.stamp === LAST_STAMP) {
      this.stamps = new Int32Array(now.length / 2);
      this.stamp = 0;
    }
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
