import { bordersOf } from '../../../lib/schema/borders.ts';
import type { Values } from '../../../lib/schema/spec.ts';
import { sameValue } from '../../../lib/schema/values.ts';
import type { Point } from '../../../lib/model/space.ts';
import { Track } from '../../../lib/replication/track.ts';
import { Version } from '../../../lib/replication/version.ts';
import { Area } from '../borders/outgoing.ts';
import type { Environment } from '../environment.ts';
import type { Holding } from '../interest/scene.ts';
import type { Entity } from '../rules/entity.ts';
import { Handoffs } from './handoffs.ts';
import type { Region } from './region.ts';

/** Turns what the rules did to a region's entities into versions, and finds the entities that have left it. */
export class Publisher {
  readonly handoffs: Handoffs;
  /** Entities that changed in this tick, or whose track moves and so may stray from them. */
  private active: Entity[] = [];
  /** The region and its handoff margin. */
  private readonly home: Area;

  constructor(
    private readonly environment: Environment,
    private readonly region: Region,
  ) {
    const { grid, model } = environment;
    this.home = new Area(grid.bounds(region.index), bordersOf(model.spec).margin, model.space.finePerUnit);
    this.handoffs = new Handoffs(environment, region);
  }

  watch(entity: Entity): void {
    if (!entity.active) this.active.push(entity);
    entity.active = true;
  }

  publish(tick: number): void {
    this.handoffs.review(tick);
    const mayHandOff = !this.region.committer.stalled;
    const { active } = this;
    let kept = 0;
    for (const entity of active) {
      if (entity.ended) this.withdraw(entity, tick);
      else if (this.publishOne(entity, tick, mayHandOff)) active[kept++] = entity;
      else entity.active = false;
    }
    active.length = kept;
  }

  /** Everything that this region shows to others. */
  published(): { holding: Holding; at: Point }[] {
    return [...this.region.entities.values(), ...this.handoffs.entities()].flatMap(({ holding, last }) =>
      holding ? [{ holding, at: last }] : [],
    );
  }

  /** True if the entity must be looked at again next tick, even if it does not change. */
  private publishOne(entity: Entity, tick: number, mayHandOff: boolean): boolean {
    const { track, last } = entity;
    entity.unseen = null;
    const outside = !this.home.contains(entity);
    if (track === null && outside) {
      this.handoffs.start(entity, null, tick);
      return false;
    }
    const leaving = outside && mayHandOff;
    const strideSquared = (entity.x - last.x) ** 2 + (entity.y - last.y) ** 2 + (entity.z - last.z) ** 2;
    const teleported = track === null || strideSquared > this.environment.model.space.longestStride ** 2;
    if (teleported && leaving) {
      // The neighbours of its destination have no stream from here, so its new owner publishes that.
      this.show(entity, Track.still(tick, last), tick);
      this.region.events.noteTeleport(entity, tick);
      this.handoffs.start(entity, null, tick);
      return false;
    }
    const next = teleported
      ? Track.still(tick, entity)
      : track.fits(tick, entity)
        ? track
        : track.successor(tick, last, entity);
    if (track !== null && !entity.holding) this.region.borders.arrive(entity.id, last, entity);
    entity.settle();
    // Most entities that move are still on their track, and their versions need not even be read.
    const unchanged = next === track && entity.values === entity.publishedValues;
    if (unchanged) this.region.borders.place(entity.holding!, last);
    else this.show(entity, next, tick);
    if (leaving) this.handoffs.start(entity, next, tick);
    return !leaving && (outside || next.moving);
  }

  private show(entity: Entity, track: Track, tick: number): void {
    const { scene } = this.environment;
    const { id, kind, holding } = entity;
    const old = holding?.version;
    const values = old && entity.values === entity.publishedValues ? old.values : shownValues(entity, old?.values);
    entity.publishedValues = entity.values;
    entity.track = track;
    if (!holding) entity.holding = scene.hold(new Version(id, kind, tick, track, values), this.region.index);
    else if (track !== old!.track || values !== old!.values)
      scene.update(holding, new Version(id, kind, tick, track, values));
    this.region.borders.place(entity.holding!, entity.last);
  }

  private withdraw(entity: Entity, tick: number): void {
    const { scene } = this.environment;
    if (entity.holding) {
      this.region.borders.remove(entity.holding, true);
      scene.release(entity.holding, true);
    } else if (entity.track) {
      this.region.borders.buried.push(entity.id);
      scene.overrule(entity.id, tick, true);
    }
  }
}

/** An entity's public values: `old` itself if they have not changed. */
function shownValues({ kind, values }: Entity, old: Values | undefined): Values {
  const count = kind.shown.names.length;
  let same = 0;
  if (old) while (same < count && sameValue(old[same], values[same])) same++;
  if (old && same === count) return old;
  return count === values.length ? values : values.slice(0, count);
}
