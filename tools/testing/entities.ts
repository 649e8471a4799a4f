import { plainOf, type AnyEntity } from '../../lib/model/state.ts';
import type { Region } from '../../services/zone/ownership/region.ts';
import type { Entity } from '../../services/zone/rules/entity.ts';
import type { TickObserver } from '../../services/zone/ticker.ts';
import type { Zone } from '../../services/zone/zone.ts';
import type { SimulatedCluster } from './cluster.ts';

interface Place {
  zone: Zone;
  region: Region;
}

/** An entity that the store is carrying to its next owner. */
interface Traveller {
  zone: Zone;
  entity: Entity;
}

/** Reaches into a simulated cluster's zones, to read and change entities between ticks. */
export class EntityAccess {
  /** What was set on travellers, by id. */
  private readonly waiting = new Map<number, object>();
  /** The entities that each zone's latest tick spawned. One that belongs elsewhere has left no other trace. */
  private readonly newborn = new Map<Zone, Entity[]>();
  /** The regions that have changed hands, and that their next owner does not run yet, as they were left. */
  private readonly moving = new Map<number, Place>();
  /** Entities that were spawned while every region was moving. */
  private readonly unplaced: Traveller[] = [];

  constructor(private readonly cluster: SimulatedCluster) {}

  /** Follows the ticks of one zone. */
  observer(zone: () => Zone): TickObserver {
    return {
      beforeRules: (tick) => this.applyWaiting(tick),
      afterPhase: (phase) => {
        if (phase === 'runRules') this.noteNewborn(zone());
        else if (phase === 'commit') this.noteMoves(zone());
      },
    };
  }

  get(id: number): AnyEntity | undefined {
    const found = this.resident(id) ?? this.traveller(id);
    return found && this.copyOf(found, this.waiting.get(id));
  }

  spawn(kind: string, fields: { x: number; y: number }): number {
    const zone = (this.places()[0] ?? [...this.moving.values()][0])?.zone;
    if (!zone) throw new Error('nothing can be spawned, because no zone is running');
    const entity = zone.environment.entities.spawn(zone.environment.ids.take(), kind, fields);
    if (!this.tryPlace(entity)) this.unplaced.push({ zone, entity });
    return entity.id;
  }

  set(id: number, fields: object): void {
    if (this.trySet(id, fields)) return;
    const traveller = this.traveller(id);
    if (!traveller) throw new Error(`there is no entity ${id} in the world`);
    const all = { ...this.waiting.get(id), ...fields };
    // A bad value must throw here, and not later in the middle of a tick.
    this.copyOf(traveller, all);
    this.waiting.set(id, all);
  }

  private applyWaiting(tick: number): void {
    for (const each of this.unplaced.splice(0)) if (!this.tryPlace(each.entity, tick + 1)) this.unplaced.push(each);
    for (const [id, fields] of this.waiting) if (this.trySet(id, fields)) this.waiting.delete(id);
  }

  private noteNewborn(zone: Zone): void {
    const born = [...zone.ownership.running.values()].flatMap(({ outbox, entities }) =>
      outbox.contents.spawned.flatMap((id) => entities.get(id) ?? []),
    );
    this.newborn.set(
      zone,
      born.filter(({ track }) => track === null),
    );
  }

  private noteMoves(zone: Zone): void {
    for (const region of zone.ownership.running.values()) {
      if (region.handedOver) this.moving.set(region.index, { zone, region });
      else if (region.epoch > (this.moving.get(region.index)?.region.epoch ?? Infinity))
        this.moving.delete(region.index);
    }
  }

  private tryPlace(entity: Entity, firstTick?: number): boolean {
    const places = this.places();
    if (places.length === 0) return false;
    const home = places[0].zone.environment.grid.at(entity.self.x as number, entity.self.y as number);
    const { zone, region } = places.find((place) => place.region.index === home) ?? places[0];
    // Kinds are compared by identity, and each zone has its own.
    const { entities, model } = zone.environment;
    const own = entities.make(entity.id, model.kinds.get(entity.kind.name)!, entity.values, entity.self);
    region.spawn(own, firstTick ?? zone.ticker.tick + 2);
    return true;
  }

  private trySet(id: number, fields: object): boolean {
    const found = this.resident(id);
    if (!found) return false;
    const caller = found.zone.runner.enter(found.region, found.zone.ticker.tick);
    caller.begin(found.entity, 'set', (self) => void Object.assign(self as object, fields)).run();
    if (caller.end() === 'failed') throw this.cluster.ruleErrors.pop()!.error;
    return true;
  }

  private copyOf({ zone, entity }: Traveller, changes: object | undefined): AnyEntity {
    const { entities, model } = zone.environment;
    const copy = entities.make(entity.id, entity.kind, entity.values, entity.self);
    copy.before = copy.values;
    Object.assign(copy.self, changes);
    return plainOf(copy, model.space);
  }

  private resident(id: number, places = this.places()): (Place & Traveller) | undefined {
    const place = places.find(({ region }) => region.entities.has(id));
    return place && { ...place, entity: place.region.entities.get(id)! };
  }

  private traveller(id: number): Traveller | undefined {
    const moving = [...this.moving.values()];
    const leaving = [...this.places(), ...moving].flatMap(({ zone, region }) =>
      region.publisher.handoffs.unconfirmed().map((entity) => ({ zone, entity })),
    );
    const born = this.zones().flatMap((zone) => (this.newborn.get(zone) ?? []).map((entity) => ({ zone, entity })));
    return this.resident(id, moving) ?? [...leaving, ...born, ...this.unplaced].find(({ entity }) => entity.id === id);
  }

  private zones(): Zone[] {
    return this.cluster.zones.filter(({ process }) => process.alive).map(({ service }) => service);
  }

  /** Each region's newest epoch, since a zone that was paused may not know that it has been replaced. */
  private places(): Place[] {
    return this.zones()
      .flatMap((zone) => [...zone.ownership.running.values()].map((region) => ({ zone, region })))
      .sort((a, b) => b.region.epoch - a.region.epoch)
      .filter((place, i, all) => all.findIndex(({ region }) => region.index === place.region.index) === i)
      .filter(({ region }) => !region.stale && !region.handedOver);
  }
}
