import type { Counter } from 'prom-client';
import { type Entities, isUnseen } from '../../../lib/model/entities.ts';
import type { Model } from '../../../lib/model/model.ts';
import type { Point } from '../../../lib/model/units.ts';
import { NO_COPY } from '../../../lib/replication/copies.ts';
import type { EmittedEvent } from '../../../lib/replication/nearby-event.ts';
import type { Table } from '../../../lib/replication/table.ts';
import { LEAPS, Track } from '../../../lib/replication/track.ts';
import { Version } from '../../../lib/replication/version.ts';
import { capacityFor, grown, IndexList } from '../../../lib/runtime/columns.ts';
import type { Territory } from '../../../lib/topology/territory.ts';
import type { Momentum } from '../region/exits.ts';
import type { Region } from '../region/region.ts';
import { Handoffs } from './handoffs.ts';
import { NearbyEvents } from './nearby-events.ts';
import type { Audience, Neighbours } from './outlets.ts';
import { shownValues } from './shown-values.ts';
import { Tracker } from './tracker.ts';

/** How a region's commits stand. */
export interface Commits {
  readonly sequence: number;
  readonly confirmed: number;
  readonly stalled: boolean;
}

export interface PublisherOptions {
  model: Model;
  table: Table;
  audience: Audience;
  handoffs: Counter;
}

/** Writes what the rules did to a region's entities into the table, and sends on those that have left its territory. */
export class Publisher {
  readonly handoffs: Handoffs;
  /** By index: its copy plus one, or 0. */
  private copies = new Int32Array(0);
  /** Those that must be looked at even if they don't change: their track moves, or they are waiting to leave. */
  private readonly active = new IndexList();
  private readonly events = new NearbyEvents();
  private readonly tracker = new Tracker();
  private readonly entities: Entities;
  private readonly table: Table;
  // Scratch: an entity's track, where it is, and where it was.
  private readonly track = Track.scratch();
  private readonly at = { x: 0, y: 0, z: 0 };
  private readonly last = { x: 0, y: 0, z: 0 };

  constructor(
    private readonly region: Region,
    private readonly territory: Territory,
    private readonly neighbours: Neighbours,
    private readonly options: PublisherOptions,
  ) {
    this.entities = region.entities;
    this.table = options.table;
    this.handoffs = new Handoffs(options.model, options.table, neighbours);
  }

  /** It has work in the next tick, even if no rule runs. */
  get busy(): boolean {
    return this.active.size + this.handoffs.size > 0 || this.events.waiting;
  }

  /** Shows a region that has just been loaded, as of the tick before its first. `staged` are the copies that it has already. */
  open(tick: number, staged: Int32Array<ArrayBuffer>): void {
    const { entities, at, territory } = this;
    const { newcomers } = this.region.residents;
    this.copies = staged.length < entities.end ? grown(staged, entities.end) : staged;
    for (let index = 0; index < entities.end; index++) {
      if (this.copies[index] !== 0) this.table.redate(this.copies[index] - 1, tick);
      if (this.copies[index] !== 0 || !entities.isPresent(index) || isUnseen(entities.idOf(index))) continue;
      load(at, entities.settled, index);
      const carry = newcomers.size > 0 ? newcomers.get(index)?.carry : undefined;
      const track =
        carry?.track && carry.tick === tick
          ? new Track(...carry.track, carry.leaps)
          : Track.still(tick, at, carry?.leaps);
      const strays = !territory.keeps(at);
      if (strays || track.moving) this.active.add(index);
      if (carry?.events) this.events.owe(index, carry.events);
      if (!strays || territory.reaches(at, entities.kindOf(index))) this.addCopy(index, track, tick);
    }
    this.region.notePublished();
  }

