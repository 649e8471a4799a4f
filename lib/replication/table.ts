import type { KindModel, Model } from '../model/model.ts';
import { FINE_PER_TRACK } from '../model/units.ts';
import { capacityFor, grown, IndexList } from '../runtime/columns.ts';
import { IdIndex, NO_INDEX } from '../runtime/id-index.ts';
import { radiusOf } from '../schema/borders.ts';
import { siteIdOf } from '../schema/spaces.ts';
import type { Values } from '../schema/spec.ts';
import { Copies, COPY_NUMBERS, NO_COPY } from './copies.ts';
import { Past } from './past.ts';
import { Places } from './places.ts';
import { Tiles } from './tiles.ts';
import { Track } from './track.ts';
import { stoppedAt, Version } from './version.ts';

/** How far back a rule can look, and so how far back a client can claim to have been looking. */
const HISTORY_MS = 500;
/** Longer than an old owner goes on showing an entity once it has seen the new owner's version. */
const DOUBT_TICKS = 5;

export const NO_SLOT = NO_INDEX;

/**
 * Every published entity that this process knows, owned or ghost, as of one tick. Each has a slot, and a copy for each
 * source that speaks of it: one as a rule, and several during a handoff. The newest is shown, from the next `advance`.
 */
export class Table {
  tick = 0;
  readonly historyTicks: number;
  /** Of the kinds that are seen from the interest radius or less, and of the others if there are any. They share `now`. */
  readonly places: Places;
  readonly farPlaces: Places | null;
  readonly allPlaces: readonly Places[];
  readonly tiles: Tiles;
  /** The slots that have gone to another space since `recycle`. */
  readonly crossed = new Set<number>();
  readonly copies = new Copies();
  /** The slots that have been written, shown or hidden since `recycle`. */
  readonly changed = new IndexList();

  private readonly index = new IdIndex();
  private readonly past = new Past();
  /** By kind. */
  private readonly placesOf: readonly Places[];
  // By slot.
  private kinds = new Uint16Array(0);
  private firstCopies = new Int32Array(0);
  private shownCopies = new Int32Array(0);
  /** The latest tick that any source has spoken of. A copy that is older no longer counts. */
  private newestTicks = new Float64Array(0);
  private latestPast = new Float64Array(0);
  private despawned = new Uint8Array(0);
  private sites = new Float64Array(0);

  private readonly unsettled = new IndexList();
  /** Those that have copies, none of which counts. */
  private readonly overruled = new Set<number>();
  private readonly releasedCopies: number[] = [];
  /** What was said up to this tick may have been rolled back. */
  private doubtedTick: number | null = null;
  private readonly scratch = Track.scratch();

  constructor(private readonly model: Model) {
    const { spec, units, kinds } = model;
    const scale = units.finePerUnit / FINE_PER_TRACK;
    const { radius } = spec.interest;
    const radii = kinds.list.map(({ name }) => radiusOf(spec, name));
    const extent = Math.max(units.x.max, units.y.max) * scale;
    const side = spec.spaces ? Infinity : extent;
    this.historyTicks = model.ticksIn(HISTORY_MS);
    this.tiles = new Tiles(radius * scale, extent);
    this.places = new Places(radius * scale, side, side);
    this.farPlaces = Math.max(...radii) > radius ? new Places(Math.max(...radii) * scale, side, side) : null;
    this.allPlaces = this.farPlaces ? [this.places, this.farPlaces] : [this.places];
    this.placesOf = radii.map((each) => (each > radius ? this.farPlaces! : this.places));
  }

  get size(): number {
    return this.index.size;
  }

  /** The slot of an entity that is shown, or that has gone since `recycle`. */
  slotOf(id: number): number {
    return this.index.find(id);
  }

  /** The slot of an entity that is shown. */
  find(id: number): number {
    const slot = this.index.find(id);
    return slot !== NO_SLOT && this.isShown(slot) ? slot : NO_SLOT;
  }

  isShown(slot: number): boolean {
    return this.shownCopies[slot] !== NO_COPY;
  }

  shownCopyOf(slot: number): number {
    return this.shownCopies[slot];
  }

  idOf(slot: number): number {
    return this.index.ids[slot];
  }

  kindOf(slot: number): KindModel {
    return this.model.kinds.list[this.kinds[slot]];
  }

  kindIndexOf(slot: number): number {
    return this.kinds[slot];
  }

  isFarSeen(slot: number): boolean {
    return this.placesOf[this.kinds[slot]] === this.farPlaces;
  }

  /** The `siteIdOf` the region that shows it, or last did. */
  siteOf(slot: number): number {
    return this.sites[slot];
  }

