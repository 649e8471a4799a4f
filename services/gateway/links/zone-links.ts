import type { Clock } from '../../../lib/runtime/clock.ts';
import type { Logger } from '../../../lib/runtime/logger.ts';
import type { RegionOwner } from '../../../lib/store/store.ts';
import type { UplinkTarget } from '../sessions/upstream.ts';
import { Owners } from './owners.ts';
import type { ZoneLink } from './zone-link.ts';

const REDIAL_MS = 200;

export type OpenLink = (address: string, owners: Owners, onClosed: (reason: string) => void) => ZoneLink;

/** Keeps a link to every live zone. */
export class ZoneLinks {
  private readonly links = new Map<string, ZoneLink>();
  private readonly owners = new Owners(this.links);
  /** By zone: where it listens, and when it may be dialled next. */
  private zones = new Map<string, { address: string; dialAt: number; failing: boolean }>();

  constructor(
    private readonly open: OpenLink,
    private readonly clock: Clock,
    private readonly logger: Logger,
  ) {}

  get liveCount(): number {
    return [...this.links.values()].filter((link) => link.live).length;
  }

  uplinkTo(region: number, zoneId?: string): UplinkTarget | null {
    return this.owners.uplinkTo(region, zoneId);
  }

  observe(zones: readonly { id: string; address: string }[], regions: readonly RegionOwner[]): void {
    this.owners.observe(regions);
    this.zones = new Map(
      zones.map(({ id, address }) => [id, this.zones.get(id) ?? { address, dialAt: 0, failing: false }]),
    );
    // A zone that has lost its lease may still be the only one that runs its regions. Its link goes once it is not.
    for (const [id, link] of this.links) {
      if (!this.zones.has(id) && !this.owners.includes(id)) link.close('it left the cluster');
    }
    this.dialMissing();
  }

  /** Once a tick. */
  flush(): void {
    for (const link of this.links.values()) link.flush();
    this.dialMissing();
  }

  close(): void {
    this.zones.clear();
    for (const link of this.links.values()) link.close('the gateway is done with it');
  }

  private closed(id: string, reason: string): void {
    const { live } = this.links.get(id)!;
    this.links.delete(id);
    const zone = this.zones.get(id);
    if (!zone) return;
    const fields = { zone: id, address: zone.address, reason };
    if (live) this.logger.info(fields, 'the link to a zone has closed');
    else if (!zone.failing)
      this.logger.warn(
        fields,
        "cannot reach a zone. If this lasts, check the zone's --host and --advertise, the cluster secret, and --link-ca",
      );
    zone.failing = !live;
    zone.dialAt = this.clock.now() + REDIAL_MS;
  }

  private dialMissing(): void {
    for (const [id, { address, dialAt }] of this.zones) {
      if (this.links.has(id) || this.clock.now() < dialAt) continue;
      this.links.set(
        id,
        this.open(address, this.owners, (reason) => this.closed(id, reason)),
      );
    }
  }
}