  publish(tick: number, commits: Commits): void {
    const { region, entities, active, events, neighbours } = this;
    const { emissions } = region.effects;
    this.handoffs.review(tick, commits.confirmed);
    if (this.copies.length < entities.end) this.copies = grown(this.copies, capacityFor(entities.end));
    for (const [index, { carry }] of region.residents.newcomers) if (carry?.events) events.owe(index, carry.events);
    if (emissions.length > 0 || events.waiting) events.gather(emissions, tick, (index) => this.emitterOf(index, tick));

    const gone: number[] = [];
    const mayHandOff = !commits.stalled;
    for (const index of region.changes.touched.items) active.add(index);
    active.retain((index) => {
      if (!entities.isPresent(index)) this.withdraw(index, tick);
      else if (this.publishOne(index, tick, mayHandOff, commits.sequence + 1)) return true;
      if (!entities.isPresent(index)) gone.push(index);
      return false;
    });
    for (const { index, event } of events.take()) {
      neighbours.tell(event, this.copies[index] - 1);
      this.options.audience.tell(event);
    }
    for (const index of gone) this.copies[index] = 0;
    region.notePublished();
  }

  /** Visits all that the region shows, but for what stands still in its interior. `at` is good only during the call. */
  forEachCopy(visit: (copy: number, at: Point) => void): void {
    const { copies, at } = this;
    for (let index = 0; index < copies.length; index++) {
      if (copies[index] !== 0 && !this.restsInside(index)) visit(copies[index] - 1, at);
    }
    for (const { copy, shownAt } of this.handoffs.list()) visit(copy, shownAt);
  }

  /** The copies that `forEachCopy` leaves out. */
  interiorCopies(): number[] {
    const { copies } = this;
    const found: number[] = [];
    for (let index = 0; index < copies.length; index++) {
      if (copies[index] !== 0 && this.restsInside(index)) found.push(copies[index] - 1);
    }
    return found;
  }

  /** For the region's last commit, by index: the entities that its next owner must take up in mid-stride. */
  takeMomenta(tick: number): Map<number, Momentum> {
    const { copies, table } = this;
    const indices = new Set([...this.active.items, ...this.region.residents.avatars.keys()]);
    // A carry also tells the next owner which tick it may start at.
    for (let index = 0; index < copies.length; index++) {
      if (copies[index] !== 0 && table.copies.tickOf(copies[index] - 1) === tick) indices.add(index);
    }
    const momentumOf = (index: number, track = this.trackOf(index, tick)): Momentum =>
      this.takeMomentum(index, track, track?.leaps ?? 0);
    return new Map(Array.from(indices, (index) => [index, momentumOf(index)]));
  }

  /** It leaves the entity's position in `at`. */
  private restsInside(index: number): boolean {
    return (
      this.territory.conceals(load(this.at, this.entities.settled, index), this.entities.kindOf(index)) &&
      !this.active.has(index)
    );
  }

  /** True if the entity must be looked at again next tick. */
  private publishOne(index: number, tick: number, mayHandOff: boolean, commit: number): boolean {
    const { entities } = this;
    const at = load(this.at, entities.states.positions, index);
    const last = load(this.last, entities.settled, index);
    const track = this.trackOf(index, tick);
    const { residents, changes } = this.region;
    const isBound = !residents.stays(index);
    const hasLeapt = isBound || (changes.leapt.size > 0 && changes.leapt.has(index));
    const leaps = track === null ? 0 : (track.leaps + +hasLeapt) % LEAPS;
    const outside = isBound || !this.territory.keeps(at);
    if (track === null && outside) return this.handOff(index, null, leaps, tick, commit);

    const leaving = isBound || (outside && mayHandOff);
    const strideSquared = (at.x - last.x) ** 2 + (at.y - last.y) ** 2 + (at.z - last.z) ** 2;
    const teleported = track === null || hasLeapt || strideSquared > this.options.model.units.longestStride ** 2;
    if (teleported && leaving) {
      // The neighbours of its destination have no stream from here, so its new owner publishes that.
      this.show(index, Track.still(tick, last, track!.leaps), last, tick);
      if (!isBound) this.events.noteTeleport(index, tick);
      return this.handOff(index, null, leaps, tick, commit);
    }
    const next = teleported ? Track.still(tick, at, leaps) : this.tracker.trackFor(index, track, tick, last, at);
    if (track !== null && this.copies[index] === 0) this.neighbours.arrive(entities.idOf(index), last, at);
    entities.settle(index);
    this.show(index, next, at, tick);
    return leaving ? this.handOff(index, next, leaps, tick, commit) : outside || next.moving;
  }