  hasDespawned(slot: number): boolean {
    return this.despawned[slot] === 1;
  }

  /** Whether some other source has spoken of a later tick. */
  isOutdated(copy: number): boolean {
    return this.newestTicks[this.copies.slots[copy]] > this.copies.tickOf(copy);
  }

  versionOf(copy: number): Version {
    const { copies } = this;
    const slot = copies.slots[copy];
    const track = copies.trackOf(copy, Track.scratch());
    return new Version(this.idOf(slot), this.kindOf(slot), copies.tickOf(copy), track, copies.values[copy]);
  }

  /** The version to draw at a tick, which may lie between two. A track describes the tick before its origin too, unless it starts with a leap. Nothing is kept from another space. */
  versionAt(slot: number, tick: number): Version | undefined {
    const copy = this.shownCopies[slot];
    const at = (whole: number): Version | undefined =>
      this.copies.tickOf(copy) <= whole
        ? this.versionOf(copy)
        : this.past.find(this.latestPast[slot], whole, this.idOf(slot), this.kindOf(slot));
    const version = at(Math.ceil(tick));
    if (!version || version.track.since <= tick || version.track.moving) return version;
    const before = at(Math.floor(tick));
    return before && before.track.leaps !== version.track.leaps ? stoppedAt(before, Math.floor(tick)) : version;
  }

  /** Returns the new copy, which its source must `release`. */
  add(id: number, kind: KindModel, region: number, tick: number, track: Track, values: Values): number {
    const { copies } = this;
    let slot = this.index.find(id);
    if (slot === NO_SLOT) slot = this.addSlot(id, region);
    else if (this.placesOf[this.kinds[slot]] !== this.placesOf[kind.index]) this.placesOf[this.kinds[slot]].clear(slot);
    const copy = copies.allocate();
    this.kinds[slot] = kind.index;
    copies.slots[copy] = slot;
    copies.regions[copy] = region;
    copies.tiles[copy] = this.tiles.hold(region);
    copies.next[copy] = this.firstCopies[slot];
    this.firstCopies[slot] = copy;
    copies.write(copy, tick, track, values, true);
    this.unsettled.add(slot);
    return copy;
  }

  write(copy: number, tick: number, track: Track, values: Values, live = true): void {
    const slot = this.copies.slots[copy];
    if (this.shownCopies[slot] === copy) this.keepPast(slot, tick);
    this.copies.write(copy, tick, track, values, live);
    this.unsettled.add(slot);
  }

  /** Gives a copy a later tick, and leaves the rest of it. No subscription may hold it. */
  redate(copy: number, tick: number): void {
    const slot = this.copies.slots[copy];
    this.copies.numbers[COPY_NUMBERS * copy] = tick;
    const isAlone =
      this.shownCopies[slot] === copy && this.firstCopies[slot] === copy && this.copies.next[copy] === NO_COPY;
    if (isAlone) this.newestTicks[slot] = tick;
    else this.unsettled.add(slot);
  }

  /** Makes a copy stand still from a tick on, because its source has gone quiet. */
  stop(copy: number, tick: number): void {
    const { copies } = this;
    const track = copies.trackOf(copy, this.scratch);
    if (!track.moving) copies.live[copy] = 0;
    else
      this.write(
        copy,
        copies.tickOf(copy),
        Track.still(tick, track.fineAt(tick), track.leaps),
        copies.values[copy],
        false,
      );
  }

  /** Undoes `stop`. `version` is the copy as its source last gave it. */
  resume(copy: number, { tick, track, values }: Version): void {
    if (track.moving) this.write(copy, tick, track, values);
    else this.copies.live[copy] = 1;
  }

  /** The copy can be read until `recycle`. */
  release(copy: number, despawned: boolean): void {
    const { next, slots } = this.copies;
    const slot = slots[copy];
    let before = this.firstCopies[slot];
    if (before === copy) this.firstCopies[slot] = next[copy];
    else {
      while (next[before] !== copy) before = next[before];
      next[before] = next[copy];
    }
    if (despawned) this.despawned[slot] = 1;
    this.releasedCopies.push(copy);
    this.unsettled.add(slot);
  }

  /** Overrules the older copies of an entity that ended, or went out of reach, in the tick of its arrival. */
  overrule(id: number, tick: number, despawned: boolean): void {
    const slot = this.index.find(id);
    if (slot === NO_SLOT) return;
    this.newestTicks[slot] = Math.max(this.newestTicks[slot], tick);
    if (despawned) this.despawned[slot] = 1;
    this.unsettled.add(slot);
  }

