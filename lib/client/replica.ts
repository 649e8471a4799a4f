import type { Layout } from '../schema/layout.ts';
import type { Values } from '../schema/spec.ts';
import { sameValue } from '../schema/values.ts';
import type { Model } from '../wire/model.ts';
import type { AnyEntity } from '../wire/state.ts';
import { applyEdits, placeOn, viewOf, type Version, type VersionList } from '../wire/version.ts';
import type { Emitter } from './emitter.ts';
import type { Applied } from './history.ts';

export type LeaveReason = 'out-of-view' | 'despawned';

export interface ReplicaEvents {
  enter(entity: AnyEntity): void;
  change(entity: AnyEntity, fields: string[]): void;
  leave(entity: AnyEntity, reason: LeaveReason): void;
}

/** After a reconnect in a crowd, entities stay this long while partial snapshots bring them in again. */
const REFILL_MS = 2000;

/** The entities that the game reads, kept equal to the latest snapshot. They outlive connections. */
export class Replica {
  readonly entities = new Map<number, AnyEntity>();
  self!: AnyEntity;
  tick = -1;
  versions: VersionList = [];
  /** One for each of `versions`. */
  private objects: AnyEntity[] = [];
  private refillUntil = -1;

  constructor(
    private readonly model: Model,
    private readonly events: Emitter<ReplicaEvents>,
  ) {}

  /** Changes every entity first, and then tells the listeners, so that each of them sees a whole tick. */
  show(snapshot: Applied, selfId: number, firstOfConnection: boolean, beforeListeners: () => void): void {
    const { tick } = snapshot;
    if (firstOfConnection) this.refillUntil = tick + this.model.ticksIn(REFILL_MS);
    const refilling = snapshot.partial && tick < this.refillUntil && tick > this.tick;
    const versions = refilling ? overlay(this.versions, snapshot) : snapshot.versions;
    const left: AnyEntity[] = [];
    const entered: AnyEntity[] = [];
    const changed = new Map<AnyEntity, string[]>();

    const old = this.versions;
    const objects: AnyEntity[] = [];
    let next = 0;
    for (const version of versions) {
      while (next < old.length && precedes(old[next], version)) left.push(this.objects[next++]);
      if (next < old.length && old[next].id === version.id) {
        const entity = this.objects[next];
        const before = old[next++];
        if (before !== version || version.track.moving) placeOn(entity, version.track, tick, this.model.space);
        if (before.values !== version.values) assign(entity, version.kind.shown, version.values, changed);
        objects.push(entity);
      } else {
        objects.push(viewOf(version, tick, this.model.space));
        entered.push(objects[objects.length - 1]);
      }
    }
    while (next < old.length) left.push(this.objects[next++]);

    for (const entity of left) this.entities.delete(entity.id as number);
    for (const entity of entered) this.entities.set(entity.id as number, entity);
    this.tick = tick;
    this.versions = versions;
    this.objects = objects;
    this.self = this.entities.get(selfId) ?? this.self;
    assign(this.self, this.model.avatar.owned, snapshot.owned!, changed);
    if (entered.includes(this.self)) changed.delete(this.self);
    beforeListeners();

    const despawned = left.length > 0 ? new Set(snapshot.despawned) : null;
    for (const entity of left)
      this.events.emit('leave', entity, despawned!.has(entity.id as number) ? 'despawned' : 'out-of-view');
    for (const entity of entered) this.events.emit('enter', entity);
    for (const [entity, fields] of changed) this.events.emit('change', entity, fields);
  }
}

/** What is known from before a reconnect, under all that the new gateway has said. */
function overlay(known: VersionList, { edits, versions }: Applied): VersionList {
  const since = versions.map((version) => ({ id: version.id, version }));
  return applyEdits(applyEdits(known, edits), since);
}

/** An id can come back as another kind only from a world that was started afresh. That is a leave and an enter. */
function precedes(old: Version, version: Version): boolean {
  return old.id < version.id || (old.id === version.id && old.kind !== version.kind);
}

function assign(entity: AnyEntity, { names }: Layout, values: Values, changed: Map<AnyEntity, string[]>): void {
  for (let i = 0; i < names.length; i++) {
    if (sameValue(entity[names[i]], values[i])) continue;
    entity[names[i]] = values[i];
    changed.set(entity, [...(changed.get(entity) ?? []), names[i]]);
  }
}
