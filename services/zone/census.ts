import type { ZoneDetails } from '../../lib/cluster/members.ts';
import { spacesOf } from '../../lib/schema/spaces.ts';
import type { SchemaSpec } from '../../lib/schema/spec.ts';
import type { HostedRegion } from './placement/hosted-region.ts';
import type { ZoneMetrics } from './telemetry/metrics.ts';

/** Counts what a zone runs, for its metrics and its beat. */
export function takeCensus(
  spec: SchemaSpec,
  regions: Iterable<HostedRegion>,
  metrics: ZoneMetrics,
): Pick<ZoneDetails, 'entities' | 'instances' | 'shelved'> {
  const bySpace = new Map(spacesOf(spec).map(([name]) => [name, { entities: 0, avatars: 0, regions: 0 }]));
  let [entities, awakeKeys, shelved] = [0, 0, 0];
  for (const { region, hasEnded } of regions) {
    const counts = bySpace.get(region.site.name)!;
    counts.entities += region.entities.size - region.woken.records.size;
    counts.avatars += region.residents.avatars.size;
    counts.regions += +!hasEnded;
    awakeKeys += region.woken.records.size;
    shelved += region.shelf.size;
  }
  const instances: Record<string, number> = {};
  for (const [space, counts] of bySpace) {
    entities += counts.entities;
    metrics.spaceEntities.set({ space }, counts.entities);
    metrics.spaceAvatars.set({ space }, counts.avatars);
    if (!spec.spaces?.[space]?.instances) continue;
    metrics.instances.set({ space }, counts.regions);
    if (counts.regions > 0) instances[space] = counts.regions;
  }
  metrics.entities.set(entities);
  metrics.awakeKeys.set(awakeKeys);
  return { entities, instances, shelved: shelved || undefined };
}