  /** The track that others know an entity by. Null for one that has never been shown. */
  private trackOf(index: number, tick: number): Track | null {
    const copy = this.copies[index] - 1;
    if (copy !== NO_COPY) return this.table.copies.trackOf(copy, this.track);
    const newcomer = this.region.residents.newcomers.get(index);
    if (!newcomer) return null;
    const { carry, state } = newcomer;
    return carry?.track ? new Track(...carry.track, carry.leaps) : Track.still(tick, state, carry?.leaps);
  }

  private show(index: number, track: Track, at: Point, tick: number): void {
    const { table, entities } = this;
    const copy = this.copies[index] - 1;
    if (copy === NO_COPY) return this.neighbours.place(this.addCopy(index, track, tick), at, true);
    const old = table.copies.values[copy];
    const edited = this.region.changes.edited.has(index);
    const values = edited ? shownValues(entities.kindOf(index), entities.states.values[index], old) : old;
    const written = track !== this.track || values !== old;
    if (written) table.write(copy, tick, track, values);
    this.neighbours.place(copy, at, written);
  }

  private addCopy(index: number, track: Track, tick: number): number {
    const { entities } = this;
    const kind = entities.kindOf(index);
    const values = shownValues(kind, entities.states.values[index]);
    const copy = this.table.add(entities.idOf(index), kind, this.region.index, tick, track, values);
    this.copies[index] = copy + 1;
    return copy;
  }

  /** `track` is null if it did not walk there. */
  private handOff(index: number, track: Track | null, leaps: number, tick: number, commit: number): false {
    const { region, entities, territory } = this;
    const state = entities.stateOf(index);
    const avatar = region.residents.avatars.get(index);
    const bound = region.residents.bound.get(index);
    const copy = this.copies[index] - 1;
    const momentum = this.takeMomentum(index, track, leaps);
    if (bound) momentum.members = undefined;
    const target = region.exits.depart(index, bound ?? territory.regionAt(state), momentum, tick);
    if (copy === NO_COPY) return false;

    const shownAt = load({ ...this.at }, entities.settled, index);
    this.handoffs.add({
      state,
      avatar,
      copy,
      shownAt,
      tick,
      commit,
      bound,
      near: !bound && territory.reaches(state, state.kind),
    });
    this.options.handoffs.inc();
    if (avatar) this.options.audience.noteDeparture(avatar, target);
    return false;
  }

  private takeMomentum(index: number, track: Track | null, leaps: number): Momentum {
    const avatar = this.region.residents.avatars.get(index);
    return {
      track: track ? [track.since, track.x, track.y, track.z, track.vx, track.vy, track.vz] : undefined,
      leaps: leaps || undefined,
      members: avatar && [...this.options.audience.sightOf(avatar)],
      events: this.events.takeOwed(index),
    };
  }

  private withdraw(index: number, tick: number): void {
    const copy = this.copies[index] - 1;
    this.events.takeOwed(index);
    if (copy !== NO_COPY) {
      this.neighbours.remove(copy, true);
      this.table.release(copy, true);
    } else if (this.region.residents.newcomers.has(index)) {
      this.neighbours.bury(this.entities.idOf(index));
      this.table.overrule(this.entities.idOf(index), tick, true);
    }
  }

  private emitterOf(index: number, tick: number): Pick<EmittedEvent, 'id' | 'region' | 'unseen'> {
    const [id, region] = [this.entities.idOf(index), this.region.index];
    const newcomer = this.region.residents.newcomers.get(index);
    if (!newcomer?.carry || newcomer.carry.track) return { id, region, unseen: null };
    const { state } = newcomer;
    const values = shownValues(state.kind, state.values);
    return { id, region, unseen: new Version(id, state.kind, tick, Track.still(tick, state), values) };
  }
}

function load(point: Point, positions: Float64Array, index: number): Point {
  point.x = positions[3 * index];
  point.y = positions[3 * index + 1];
  point.z = positions[3 * index + 2];
  return point;
}
