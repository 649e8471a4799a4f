import type { AnyEntity, EntityState } from '../../lib/model/state.ts';
import { worldPointOf } from '../../lib/model/units.ts';
import { NO_SLOT } from '../../lib/replication/table.ts';
import { NO_INDEX } from '../../lib/runtime/id-index.ts';
import { instanceName, isSameSpace, MAIN_SITE, type SpaceName } from '../../lib/schema/spaces.ts';
import { quote } from '../../lib/store/codec.ts';
import type { HostedRegion } from '../../services/zone/placement/hosted-region.ts';
import type { Row } from '../../services/zone/region/stored-shapes.ts';
import type { TickObserver } from '../../services/zone/ticker.ts';
import type { Zone } from '../../services/zone/zone.ts';
import type { SimulatedCluster } from './cluster.ts';
import { assignAsRule, copyOf } from './copies.ts';
import { KeyAccess } from './keys.ts';

interface Place {
  zone: Zone;
  hosted: HostedRegion;
}

/** An entity, its space, and a zone that knows its kind. */
interface Found {
  space: SpaceName;
  zone: Zone;
  state: EntityState;
}

/** Reaches into a simulated cluster's zones, to read and change entities between ticks. */
export class EntityAccess {
  /** What was set on travellers, which are entities that the store is carrying to their next owner. By id. */
  private readonly waiting = new Map<number, object>();
  /** The entities that each zone's latest tick spawned. One that belongs elsewhere has left no other trace. */
  private readonly newborn = new Map<Zone, Found[]>();
  /** The regions that have changed hands, and that their next owner does not run yet, as they were left. */
  private readonly moving = new Map<number, Place>();
  /** Entities that were spawned while every region was moving. */
  private readonly unplaced: Found[] = [];

  readonly keys: KeyAccess;

  constructor(private readonly cluster: SimulatedCluster) {
    this.keys = new KeyAccess(
      cluster,
      () => this.places(),
      () => this.zones(),
    );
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
    return found && copyOf(found.zone.parts.rulebook, found.state, id, this.waiting.get(id), found.space.name);
  }

  spaceOf(id: number): SpaceName | undefined {
    const space = (this.resident(id) ?? this.traveller(id))?.space;
    return space && { name: space.name, key: space.key };
  }

  spawn(kind: string, fields: { x: number; y: number }, given: unknown = MAIN_SITE): number {
    const zone = (this.places()[0] ?? [...this.moving.values()][0])?.zone;
    if (!zone) throw new Error('nothing can be spawned, because no zone is running');
    const { rulebook, ids, atlas } = zone.parts;
    const space = rulebook.spaces.accept(given);
    const region =
      space.key === null
        ? atlas.gridNamed(space.name)!.at(Number(fields?.x) || 0, Number(fields?.y) || 0)
        : this.cluster.store.keys.hashes.get('instanceIds')?.get(instanceName(space));
    if (region === undefined)
      throw new Error(
        `the ${space.name} ${JSON.stringify(space.key)} is not open, and a spawn never opens an instance`,
      );
    const found = { zone, space, state: rulebook.spawn(ids.takeIn(Number(region)), kind, fields, space.name) };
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
    // Its instance may be stored, and looking for it wakes that.
    if (traveller.space.key !== null) void this.cluster.store.locate([id]);
  }

  private applyWaiting(tick: number): void {
    for (const each of this.unplaced.splice(0)) if (!this.tryPlace(each, tick)) this.unplaced.push(each);
    for (const [id, fields] of this.waiting) if (this.trySet(id, fields)) this.waiting.delete(id);
  }

  private noteNewborn(zone: Zone): void {
    const { hosting, table } = zone.parts;
    const born = hosting.busy.flatMap(({ region: { entities, changes, residents, site } }) =>
      changes.edited.items
        .filter((index) => entities.isPresent(index) && !residents.avatars.has(index))
        .filter((index) => !residents.newcomers.has(index) && table.find(entities.idOf(index)) === NO_SLOT)
        .map((index) => ({ zone, state: entities.stateOf(index), space: residents.bound.get(index) ?? site })),
    );
    this.newborn.set(zone, born);
  }

