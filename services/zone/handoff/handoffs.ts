import type { Model } from '../../../lib/model/model.ts';
import type { Point } from '../../../lib/model/units.ts';
import type { EntityState } from '../../../lib/model/state.ts';
import type { Table } from '../../../lib/replication/table.ts';
import type { SpaceName } from '../../../lib/schema/spaces.ts';
import type { Avatar } from '../region/avatar.ts';
import type { Neighbours } from './outlets.ts';

/** How long an entity stays in view when its new region does not publish it. It covers a failover there. */
const PATIENCE_MS = 5000;
/** How long it stays after its new region has, for third parties to whom that news comes late. */
const ECHO_TICKS = 3;

export interface Handoff {
  /** As it left. */
  readonly state: EntityState;
  readonly avatar: Avatar | undefined;
  readonly copy: number;
  /** Where its copy shows it. */
  readonly shownAt: Point;
  /** The tick in which it left, and the number of the commit that carries it. */
  readonly tick: number;
  readonly commit: number;
  /** It went somewhere within this region's reach, so its next version will come by. */
  readonly near: boolean;
  /** Set if it went to another space. Its player's next frame is then from there. */
  readonly bound: SpaceName | undefined;
}

/** Entities that have left a region, and that it goes on showing until their new owner does. */
export class Handoffs {
  /** Since the region was loaded. */
  count = 0;
  /** Each with the tick at which to stop showing it. That is Infinity until it is known to have left. */
  private readonly pending = new Map<Handoff, number>();
  private readonly onTheirWay = new Set<Avatar>();

  constructor(
    private readonly model: Model,
    private readonly table: Table,
    private readonly neighbours: Neighbours,
  ) {}

  get size(): number {
    return this.pending.size;
  }

  list(): Handoff[] {
    return [...this.pending.keys()];
  }

  /** Whether an avatar has left, and this region still owes its player frames. */
  owes(avatar: Avatar): boolean {
    return this.onTheirWay.has(avatar);
  }

  add(handoff: Handoff): void {
    this.count++;
    this.pending.set(handoff, Infinity);
    if (handoff.avatar) this.onTheirWay.add(handoff.avatar);
  }

  /** `confirmed` is the number of the last commit that is stored. */
  review(tick: number, confirmed: number): void {
    const { table, neighbours, pending } = this;
    for (const [handoff, plannedEnd] of pending) {
      const { copy, avatar, near, bound } = handoff;
      if (avatar && bound) this.onTheirWay.delete(avatar);
      const echoed = table.isOutdated(copy);
      let endTick = plannedEnd;
      if (echoed || confirmed >= handoff.commit) {
        if (avatar) this.onTheirWay.delete(avatar);
        neighbours.narrow(copy, bound ? null : handoff.state);
        endTick = Math.min(endTick, tick + (echoed ? ECHO_TICKS : near ? this.model.ticksIn(PATIENCE_MS) : 0));
        pending.set(handoff, endTick);
      }
      if (tick >= endTick) {
        neighbours.remove(copy, table.hasDespawned(table.copies.slots[copy]));
        table.release(copy, false);
        pending.delete(handoff);
      } else if (!echoed && table.copies.live[copy] === 1 && tick > handoff.tick + 1) {
        table.stop(copy, handoff.tick + 1);
        neighbours.touch(copy);
      }
    }
  }
}
