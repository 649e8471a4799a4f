import type { Model } from '../../../../lib/model/model.ts';
import type { Moment } from '../../region/moments.ts';

/** Longer than a gateway takes to find an entity's next region, or a client to change gateways. */
const KEPT_MS = 3000;

/** The latest events and exits of what can be watched, for watchers who were on their way when those happened. */
export class Journal {
  private readonly byTarget = new Map<string, Moment[]>();
  /** The target of each moment, by the tick in which it was added. */
  private readonly added = new Map<number, string[]>();

  constructor(private readonly model: Model) {}

  /** Oldest first. */
  of(target: string): readonly Moment[] {
    return this.byTarget.get(target) ?? [];
  }

  add(target: string, moment: Moment, tick: number): void {
    if (!this.byTarget.get(target)?.push(moment)) this.byTarget.set(target, [moment]);
    if (!this.added.get(tick)?.push(target)) this.added.set(tick, [target]);
  }

  expire(tick: number): void {
    for (const [then, targets] of this.added) {
      if (then > tick - this.model.ticksIn(KEPT_MS)) return;
      this.added.delete(then);
      for (const target of targets) {
        const moments = this.byTarget.get(target)!;
        if (moments.length > 1) moments.shift();
        else this.byTarget.delete(target);
      }
    }
  }
}
