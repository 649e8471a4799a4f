import type { AnyEntity, EntityState } from '../../lib/model/state.ts';
import { NO_SLOT } from '../../lib/replication/table.ts';
import { NO_INDEX } from '../../lib/runtime/id-index.ts';
import type { HostedRegion } from '../../services/zone/placement/hosted-region.ts';
import type { TickObserver } from '../../services/zone/ticker.ts';
import type { Zone } from '../../services/zone/zone.ts';
import type { SimulatedCluster } from './cluster.ts';
import { assignAsRule, copyOf } from './copies.ts';
import { KeyAccess } from './keys.ts';

interface Place {
  zone: Zone;
  hosted: HostedRegion;
}

/** An entity, and a zone that knows its kind. */
interface Found {
  zone: Zone;
  state: EntityState;
}

/** Reaches into a simulated cluster's zones, to read and change entities between ticks. */
export class EntityAccess {
  /** What was set on travellers, which are entities that the store is carrying to their next owner. By id. */
  private readonly waiting = new Map<number, object>();
  /** The entities that each zone's latest tick spawned. One that belongs elsewhere has left no other trace. */
  private readonly newborn = new Map<Zone, EntityState[]>();
  /** The regions that have changed hands, and that their next owner does not run yet, as they were left. */
  private readonly moving = new Map<number, Place>();
  /** Entities that were spawned while every region was moving. */
  private readonly unplaced: Found[] = [];

  readonly keys: KeyAccess;

  constructor(private readonly cluster: SimulatedCluster) {
    this.keys = new KeyAccess(cluster, () => this.places());
  }

  /** Follows the ticks of one zone. */
  observer(zone: () => Zone): TickObserver {
    return {
      beforeRules: (tick) => {
        this.applyWaiting(tick);
        this.keys.applyWaiting();
        this.keys.note(zone());
      },
      afterPhase: (phase) => {
        if (phase === 'runRules') {
          this.keys.note(zone());
          this.noteNewborn(zone());
        } else if (phase === 'commit') this.noteMoves(zone());
      },
    };
  }

  get(id: number): AnyEntity | undefined {
    const found = this.resident(id) ?? this.traveller(id);
    return found && copyOf(found.zone.parts.rulebook, found.state, id, this.waiting.get(id));
  }

  spawn(kind: string, fields: { x: number; y: number }): number {
    const zone = (this.places()[0] ?? [...this.moving.values()][0])?.zone;
    if (!zone) throw new Error('nothing can be spawned, because no zone is running');
    const found = { zone, state: zone.parts.rulebook.spawn(zone.parts.ids.take(), kind, fields) };
    if (!this.tryPlace(found)) this.unplaced.push(found);
    return found.state.id;
  }

  set(id: number, fields: object): void {
    if (this.trySet(id, fields)) return;
    const traveller = this.traveller(id);
    if (!traveller) throw new Error(`there is no entity ${id} in the world`);
    const all = { ...this.waiting.get(id), ...fields };
    // A bad value must throw here, and not later in the middle of a tick.
    copyOf(traveller.zone.parts.rulebook, traveller.state, id, all);
    this.waiting.set(id, all);
  }

  private applyWaiting(tick: number): void {
    for (const each of this.unplaced.splice(0)) if (!this.tryPlace(each, tick)) this.unplaced.push(each);
    for (const [id, fields] of this.waiting) if (this.trySet(id, fields)) this.waiting.delete(id);
  }

  private noteNewborn(zone: Zone): void {
    const { hosting, table } = zone.parts;
    const born = hosting.busy.flatMap(({ region: { entities, changes, residents } }) =>
      changes.edited.items
        .filter((index) => entities.isPresent(index) && !residents.avatars.has(index))
        .filter((index) => !residents.newcomers.has(index) && table.find(entities.idOf(index)) === NO_SLOT)
        .map((index) => entities.stateOf(index)),
    );
    this.newborn.set(zone, born);
  }

  private noteMoves(zone: Zone): void {
    for (const hosted of zone.parts.hosting.busy) {
      const { index, region } = hosted;
      if (hosted.handedOver) this.moving.set(index, { zone, hosted });
      else if (region.epoch > (this.moving.get(index)?.hosted.region.epoch ?? Infinity)) this.moving.delete(index);
    }
  }

  /** `tick` is the one that will first show it. */
  private tryPlace({ state }: Found, tick?: number): boolean {
    const places = this.places();
    if (places.length === 0) return false;
    const { atlas, model } = places[0].zone.parts;
    const home = atlas.at(model.space.x.fromFine(state.x), model.space.y.fromFine(state.y));
    const { zone, hosted } = places.find((place) => place.hosted.index === home) ?? places[0];
    // Kinds are compared by identity, and each zone has its own.
    const kind = zone.parts.model.kinds.get(state.kind.name);
    hosted.region.effects.spawn({ ...state, kind }, tick ?? zone.ticker.tick + 1);
    zone.parts.hosting.wake(hosted.index);
    return true;
  }

  private trySet(id: number, fields: object): boolean {
    const found = this.resident(id);
    if (found) assignAsRule(this.cluster, found, found.hosted.region.entities.find(id), fields);
    return found !== undefined;
  }

  private resident(id: number, places = this.places()): (Place & Found) | undefined {
    for (const place of places) {
      const { entities } = place.hosted.region;
      const index = entities.find(id);
      if (index !== NO_INDEX) return { ...place, state: entities.stateOf(index) };
    }
    return undefined;
  }

  private traveller(id: number): Found | undefined {
    const moving = [...this.moving.values()];
    const handoffsIn = ({ zone, hosted }: Place, counts: (copy: number) => boolean): Found[] =>
      hosted.publisher.handoffs.list().flatMap(({ state, copy }) => (counts(copy) ? { zone, state } : []));
    const leaving = [
      ...this.places().flatMap((place) => handoffsIn(place, (copy) => !place.zone.parts.table.isOutdated(copy))),
      ...moving.flatMap((place) => handoffsIn(place, () => true)),
    ];
    const born = this.zones().flatMap((zone) => (this.newborn.get(zone) ?? []).map((state) => ({ zone, state })));
    return this.resident(id, moving) ?? [...leaving, ...born, ...this.unplaced].find(({ state }) => state.id === id);
  }

  private zones(): Zone[] {
    return this.cluster.zones.filter(({ process }) => process.alive).map(({ service }) => service);
  }

  /** Each region's newest epoch, since a zone that was paused may not know that it has been replaced. */
  private places(): Place[] {
    const all = this.zones().flatMap((zone) =>
      Array.from(zone.parts.hosting.running.values(), (hosted) => ({ zone, hosted })),
    );
    all.sort((a, b) => a.hosted.region.epoch - b.hosted.region.epoch);
    return [...new Map(all.map((place) => [place.hosted.index, place])).values()].filter(
      ({ hosted }) => !hosted.hasEnded,
    );
  }
}