  private noteMoves(zone: Zone): void {
    for (const hosted of zone.parts.hosting.busy) {
      const { index, region } = hosted;
      if (hosted.handedOver && region.instance?.ending === 'deleted') this.moving.delete(index);
      else if (hosted.handedOver) this.moving.set(index, { zone, hosted });
      else if (region.epoch > (this.moving.get(index)?.hosted.region.epoch ?? Infinity)) this.moving.delete(index);
    }
  }

  /** `tick` is the one that will first show it. */
  private tryPlace({ state, space }: Found, tick?: number): boolean {
    const { partitions } = this.cluster.store;
    const places = this.places().filter(
      ({ hosted }) => partitions.ofRegion(hosted.index) === partitions.ofId(state.id),
    );
    const seamless = places.find(({ hosted }) => !hosted.region.instance);
    if (!seamless) return false;
    const { atlas, model } = seamless.zone.parts;
    const { x, y } = worldPointOf(state, model.units);
    const home = atlas.gridNamed(space.name)?.at(x, y);
    const isHome = ({ hosted: { index, region } }: Place): boolean =>
      region.instance ? region.instance.state === 'open' && isSameSpace(region.site, space) : index === home;
    const { zone, hosted } = places.find(isHome) ?? seamless;
    // Kinds are compared by identity, and each zone has its own.
    const kind = zone.parts.model.kinds.get(state.kind.name);
    hosted.region.effects.spawn({ ...state, kind }, tick ?? zone.ticker.tick + 1, space);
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
      const { entities, residents, site } = place.hosted.region;
      const index = entities.find(id);
      if (index !== NO_INDEX)
        return { ...place, state: entities.stateOf(index), space: residents.bound.get(index) ?? site };
    }
    return undefined;
  }

  private traveller(id: number): Found | undefined {
    const moving = [...this.moving.values()];
    const handoffsIn = ({ zone, hosted }: Place, counts: (copy: number) => boolean): Found[] =>
      hosted.publisher.handoffs
        .list()
        .flatMap(({ state, copy, bound }) => (counts(copy) ? { zone, state, space: bound ?? hosted.region.site } : []));
    const leaving = [
      ...this.places().flatMap((place) => handoffsIn(place, (copy) => !place.zone.parts.table.isOutdated(copy))),
      ...moving.flatMap((place) => handoffsIn(place, () => true)),
    ];
    const born = this.zones().flatMap((zone) => this.newborn.get(zone) ?? []);
    return (
      this.resident(id, moving) ??
      [...leaving, ...born, ...this.unplaced].find(({ state }) => state.id === id) ??
      this.onItsWay(id)
    );
  }

  /** One that waits in the store, as it does while its instance is being opened. */
  private onItsWay(id: number): Found | undefined {
    const { hashes, lists } = this.cluster.store.keys;
    const [zone] = this.zones();
    const entries = (zone && lists.get(`inbox:${hashes.get('directory')?.get(`${id}`)}`)) ?? [];
    const rows = entries.flatMap((text) => ('EB'.includes(text[0]) ? (JSON.parse(text.slice(1)) as Row) : []));
    const row = rows.findLast((each) => each.id === id && each.space !== undefined);
    const state = row && zone.parts.rows.decode(row, row.space!.name);
    return state ? { zone, state, space: row.space! } : undefined;
  }

  /** Whether it is a spawn that the store has yet to hear of. */
  isUncommitted(id: number): boolean {
    return !this.cluster.store.keys.hashes.get('directory')?.has(`${id}`) && this.spaceOf(id) !== undefined;
  }

  /** Those of the world's schema. */
  zones(): Zone[] {
    const hash = this.cluster.store.keyspace.keys.hashes.get('world')?.get('schemaHash');
    return this.cluster.zones.flatMap(({ process, service }) =>
      process.alive && quote(service.standing.hash) === hash ? service : [],
    );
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
