import { zonesIn } from '../../../lib/cluster/members.ts';
import type { Claim, DialLink } from '../../../lib/cluster/link/link.ts';
import type { ClusterState, RegionOwner } from '../../../lib/store/store.ts';
import type { Environment } from '../environment.ts';
import type { World } from '../snapshots/world.ts';
import { ZoneLink, type Placement } from './zone-link.ts';

const REDIAL_MS = 200;

/** A link to every live zone, and what is known of who owns each region. */
export class ZoneLinks implements Placement {
  private readonly links = new Map<string, ZoneLink>();
  /** By zone: where it listens, and when it may be dialled next. */
  private zones = new Map<string, { address: string; dialAt: number; failing: boolean }>();
  private owners = new Map<number, RegionOwner>();

  constructor(
    private readonly environment: Environment,
    private readonly world: World,
    private readonly dial: DialLink,
  ) {}

  get liveCount(): number {
    return [...this.links.values()].filter((link) => link.live).length;
  }

  observe(state: ClusterState): void {
    const zones = zonesIn(state);
    this.owners = new Map(state.regions.map((owner) => [owner.region, owner]));
    this.zones = new Map(
      zones.map(({ id, address }) => [id, this.zones.get(id) ?? { address, dialAt: 0, failing: false }]),
    );
    zones.at(-1)?.priorities.forEach((priority, kind) => (this.world.priorities[kind] = priority));
    // A zone that has lost its lease may still be the only one that runs its regions. Its link goes once it is not.
    const owning = new Set(state.regions.map((owner) => owner.zoneId));
    for (const [id, link] of this.links) if (!this.zones.has(id) && !owning.has(id)) link.close('it left the cluster');
    this.dialMissing();
  }

  /** Once a tick. */
  flush(): void {
    for (const link of this.links.values()) link.flush();
    this.dialMissing();
  }

  linkTo(region: number): ZoneLink | null {
    return this.links.get(this.owners.get(region)?.zoneId ?? '') ?? null;
  }

  admits({ region, epoch }: Claim): boolean {
    return epoch >= (this.owners.get(region)?.epoch ?? 0);
  }

  closed(link: ZoneLink, reason: string): void {
    const { logger, clock } = this.environment;
    this.links.delete(link.zoneId);
    const zone = this.zones.get(link.zoneId);
    if (!zone) return;
    const fields = { zone: link.zoneId, address: zone.address, reason };
    if (link.live) logger.info(fields, 'the link to a zone has closed');
    else if (!zone.failing)
      logger.warn(
        fields,
        "cannot reach a zone. If this lasts, check the zone's --host and --advertise, the cluster secret, and --link-ca",
      );
    zone.failing = !link.live;
    zone.dialAt = clock.now() + REDIAL_MS;
  }

  close(): void {
    this.zones.clear();
    for (const link of this.links.values()) link.close('the gateway is done with it');
  }

  private dialMissing(): void {
    for (const [id, { address, dialAt }] of this.zones) {
      if (this.links.has(id) || this.environment.clock.now() < dialAt) continue;
      this.links.set(id, new ZoneLink(this.environment, this.world, this, id, address, this.dial));
    }
  }
}
