import type { Claim } from '../../../lib/cluster/link/link.ts';
import type { RegionOwner } from '../../../lib/store/store.ts';
import type { Epochs } from '../sessions/attachment.ts';
import type { UplinkTarget } from '../sessions/upstream.ts';

/** What a gateway knows of who owns each region. */
export class Owners implements Epochs {
  private regions: readonly RegionOwner[] = [];
  private byRegion = new Map<number, RegionOwner>();
  private zoneIds = new Set<string | null>();

  constructor(
    /** By zone. */
    private readonly links: ReadonlyMap<string, { readonly uplink: UplinkTarget }>,
  ) {}

  /** The same array as last time costs nothing. */
  observe(regions: readonly RegionOwner[]): void {
    if (regions === this.regions) return;
    this.regions = regions;
    this.byRegion = new Map(regions.map((owner) => [owner.region, owner]));
    this.zoneIds = new Set(regions.map((owner) => owner.zoneId));
  }

  includes(zoneId: string): boolean {
    return this.zoneIds.has(zoneId);
  }

  admits({ region, epoch }: Claim): boolean {
    return epoch >= (this.byRegion.get(region)?.epoch ?? 0);
  }

  /** No beat lists the instances, so whoever names one must name its zone. */
  uplinkTo(region: number, zoneId = ''): UplinkTarget | null {
    return this.links.get(this.byRegion.get(region)?.zoneId ?? zoneId)?.uplink ?? null;
  }
}
