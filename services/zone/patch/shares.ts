import type { Patch } from '../../../lib/cluster/patch.ts';
import type { RegionOwner } from '../../../lib/store/store.ts';
import type { Atlas } from '../../../lib/topology/atlas.ts';
import { place } from '../../../lib/topology/placement.ts';

/** The share of each of the Atlas's regions. Those that are together stay so, since their load has been balanced. */
export function shareOut(atlas: Atlas, patch: Patch, regions: readonly RegionOwner[]): number[] {
  const owners = new Map(regions.map(({ region, zoneId }) => [region, patch.zones.indexOf(zoneId ?? '')]));
  const inherited = atlas.regions.map((region) => owners.get(region) ?? -1);
  const placed = place(atlas, Object.keys(patch.holders), inherited.map(String));
  return inherited.map((share, i) => (share >= 0 ? share : Number(placed[i])));
}
