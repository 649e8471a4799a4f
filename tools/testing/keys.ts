import { acceptTarget, homeOf } from '../../lib/cluster/targets.ts';
import { type KeyAddress, nameOf, targetNamed } from '../../lib/model/identity.ts';
import type { KindModel } from '../../lib/model/model.ts';
import type { AnyEntity, EntityState } from '../../lib/model/state.ts';
import { NO_INDEX } from '../../lib/runtime/id-index.ts';
import type { HostedRegion } from '../../services/zone/placement/hosted-region.ts';
import type { Rows } from '../../services/zone/region/rows.ts';
import { checkRow } from '../../services/zone/region/stored-shapes.ts';
import type { Zone } from '../../services/zone/zone.ts';
import type { SimulatedCluster } from './cluster.ts';
import { assignAsRule, copyOf } from './copies.ts';

interface Home {
  zone: Zone;
  hosted: HostedRegion;
}

/** Reaches into a simulated cluster, to read and change keyed entities between ticks. */
export class KeyAccess {
  /** By name: what was set on a key that has yet to wake. */
  private readonly waiting = new Map<string, object>();
  /** By name: each as it was when last awake, for while its row is on its way to the store or back. */
  private readonly lastSeen = new Map<string, EntityState>();
  private readonly lastRows = new Map<KindModel, Rows>();

  constructor(
    private readonly cluster: SimulatedCluster,
    private readonly places: () => Home[],
    private readonly zones: () => Zone[],
  ) {}

  /** To be called before a zone's regions may put keys to sleep, and after their rules. */
  note({ parts }: Zone): void {
    for (const kind of parts.model.kinds.list) this.lastRows.set(kind, parts.rows);
    for (const { region } of parts.hosting.busy) {
      for (const [index, { name, waking, kept }] of region.woken.records) {
        if (!waking && !kept) this.lastSeen.set(name, region.entities.stateOf(index));
      }
    }
  }

  get(address: KeyAddress): AnyEntity {
    return this.copyOf(address, this.waiting.get(nameOf(address)));
  }

  set(address: KeyAddress, fields: object): void {
    const all = { ...this.waiting.get(nameOf(address)), ...fields };
    // A bad value must throw here, and not later in the middle of a tick.
    this.copyOf(address, all);
    this.waiting.set(nameOf(address), all);
    this.applyWaiting();
  }

  applyWaiting(): void {
    for (const [name, fields] of this.waiting) {
      const address = targetNamed(name) as KeyAddress;
      const home = this.homeOf(address);
      if (!home) continue;
      const { woken } = home.hosted.region;
      const index = woken.wake(address);
      home.zone.parts.hosting.wake(home.hosted.index);
      if (woken.records.get(index)?.waking) continue;
      this.waiting.delete(name);
      assignAsRule(this.cluster, home, index, fields);
    }
  }

  private homeOf(address: KeyAddress): Home | undefined {
    return this.places().find(({ zone, hosted }) => hosted.index === homeOf(address, zone.parts.model));
  }

  private copyOf(given: KeyAddress, changes: object | undefined): AnyEntity {
    const home = this.homeOf(given);
    const zone = home?.zone ?? this.zones().at(-1) ?? this.cluster.zones.at(-1)!.service;
    const { rulebook, model, rows } = zone.parts;
    const address = acceptTarget(model, given, "an address's") as KeyAddress;
    const region = home?.hosted.region;
    const index = region?.woken.find(address) ?? NO_INDEX;
    const isAwake = index !== NO_INDEX && !region!.woken.records.get(index)!.waking;
    const stored = this.cluster.store.keys.hashes.get('keyed')?.get(nameOf(address));
    const state = isAwake
      ? region!.entities.stateOf(index)
      : stored && !stored.startsWith('*')
        ? rows.decode(checkRow(JSON.parse(stored)))
        : this.lastSeen.get(nameOf(address));
    const blank = rulebook.blank(0, address)!;
    // One that was last seen under another zone's model goes by way of its row.
    const own =
      state &&
      state.kind !== blank.kind &&
      this.lastRows.get(state.kind)!.encode(state, { woken: { name: nameOf(address) } });
    return copyOf(rulebook, (own ? rows.decode(checkRow(JSON.parse(own))) : state) ?? blank, address, changes);
  }
}
