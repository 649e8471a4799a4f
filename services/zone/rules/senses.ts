import type { KindModel, Model } from '../../../lib/model/model.ts';
import { FINE_PER_TRACK, TRACK_PER_STEP, type Units } from '../../../lib/model/units.ts';
import type { AnyEntity } from '../../../lib/model/state.ts';
import { NO_SLOT, type Table } from '../../../lib/replication/table.ts';
import { NO_TILE } from '../../../lib/replication/tiles.ts';
import { viewOf } from '../../../lib/replication/version.ts';
import type { Views } from '../../../lib/replication/views.ts';
import type { Logger } from '../../../lib/runtime/logger.ts';
import type { LookBack } from '../../../lib/schema/rules.ts';
import { clamp, refuse } from '../../../lib/schema/values.ts';
import type { Scope, Senses } from './scope.ts';

/**
 * What a rule can see in the table. It is bounded by the interest radius around the place where the entity began the
 * tick, because that is all that every zone is sure to know.
 */
export class TableSenses implements Senses {
  private readonly sight: number;
  private warned = false;
  /** The running call's tile: its origin, and the units of its space. */
  private left = 0;
  private top = 0;
  private units!: Units;

  constructor(
    private readonly model: Model,
    private readonly table: Table,
    private readonly views: Views,
    private readonly logger: Logger,
  ) {
    this.sight = (model.spec.interest.radius * model.units.finePerUnit) / FINE_PER_TRACK;
  }

  withinReach(tick: number): number {
    return clamp(tick, this.table.tick + 1 - this.table.historyTicks, this.table.tick);
  }

  get(scope: Scope, index: number, id: number | null, options?: LookBack): AnyEntity | undefined {
    const slot = typeof id === 'number' && this.enter(scope, index) ? this.table.find(id) : NO_SLOT;
    return slot === NO_SLOT ? undefined : this.see(scope.entities.settled, 3 * index, slot, this.tickOf(options));
  }

  nearby(scope: Scope, index: number, radius: number, kindName?: string, options?: LookBack): AnyEntity[] {
    if (typeof radius !== 'number' || !(radius >= 0)) refuse('the radius of ctx.nearby', 'a number, 0 or more', radius);
    const { table } = this;
    const { entities } = scope;
    const { units, kinds, spec } = this.model;
    if (radius > spec.interest.radius) this.warnOnce(entities.kindOf(index), radius);
    const kind = kindName === undefined ? undefined : kinds.get(kindName);
    const tick = this.tickOf(options);
    if (!this.enter(scope, index)) return [];
    const { settled, states } = entities;
    const [at, id] = [3 * index, entities.idOf(index)];
    const [x, y] = [units.x.fromFine(states.positions[at]), units.y.fromFine(states.positions[at + 1])];

    // Where they are now says little of where they were, so a look back considers everyone in sight.
    const around = tick === table.tick ? states.positions : settled;
    const range = tick === table.tick ? (radius * units.finePerUnit) / FINE_PER_TRACK + 2 * TRACK_PER_STEP : Infinity;
    const [trackX, trackY] = [this.left + around[at] / FINE_PER_TRACK, this.top + around[at + 1] / FINE_PER_TRACK];

    const found: { view: AnyEntity; distance: number }[] = [];
    for (const places of table.allPlaces) {
      const count = places.query(trackX, trackY, Math.min(range, 1.25 * this.sight));
      for (let i = 0; i < count; i++) {
        const slot = places.hits[i];
        if (table.idOf(slot) === id || (kind && table.kindOf(slot) !== kind)) continue;
        const view = this.see(settled, at, slot, tick);
        if (!view) continue;
        const distance = ((view.x as number) - x) ** 2 + ((view.y as number) - y) ** 2;
        if (distance <= radius * radius) found.push({ view, distance });
      }
    }
    return found
      .sort((a, b) => a.distance - b.distance || (a.view.id as number) - (b.view.id as number))
      .map(({ view }) => view);
  }

  /** False if the table has nothing of the call's space. */
  private enter(scope: Scope, index: number): boolean {
    const { tiles } = this.table;
    const tile = tiles.find(scope.region);
    if (tile === NO_TILE) return false;
    this.left = tiles.xs[tile];
    this.top = tiles.ys[tile];
    this.units = scope.unitsOf(index);
    return true;
  }

  private warnOnce(kind: KindModel, radius: number): void {
    if (this.warned) return;
    this.warned = true;
    const limit = this.model.spec.interest.radius;
    const problem = `a ${kind.name} called ctx.nearby(${radius}), which sees no further than interest.radius`;
    this.logger.warn({ radius, limit }, `${problem}, ${limit}`);
  }

  private tickOf(options: LookBack | undefined): number {
    const tick = options?.atTick ?? Infinity;
    if (typeof tick !== 'number' || Number.isNaN(tick)) refuse('atTick', 'a number', tick);
    return this.withinReach(tick);
  }

  private see(settled: Float64Array, at: number, slot: number, tick: number): AnyEntity | undefined {
    const { table } = this;
    const { now } = table.places;
    if (!this.inSight(settled, at, now[2 * slot] - this.left, now[2 * slot + 1] - this.top)) return undefined;
    if (tick === table.tick) return this.views.of(slot, this.units);
    const version = table.versionAt(slot, tick);
    if (!version || !this.inSight(settled, at, version.track.xAt(tick), version.track.yAt(tick))) return undefined;
    return Object.freeze(viewOf(version, tick, this.units));
  }

  private inSight(settled: Float64Array, at: number, x: number, y: number): boolean {
    const dx = x - settled[at] / FINE_PER_TRACK;
    const dy = y - settled[at + 1] / FINE_PER_TRACK;
    return dx * dx + dy * dy <= this.sight * this.sight;
  }
}