  /**
   * Notes that a source has been replaced. What it said may have been rolled back, and must not for ever overrule
   * the true owner's version, which is older if the entity has not changed since.
   */
  doubt(tick: number): void {
    this.doubtedTick = Math.max(tick, this.doubtedTick ?? tick);
  }

  advance(tick: number): void {
    if (this.doubtedTick !== null && tick >= this.doubtedTick + DOUBT_TICKS) this.forgetRulings(this.doubtedTick);
    if (tick === this.tick && this.unsettled.size === 0) return;
    this.tick = tick;
    for (const slot of this.unsettled.items) this.settle(slot);
    this.unsettled.clear();
    this.places.advance(tick);
    this.farPlaces?.advance(tick);
    this.past.forget(tick - this.historyTicks);
  }

  /** Frees what has gone. It must follow an `advance`, and every subscription must have been brought up to that. */
  recycle(): void {
    for (const slot of this.changed.items) {
      if (this.firstCopies[slot] !== NO_COPY) continue;
      this.index.remove(slot);
      this.index.release(slot);
    }
    for (const copy of this.releasedCopies) {
      this.tiles.release(this.copies.tiles[copy]);
      this.copies.release(copy);
    }
    this.releasedCopies.length = 0;
    this.changed.clear();
    this.places.disturbances.clear();
    this.farPlaces?.disturbances.clear();
    if (this.crossed.size > 0) this.crossed.clear();
  }

  /** Makes room at one go for this many more entities, and for the ghosts that come with them. */
  expect(count: number): void {
    if (this.size + count > this.index.capacity) this.reserve(capacityFor(this.size + count));
  }

  private reserve(count: number): void {
    this.copies.reserve(count);
    this.index.reserve(count);
    const { capacity } = this.index;
    if (capacity === this.kinds.length) return;
    this.kinds = grown(this.kinds, capacity);
    this.firstCopies = grown(this.firstCopies, capacity);
    this.shownCopies = grown(this.shownCopies, capacity);
    this.newestTicks = grown(this.newestTicks, capacity);
    this.latestPast = grown(this.latestPast, capacity);
    this.despawned = grown(this.despawned, capacity);
    this.sites = grown(this.sites, capacity);
    this.places.reserve(capacity);
    this.farPlaces?.reserve(capacity, this.places.now);
  }

  private addSlot(id: number, region: number): number {
    const slot = this.index.add(id);
    if (slot >= this.kinds.length) this.reserve(slot + 1);
    this.firstCopies[slot] = this.shownCopies[slot] = NO_COPY;
    this.newestTicks[slot] = this.latestPast[slot] = this.despawned[slot] = 0;
    this.sites[slot] = siteIdOf(region);
    return slot;
  }

  private keepPast(slot: number, tick: number): void {
    const copy = this.shownCopies[slot];
    if (copy === NO_COPY || tick <= this.copies.tickOf(copy)) return;
    this.latestPast[slot] = this.past.keep(this.copies, copy, tick, this.latestPast[slot]);
  }

  private forgetRulings(upToTick: number): void {
    this.doubtedTick = null;
    for (const slot of this.overruled) {
      if (this.newestTicks[slot] > upToTick) continue;
      this.newestTicks[slot] = 0;
      this.unsettled.add(slot);
    }
  }

  /** Of equally new copies, one that is live wins, and then the one that came last. */
  private settle(slot: number): void {
    const { copies } = this;
    let best = NO_COPY;
    let newest = this.newestTicks[slot];
    for (let copy = this.firstCopies[slot]; copy !== NO_COPY; copy = copies.next[copy]) {
      const tick = copies.tickOf(copy);
      if (tick < newest || (tick === newest && best !== NO_COPY && copies.live[best] >= copies.live[copy])) continue;
      best = copy;
      newest = tick;
    }
    this.newestTicks[slot] = newest;
    this.changed.add(slot);
    if (best === NO_COPY && this.firstCopies[slot] !== NO_COPY) this.overruled.add(slot);
    else if (this.overruled.size > 0) this.overruled.delete(slot);

    if (best === NO_COPY) this.placesOf[this.kinds[slot]].clear(slot);
    else {
      this.keepPast(slot, newest);
      this.despawned[slot] = 0;
      this.place(slot, best);
    }
    this.shownCopies[slot] = best;
  }

  private place(slot: number, copy: number): void {
    const { sites, xs, ys } = this.tiles;
    const tile = this.copies.tiles[copy];
    if (sites[tile] !== this.sites[slot]) {
      this.sites[slot] = sites[tile];
      this.latestPast[slot] = 0;
      this.crossed.add(slot);
    }
    this.placesOf[this.kinds[slot]].set(slot, this.copies.trackOf(copy, this.scratch), this.tick, xs[tile], ys[tile]);
  }
}
