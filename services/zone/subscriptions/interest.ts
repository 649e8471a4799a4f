import { FINE_PER_TRACK } from '../../../lib/model/units.ts';
import type { EmittedEvent } from '../../../lib/replication/nearby-event.ts';
import type { Places } from '../../../lib/replication/places.ts';
import { NO_SLOT, type Table } from '../../../lib/replication/table.ts';
import { Track } from '../../../lib/replication/track.ts';
import { viewOf } from '../../../lib/replication/version.ts';
import type { Views } from '../../../lib/replication/views.ts';
import { radiusOf } from '../../../lib/schema/borders.ts';
import type { AnyRule } from '../../../lib/schema/game.ts';
import { siteIdOf } from '../../../lib/schema/spaces.ts';
import { only, type Steps, type Work } from '../rules/game-call.ts';
import type { Rulebook } from '../rules/rulebook.ts';
import type { Watchdog } from '../rules/watchdog.ts';
import type { RuleErrors } from '../telemetry/rule-errors.ts';
import { Rings, Ring } from './rings.ts';
import type { Viewer } from './viewer.ts';
import { VisibilityCall } from './visibility-call.ts';

/** Keeps interest sets, which are lists of the table's slots. */
export class Interest {
  readonly sets: Rings;
  private readonly farSets: Rings | null;
  /** By kind: how far it is seen from, in track units. */
  private readonly ranges: readonly number[];
  /** By kind. */
  private readonly filters: (AnyRule | undefined)[];
  private readonly hides: boolean;
  private readonly enterRange: number;
  private readonly hysteresis: number;

  constructor(
    { model, kinds }: Rulebook,
    private readonly table: Table,
    private readonly views: Views,
    private readonly errors: RuleErrors,
    private readonly watchdog: Watchdog,
  ) {
    const { spec, units } = model;
    const scale = units.finePerUnit / FINE_PER_TRACK;
    this.hysteresis = spec.interest.hysteresis * scale;
    this.enterRange = spec.interest.radius * scale;
    this.ranges = model.kinds.list.map(({ name }) => radiusOf(spec, name) * scale);
    const ringsFor = (places: Places, isFar: boolean): Rings => {
      const ranges = Float64Array.from(this.ranges, (range) => (range > this.enterRange === isFar ? range : NaN));
      const rangeOf = spec.interest.kinds ? (slot: number): number => ranges[table.kindIndexOf(slot)] : null;
      return new Rings(places, places.radius, places.radius + this.hysteresis, rangeOf);
    };
    this.sets = ringsFor(table.places, false);
    this.farSets = table.farPlaces && ringsFor(table.farPlaces, true);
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
    if (this.farSets) this.updateFar(this.farSets, viewer, self);
  }

  /** Sorting by this goes through the world in strips, each as high as the interest radius. */
  placeOnTour(slot: number): number {
    const { places, tiles, copies } = this.table;
    if (slot === NO_SLOT) return 0;
    const tile = copies.tiles[this.table.shownCopyOf(slot)];
    const [x, y] = [places.now[2 * slot] - tiles.xs[tile], places.now[2 * slot + 1] - tiles.ys[tile]];
    return tile * 2 ** 34 + Math.floor(y / this.enterRange) * 2 ** 17 + x / this.enterRange || 0;
  }

  /** Whether the viewer that was updated last saw an event's emitter in the tick before, or would have. */
  hadInView(viewer: Viewer, { id, region, unseen }: EmittedEvent): boolean {
    const { table } = this;
    const { self } = viewer;
    if (siteIdOf(region) !== viewer.site) return false;
    if (!unseen) return this.sets.left.some((slot) => table.idOf(slot) === id);
    const { track, kind } = unseen;
    const own = table.copies.trackOf(table.shownCopyOf(self), Track.scratch());
    if (Math.hypot(track.x - own.xAt(table.tick), track.y - own.yAt(table.tick)) > this.ranges[kind.index])
      return false;
    const filter = this.filters[kind.index];
    if (!filter || id === table.idOf(self)) return true;
    const call = new VisibilityCall();
    const { units } = viewer.host.region.effects;
    call.prepare(filter, Object.freeze(viewOf(unseen, table.tick, units)), this.views.of(self, units));
    if (!this.rests(call)) this.watchdog.finish(only(call));
    return this.verdictOf(call);
  }

  /** Adds its edits to those of `sets`, and keeps the new members last. */
  private updateFar(farSets: Rings, viewer: Watcher, self: number): void {
    const { table, sets } = this;
    const { members } = viewer;
    if (!viewer.far) (viewer.far = new Ring()).members.push(...members.filter((slot) => table.isFarSeen(slot)));
    farSets.update(
      viewer.far,
      table.places.now[2 * self],
      table.places.now[2 * self + 1],
      this.hides ? viewer.hidden : null,
    );
    for (let i = 0; i < farSets.left.length; i++) {
      members.splice(members.indexOf(farSets.left[i]), 1);
      sets.left.push(farSets.left[i]);
    }
    for (let i = 0; i < farSets.entered.length; i++) {
      members.push(farSets.entered[i]);
      sets.entered.push(farSets.entered[i]);
    }
  }

  private *ask(viewers: Iterable<Watcher>): Work {
    const { table, views } = this;
    const call = new VisibilityCall();
    for (const viewer of viewers) {
      const self = table.find(viewer.avatar.id);
      const hidden = (viewer.hidden ??= new Set());
      hidden.clear();
      if (self === NO_SLOT) continue;
      const { units } = viewer.host.region.effects;
      for (const places of table.allPlaces) {
        const count = places.query(places.now[2 * self], places.now[2 * self + 1], places.radius + this.hysteresis);
        for (const slot of places.hits.slice(0, count)) {
          const filter = this.filters[table.kindOf(slot).index];
          if (!filter || slot === self) continue;
          call.prepare(filter, views.of(slot, units), views.of(self, units));
          if (!this.rests(call)) yield call;
          if (!this.verdictOf(call)) hidden.add(slot);
        }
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

type Watcher = Ring & Pick<Viewer, 'avatar' | 'host' | 'hidden' | 'far'>;
