import type { Model } from '../../../lib/model/model.ts';
import { FINE_PER_TRACK } from '../../../lib/model/space.ts';
import type { AnyEntity } from '../../../lib/model/state.ts';
import { viewOf, type Version } from '../../../lib/replication/version.ts';
import { CellGrid } from './cell-grid.ts';
import { Positions } from './positions.ts';

/** How far back a rule can look, and so how far back a client can claim to have been looking. */
const HISTORY_MS = 500;
export const NO_SLOT = -1;
/** Longer than an old owner goes on showing an entity once it has seen the new owner's version. */
const DOUBT_TICKS = 5;

/** One source's word on an entity: its owner's in this process, a border stream's, or its last owner's. */
export class Holding {
  /** False when its source has gone quiet, and `version` is a stopped copy. */
  live = true;
  /** For an entity that this process publishes: a bit for each neighbour within whose reach it is. */
  reaches = 0;

  constructor(
    readonly body: Body,
    public version: Version,
    readonly region: number,
  ) {}
}

/** An entity as the whole process sees it, whoever owns it. During a handoff, several sources hold one body. */
export class Body {
  readonly holdings: Holding[] = [];
  /** Its index in the scene's arrays, while it is shown. */
  slot = NO_SLOT;
  /** The region that published `version`. */
  region = 0;
  /** The latest tick that any source has spoken of. A holding that is older no longer counts. */
  newestTick = 0;
  despawned = false;
  unsettled = false;
  past: Version[] | null = null;
  view: AnyEntity | null = null;
  viewTick = 0;

  constructor(
    readonly id: number,
    public version: Version,
  ) {}

  /** The version to draw at a tick, which may lie between two. A track describes the tick before its origin too. */
  versionAt(tick: number): Version | undefined {
    const whole = Math.ceil(tick);
    return this.version.tick <= whole ? this.version : this.past?.findLast((version) => version.tick <= whole);
  }
}

/** Every published entity that this process knows, owned or ghost, as of one tick. Changes show at `advance`. */
export class Scene {
  tick = 0;
  readonly historyTicks: number;
  readonly positions = new Positions();
  /** By slot. A body that has gone stays here until `recycle`, so that its viewers can say who left. */
  readonly bodies: Body[] = [];
  /** The bodies that have had a new version since `recycle`. */
  readonly changed: Body[] = [];
  private readonly cells: CellGrid;
  private readonly radius: number;
  private readonly byId = new Map<number, Body>();
  private readonly unsettled: Body[] = [];
  private readonly retiredSlots: number[] = [];
  private readonly freeSlots: number[] = [];
  private sorted = false;
  /** What was said up to this tick may have been rolled back. */
  private doubtedTick: number | null = null;

  constructor(private readonly model: Model) {
    const { interest, world } = model.spec;
    const scale = model.space.finePerUnit / FINE_PER_TRACK;
    this.historyTicks = model.ticksIn(HISTORY_MS);
    this.radius = interest.radius * scale;
    this.cells = new CellGrid(this.radius, world.width * scale, world.height * scale);
  }

  shown(id: number): Body | undefined {
    const body = this.byId.get(id);
    return body?.slot === NO_SLOT ? undefined : body;
  }

  hold(version: Version, region: number): Holding {
    let body = this.byId.get(version.id);
    if (!body) this.byId.set(version.id, (body = new Body(version.id, version)));
    const holding = new Holding(body, version, region);
    body.holdings.push(holding);
    this.unsettle(body);
    return holding;
  }

  update(holding: Holding, version: Version, live = true): void {
    holding.version = version;
    holding.live = live;
    this.unsettle(holding.body);
  }

  release(holding: Holding, despawned: boolean): void {
    const { body } = holding;
    body.holdings.splice(body.holdings.indexOf(holding), 1);
    body.despawned ||= despawned;
    this.unsettle(body);
  }

  /** Overrules the older holdings of an entity that ended, or went out of reach, in the tick of its arrival. */
  overrule(id: number, tick: number, despawned: boolean): void {
    const body = this.byId.get(id);
    if (!body) return;
    body.newestTick = Math.max(body.newestTick, tick);
    body.despawned ||= despawned;
    this.unsettle(body);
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
    if (tick === this.tick && this.unsettled.length === 0) return;
    this.tick = tick;
    for (const body of this.unsettled) this.settle(body);
    this.unsettled.length = 0;
    this.positions.advance(tick, this.bodies.length);
    this.sorted = false;
  }

  /** Frees the slots of bodies that have gone. Every viewer must have been updated or closed since they went. */
  recycle(): void {
    for (const slot of this.retiredSlots) this.freeSlots.push(slot);
    this.retiredSlots.length = 0;
    this.changed.length = 0;
  }

  /** The grid at this tick. Sorting waits for its first use, since a tick that is being caught up may have none. */
  grid(): CellGrid {
    if (!this.sorted) this.cells.sort(this.positions, this.bodies.length);
    this.sorted = true;
    return this.cells;
  }

  /** In track units. A range beyond the interest radius is cut to a little more than that. */
  bodiesNear(x: number, y: number, range: number): Body[] {
    const grid = this.grid();
    const count = grid.query(x, y, Math.min(range, this.radius * 1.25));
    return Array.from(grid.hits.subarray(0, count), (slot) => this.bodies[slot]);
  }

  /** A number that is close for slots that are close: bands of one interest radius, each from left to right. */
  placeOnTour(slot: number): number {
    const { now } = this.positions;
    return Math.floor(now[2 * slot + 1] / this.radius) * 2 ** 20 + now[2 * slot] / this.radius;
  }

  viewOf(body: Body): AnyEntity {
    if (body.view === null || (body.viewTick !== this.tick && body.version.track.moving)) {
      body.view = Object.freeze(viewOf(body.version, this.tick, this.model.space));
      body.viewTick = this.tick;
    }
    return body.view;
  }

  private forgetRulings(upToTick: number): void {
    this.doubtedTick = null;
    for (const body of this.byId.values()) {
      if (body.slot !== NO_SLOT || body.newestTick > upToTick) continue;
      body.newestTick = 0;
      this.unsettle(body);
    }
  }

  private unsettle(body: Body): void {
    if (!body.unsettled) this.unsettled.push(body);
    body.unsettled = true;
  }

  private settle(body: Body): void {
    body.unsettled = false;
    let best: Holding | null = null;
    for (const holding of body.holdings) {
      const { tick } = holding.version;
      if (tick < body.newestTick || (best !== null && tick === body.newestTick && !holding.live)) continue;
      best = holding;
      body.newestTick = tick;
    }
    if (best) return this.show(body, best);
    if (body.holdings.length === 0) this.byId.delete(body.id);
    if (body.slot === NO_SLOT) return;
    this.positions.clear(body.slot);
    this.retiredSlots.push(body.slot);
    body.slot = NO_SLOT;
  }

  private show(body: Body, { version, region }: Holding): void {
    if (body.slot === NO_SLOT) {
      body.slot = this.freeSlots.pop() ?? this.bodies.length;
      this.bodies[body.slot] = body;
    }
    if (version.tick > body.version.tick) {
      const past = (body.past ??= []);
      past.push(body.version);
      while (past.length > 1 && past[1].tick <= this.tick - this.historyTicks) past.shift();
    }
    this.changed.push(body);
    body.version = version;
    body.region = region;
    body.view = null;
    body.despawned = false;
    this.positions.set(body.slot, version.track);
  }
}
