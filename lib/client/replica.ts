import type { Model } from '../model/model.ts';
import type { AnyEntity } from '../model/state.ts';
import { type Units, unitsOf } from '../model/units.ts';
import type { SpaceChange } from '../protocol/protocol.ts';
import { applyEdits, findById, type Version, type VersionList } from '../replication/version.ts';
import type { SpaceName } from '../schema/spaces.ts';
import { isIncomplete } from '../schema/values.ts';
import type { Emitter } from './emitter.ts';
import { assignFields, dropFields, type FieldChanges } from './fields.ts';
import type { Applied } from './history.ts';
import { liveEntity, type LiveEntity, placeOfEntity } from './live-entity.ts';

export type LeaveReason = 'out-of-view' | 'despawned';

export interface ReplicaEvents {
  enter(entity: AnyEntity): void;
  change(entity: AnyEntity, ...changes: FieldChanges): void;
  leave(entity: AnyEntity, reason: LeaveReason): void;
  space(space: SpaceName): void;
}

/** After a reconnect in a crowd, entities stay this long while partial snapshots bring them in again. */
const REFILL_MS = 2000;

/** A map that changes faster than the link can carry never arrives, and must not hold up everything else. */
const MAP_WAIT_MS = 10_000;

/** The entities that the game reads, kept equal to the latest snapshot. They outlive connections. */
export class Replica {
  readonly entities = new Map<number, AnyEntity>();
  self!: AnyEntity;
  space!: SpaceName;
  /** That space's. They are another object after each change of space. */
  units!: Units;
  tick = -1;
  /** The latest tick that `self` shows all of, or whose maps are not worth waiting for any longer. */
  wholeTick = -1;
  versions: VersionList = [];
  /** Those that the latest snapshot took away. */
  left: (readonly [AnyEntity, LeaveReason])[] = [];
  /** One for each of `versions`. */
  private readonly objects: LiveEntity[] = [];
  private spaceId = -1;
  private refillUntil = -1;
  private waitsUntil = -1;
  /** In view already, but their turn to be told to the listeners has not come. */
  private readonly unannounced = new Set<AnyEntity>();

  constructor(
    private readonly model: Model,
    private readonly events: Emitter<ReplicaEvents>,
  ) {}

  /** Those that a listener who subscribes now will get no `enter` for. */
  announced(): AnyEntity[] {
    return [...this.entities.values()].filter((entity) => !this.unannounced.has(entity));
  }

  /** Changes every entity first, and then tells the listeners, so that each of them sees a whole tick. */
  show(
    snapshot: Applied,
    selfId: number,
    { id, name, key }: SpaceChange,
    firstOfConnection: boolean,
    beforeListeners: () => void,
  ): void {
    const { tick } = snapshot;
    const moved = id !== this.spaceId;
    const left: LiveEntity[] = [];
    const { objects } = this;
    if (moved) {
      // Only the avatar comes along. Whoever else does, leaves and enters.
      for (const entity of objects.splice(0)) (entity.id === selfId ? objects : left).push(entity);
      this.versions = this.versions.filter((version) => version.id === selfId);
    }
    if (firstOfConnection) this.refillUntil = tick + this.model.ticksIn(REFILL_MS);
    const refilling = snapshot.partial && tick < this.refillUntil && tick > this.tick;
    const versions = refilling ? overlay(this.versions, snapshot) : snapshot.versions;
    const entered: AnyEntity[] = [];
    const changed = new Map<AnyEntity, FieldChanges>();

    const old = this.versions;
    let next = 0;
    for (let place = 0; place < versions.length; place++) {
      const version = versions[place];
      if (old[next] !== version) {
        for (; next < old.length && precedes(old[next], version); next++) left.push(objects.splice(place, 1)[0]);
        if (next === old.length || old[next].id !== version.id) {
          objects.splice(place, 0, liveEntity(version, this, this.model));
          entered.push(objects[place]);
          continue;
        }
      }
      const before = old[next++];
      if (before === version) continue;
      placeOfEntity(objects[place]).track = version.track;
      if (before.kind !== version.kind)
        dropFields(objects[place], before.kind, version.id === selfId ? version.kind.all : version.kind.shown);
      if (before.values !== version.values) assignFields(objects[place], version.kind.shown, version.values, changed);
    }
    if (objects.length > versions.length) for (const entity of objects.splice(versions.length)) left.push(entity);

    for (const entity of left) {
      this.entities.delete(entity.id as number);
      // It stays where it was last seen.
      placeOfEntity(entity).clock = { tick: this.tick, units: this.units };
    }
    for (const entity of entered) {
      this.entities.set(entity.id as number, entity);
      this.unannounced.add(entity);
    }
    if (moved) [this.spaceId, this.space] = [id, { name, key }];
    const units = (moved || firstOfConnection) && unitsOf(this.model.spec, name);
    // A patch may have changed the precision.
    if (units && (moved || JSON.stringify(units) !== JSON.stringify(this.units))) this.units = units;
    this.tick = tick;
    this.versions = versions;
    this.self = this.entities.get(selfId) ?? this.self;
    assignFields(this.self, this.model.avatar.owned, snapshot.owned!, changed);
    const shown = this.model.avatar.shown.maps.length > 0 && findById(versions, selfId)?.values;
    const isWhole = !snapshot.owned!.some(isIncomplete) && !(shown && shown.some(isIncomplete));
    if (isWhole || firstOfConnection) this.waitsUntil = tick + this.model.ticksIn(MAP_WAIT_MS);
    if (isWhole || tick > this.waitsUntil) this.wholeTick = tick;
    if (entered.includes(this.self)) changed.delete(this.self);
    const despawned = left.length > 0 ? new Set(snapshot.despawned) : null;
    this.left = left.map((entity) => [entity, despawned!.has(entity.id as number) ? 'despawned' : 'out-of-view']);
    beforeListeners();

    for (const [entity, reason] of this.left) this.events.emit('leave', entity, reason);
    if (moved) this.events.emit('space', this.space);
    for (const entity of entered) {
      this.unannounced.delete(entity);
      this.events.emit('enter', entity);
    }
    for (const [entity, changes] of changed) this.events.emit('change', entity, ...changes);
  }
}

/** What is known from before a reconnect, under all that the new gateway has said. */
function overlay(known: VersionList, { edits, versions }: Applied): VersionList {
  const since = versions.map((version) => ({ id: version.id, version }));
  return applyEdits(applyEdits(known, edits), since);
}

/** An id can come back as another kind only from a world that was started afresh. That is a leave and an enter. */
function precedes(old: Version, version: Version): boolean {
  return old.id < version.id || (old.id === version.id && old.kind.name !== version.kind.name);
}
