import type { Model } from '../../../lib/model/model.ts';
import { FINE_PER_TRACK } from '../../../lib/model/space.ts';
import type { EmittedEvent } from '../../../lib/replication/nearby-event.ts';
import { NO_SLOT, type Table } from '../../../lib/replication/table.ts';
import { viewOf } from '../../../lib/replication/version.ts';
import type { Views } from '../../../lib/replication/views.ts';
import type { AnyRule } from '../../../lib/schema/game.ts';
import { only, type Steps, type Work } from '../rules/game-call.ts';
import type { Rulebook } from '../rules/rulebook.ts';
import type { Watchdog } from '../rules/watchdog.ts';
import type { RuleErrors } from '../telemetry/rule-errors.ts';
import { Rings, type Ring } from './rings.ts';
import type { Viewer } from './viewer.ts';
import { VisibilityCall } from './visibility-call.ts';

/** Keeps interest sets, which are lists of the table's slots. */
export class Interest {
  readonly sets: Rings;
  /** By kind. */
  private readonly filters: (AnyRule | undefined)[];
  private readonly hides: boolean;
  private readonly enterRange: number;
  private readonly leaveRange: number;

  private readonly model: Model;

  constructor(
    { model, kinds }: Rulebook,
    private readonly table: Table,
    private readonly views: Views,
    private readonly errors: RuleErrors,
    private readonly watchdog: Watchdog,
  ) {
    this.model = model;
    const { radius, hysteresis } = model.spec.interest;
    const scale = model.space.finePerUnit / FINE_PER_TRACK;
    this.leaveRange = (radius + hysteresis) * scale;
    this.enterRange = radius * scale;
    this.sets = new Rings(table.places, this.enterRange, this.leaveRange);
    this.filters = kinds.map(({ visibleTo }) => visibleTo);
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
  update(viewer: Watcher, self: number): void {
    const { now } = this.table.places;
    this.sets.update(viewer, now[2 * self], now[2 * self + 1], this.hides ? viewer.hidden : null);
  }

  /** Sorting by this goes through the world in strips, each as high as the interest radius. */
  placeOnTour(slot: number): number {
    const { now } = this.table.places;
    return Math.floor(now[2 * slot + 1] / this.enterRange) * 2 ** 20 + now[2 * slot] / this.enterRange || 0;
  }

  /** Whether the viewer that was updated last saw an event's emitter in the tick before, or would have. */
  hadInView(self: number, { id, unseen }: EmittedEvent): boolean {
    const { table, model } = this;
    if (!unseen) return this.sets.left.some((slot) => table.idOf(slot) === id);
    const { now } = table.places;
    const { track, kind } = unseen;
    if (Math.hypot(track.x - now[2 * self], track.y - now[2 * self + 1]) > this.enterRange) return false;
    const filter = this.filters[kind.index];
    if (!filter || id === table.idOf(self)) return true;
    const call = new VisibilityCall();
    call.prepare(filter, Object.freeze(viewOf(unseen, table.tick, model.space)), this.views.of(self));
    if (!this.rests(call)) this.watchdog.finish(only(call));
    return this.verdictOf(call);
  }

  private *ask(viewers: Iterable<Watcher>): Work {
    const { table, views } = this;
    const { places } = table;
    const call = new VisibilityCall();
    for (const viewer of viewers) {
      const self = table.find(viewer.avatar.id);
      const hidden = (viewer.hidden ??= new Set());
      hidden.clear();
      if (self === NO_SLOT) continue;
      const count = places.query(places.now[2 * self], places.now[2 * self + 1], this.leaveRange);
      for (const slot of places.hits.slice(0, count)) {
        const filter = this.filters[table.kindOf(slot).index];
        if (!filter || slot === self) continue;
        call.prepare(filter, views.of(slot), views.of(self));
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

type Watcher = Ring & Pick<Viewer, 'avatar' | 'hidden'>;
