import type { AnyRule, AnyRules } from '../../../lib/schema/game.ts';
import type { Model } from '../../../lib/model/model.ts';
import { FINE_PER_TRACK } from '../../../lib/model/space.ts';
import { viewOf } from '../../../lib/replication/version.ts';
import { only, type Steps, type Work } from '../rules/game-call.ts';
import type { RuleErrors } from '../rules/rule-errors.ts';
import type { Watchdog } from '../rules/watchdog.ts';
import { RangeSets } from './range-sets.ts';
import type { SceneEvent } from './scene-event.ts';
import type { Body, Scene } from './scene.ts';
import { VisibilityCall } from './visibility-call.ts';

/** Keeps interest sets, which are lists of the scene's slots. */
export class Interest {
  readonly sets: RangeSets;
  /** By kind. */
  private readonly filters: (AnyRule | undefined)[];
  private readonly hides: boolean;
  private readonly enterRange: number;
  private readonly leaveRange: number;

  constructor(
    private readonly model: Model,
    rules: AnyRules,
    private readonly scene: Scene,
    private readonly errors: RuleErrors,
    private readonly watchdog: Watchdog,
  ) {
    const { radius, hysteresis } = model.spec.interest;
    const scale = model.space.finePerUnit / FINE_PER_TRACK;
    this.leaveRange = (radius + hysteresis) * scale;
    this.enterRange = radius * scale;
    this.sets = new RangeSets(this.enterRange, this.leaveRange);
    this.filters = model.kinds.list.map((kind) => rules.entities?.[kind.name]?.visibleTo);
    this.hides = this.filters.some(Boolean);
  }

  /** Asks the game what it hides from each viewer. That is a pass of its own, since a call may have to be stopped. */
  *screen(viewers: () => Iterable<Watcher>): Steps {
    while (this.hides && !(yield* this.watchdog.run(this.ask(viewers()), 'many')));
  }

  screenNow(viewer: Watcher): void {
    if (this.hides) Array.from(this.screen(() => [viewer]));
  }

  /** Drops the members that are too far or hidden, and adds whatever has come into range. */
  update({ members, hidden }: Watcher, viewer: Body): void {
    const { scene } = this;
    const { now } = scene.positions;
    const isVisible = hidden.size === 0 ? null : (slot: number): boolean => !hidden.has(slot);
    this.sets.update(members, now[2 * viewer.slot], now[2 * viewer.slot + 1], scene.positions, scene.grid(), isVisible);
  }

  /** Whether the viewer that was updated last saw an event's emitter in the tick before, or would have. */
  hadInView(viewer: Body, { id, unseen }: SceneEvent): boolean {
    const { scene, model } = this;
    if (!unseen) return this.sets.left.some((slot) => scene.bodies[slot].id === id);
    const { now } = scene.positions;
    const { track, kind } = unseen;
    if (Math.hypot(track.x - now[2 * viewer.slot], track.y - now[2 * viewer.slot + 1]) > this.enterRange) return false;
    const filter = this.filters[kind.index];
    if (!filter || id === viewer.id) return true;
    const call = new VisibilityCall();
    call.prepare(filter, Object.freeze(viewOf(unseen, scene.tick, model.space)), scene.viewOf(viewer));
    if (!this.rests(call)) this.watchdog.finish(only(call));
    return this.verdictOf(call);
  }

  private *ask(viewers: Iterable<Watcher>): Work {
    const { scene } = this;
    const call = new VisibilityCall();
    for (const { entity, hidden } of viewers) {
      const self = scene.shown(entity.id);
      hidden.clear();
      if (!self) continue;
      const { now } = scene.positions;
      const grid = scene.grid();
      const count = grid.query(now[2 * self.slot], now[2 * self.slot + 1], this.leaveRange);
      for (const slot of grid.hits.slice(0, count)) {
        const body = scene.bodies[slot];
        const filter = this.filters[body.version.kind.index];
        if (!filter || body === self) continue;
        call.prepare(filter, scene.viewOf(body), scene.viewOf(self));
        if (!this.rests(call)) yield call;
        if (!this.verdictOf(call)) hidden.add(slot);
      }
    }
  }

  private rests(call: VisibilityCall): boolean {
    const { suspects } = this.watchdog;
    return suspects.any && suspects.rests(call.name, call.entityId);
  }

  private verdictOf({ visible, failure, name, entityId }: VisibilityCall): boolean {
    if (failure) this.errors.report(failure.error, name, entityId);
    return visible && !failure;
  }
}

export interface Watcher {
  readonly entity: { readonly id: number };
  readonly members: number[];
  /** The slots in range that `visibleTo` has refused. */
  readonly hidden: Set<number>;
}
