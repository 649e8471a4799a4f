import type { Claim } from '../../../lib/cluster/link/link.ts';
import { groupBy } from '../../../lib/runtime/arrays.ts';
import type { Placement, RegionOwner } from '../../../lib/store/store.ts';
import type { Atlas } from '../../../lib/topology/atlas.ts';
import type { Plan } from '../../../lib/topology/placement.ts';
import type { Epochs } from '../sessions/attachment.ts';

/** What a gateway knows of who owns each region, and who is to. */
export class Owners implements Epochs {
  private regions: readonly RegionOwner[] = [];
  private byRegion = new Map<number, RegionOwner>();
  private byZone = new Map<string | null, RegionOwner[]>();
  private plan: { text: string | null; zones: Plan } = { text: null, zones: [] };

  constructor(private readonly atlas: Atlas) {}

  /** The same array as last time costs nothing. */
  observe({ regions, plan }: Pick<Placement, 'regions' | 'plan'>): void {
    if (plan !== this.plan.text) this.plan = { text: plan, zones: JSON.parse(plan ?? '[]') as Plan };
    if (regions === this.regions) return;
    this.regions = regions;
    this.byRegion = new Map(regions.map((owner) => [owner.region, owner]));
    this.byZone = groupBy(regions, (owner) => owner.zoneId);
  }

  regionsOf(zoneId: string): readonly RegionOwner[] {
    return this.byZone.get(zoneId) ?? [];
  }

  /** No beat lists the instances, so whoever names one must name its zone. */
  zoneOf(region: number, zoneId = ''): string {
    return this.byRegion.get(region)?.zoneId ?? zoneId;
  }

  /** The zones that have these regions or their neighbours, or are to have them. */
  around(regions: Iterable<number>): Set<string> {
    const { atlas } = this;
    const near = new Set([...regions].flatMap((region) => [region, ...atlas.neighbours(region)]));
    return new Set([...near].flatMap((region) => [this.zoneOf(region), this.plan.zones[atlas.placeOf(region)] ?? '']));
  }

  admits({ region, epoch }: Claim): boolean {
    return epoch >= (this.byRegion.get(region)?.epoch ?? 0);
  }
}
