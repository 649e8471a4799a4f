import type { Placement, RegionOwner } from '../../../lib/store/store.ts';
import type { Atlas } from '../../../lib/topology/atlas.ts';
import type { Plan } from '../../../lib/topology/placement.ts';

/** What a zone knows of who has each region, and who is to have it. Nothing is done while the store's word stays. */
export class RegionMap {
  plan: Plan = [];
  private planText: string | null = null;
  private regions: readonly RegionOwner[] = [];
  private owners = new Map<number, RegionOwner>();

  constructor(
    private readonly atlas: Atlas,
    private readonly zoneId: string,
  ) {}

  ownerOf(region: number): RegionOwner | undefined {
    return this.owners.get(region);
  }

  plannedFor(region: number, plan = this.plan): string | null {
    return plan[this.atlas.placeOf(region)] ?? null;
  }

  /** The other zones that have a region, or are to have it. */
  readonly othersOf = (region: number): string[] => {
    const zones = new Set([this.owners.get(region)?.zoneId, this.plannedFor(region)]);
    return [...zones].filter((zone): zone is string => typeof zone === 'string' && zone !== this.zoneId);
  };

  /** Returns the regions whose owner, epoch or planned zone has changed. */
  observe({ regions, plan }: Placement): number[] {
    if (regions === this.regions && plan === this.planText) return [];
    const before = { plan: this.plan, owners: this.owners };
    if (plan !== this.planText) this.plan = JSON.parse(plan ?? '[]') as Plan;
    this.planText = plan;
    this.regions = regions;
    this.owners = new Map(regions.map((owner) => [owner.region, owner]));
    const changed: number[] = [];
    for (const [place, region] of this.atlas.regions.entries()) {
      const [was, is] = [before.owners.get(region), this.owners.get(region)];
      const same = was?.zoneId === is?.zoneId && was?.epoch === is?.epoch && before.plan[place] === this.plan[place];
      if (!same) changed.push(region);
    }
    return changed;
  }
}
