import type { Region } from '../../services/zone/ownership/region.ts';
import type { Entity } from '../../services/zone/rules/entity.ts';
import type { Zone } from '../../services/zone/zone.ts';
import { plainOf, type AnyEntity } from '../../lib/wire/state.ts';
import type { SimulatedCluster } from './cluster.ts';

interface Place {
  zone: Zone;
  region: Region;
}

/** Reaches into a simulated cluster's zones, to read and change entities between ticks. */
export class EntityAccess {
  /** Changes for entities that were between two regions when they were made. */
  private waiting: { id: number; fields: object }[] = [];

  constructor(private readonly cluster: SimulatedCluster) {}

  get(id: number): AnyEntity | undefined {
    for (const { zone, region } of this.places()) {
      const entity = region.entities.get(id);
      if (entity) return plainOf(entity, zone.environment.model.space);
    }
    const moving = this.inTransit(id);
    return moving && plainOf(moving.entity, moving.zone.environment.model.space);
  }

  spawn(kind: string, fields: { x: number; y: number }): number {
    const places = this.places();
    if (places.length === 0) throw new Error('nothing can be spawned, because no zone is running');
    const { grid } = places[0].zone.environment;
    const { zone, region } = places.find((place) => place.region.index === grid.at(fields?.x, fields?.y)) ?? places[0];
    const { entities, ids } = zone.environment;
    const entity = entities.spawn(ids.take(), kind, fields);
    region.spawn(entity, zone.ticker.tick + 2);
    return entity.id;
  }

  set(id: number, fields: object): void {
    if (this.trySet(id, fields)) return;
    if (!this.inTransit(id)) throw new Error(`there is no entity ${id} in the world`);
    this.waiting.push({ id, fields });
  }

  /** To be called when a zone has adopted its arrivals. */
  applyWaiting(): void {
    if (this.waiting.length > 0) this.waiting = this.waiting.filter(({ id, fields }) => !this.trySet(id, fields));
  }

  private trySet(id: number, fields: object): boolean {
    const place = this.places().find(({ region }) => region.entities.has(id));
    if (!place) return false;
    const { zone, region } = place;
    const caller = zone.runner.enter(region, zone.ticker.tick);
    const verdict = caller.call(region.entities.get(id)!, 'set', (self) => void Object.assign(self as object, fields));
    if (verdict === 'failed') throw this.cluster.ruleErrors.pop()!.error;
    return true;
  }

  private inTransit(id: number): { zone: Zone; entity: Entity } | undefined {
    for (const { zone, region } of this.places()) {
      const entity = region.publisher.handoffs.unconfirmed().find((each) => each.id === id);
      if (entity) return { zone, entity };
    }
    return undefined;
  }

  /** Newest epoch first, since a zone that was paused may not know that it has been replaced. */
  private places(): Place[] {
    return this.cluster.zones
      .filter(({ process }) => process.alive)
      .flatMap(({ service: zone }) => [...zone.ownership.running.values()].map((region) => ({ zone, region })))
      .filter(({ region }) => !region.stale)
      .sort((a, b) => b.region.epoch - a.region.epoch)
      .filter((place, i, all) => all.findIndex(({ region }) => region.index === place.region.index) === i);
  }
}
