import type { Model } from '../model/model.ts';
import type { Point } from '../model/space.ts';
import { bordersOf } from '../schema/borders.ts';
import { Area } from './area.ts';
import type { Atlas } from './atlas.ts';

/** What the Atlas says about one region, in fine units. */
export interface Territory {
  /** Whether an entity at this point stays: it is in the region, or in its handoff margin. */
  keeps(at: Point): boolean;
  /** Whether the region's viewers may see this point. */
  reaches(at: Point): boolean;
  /** Whether this point is so deep inside that no other region's viewers can see it. */
  conceals(at: Point): boolean;
  /** The region that a point belongs to. */
  regionAt(at: Point): number;
}

/** All that a region's viewers may see. */
export function reachOf(atlas: Atlas, { spec, space }: Model, region: number): Area {
  return new Area(atlas.bounds(region), bordersOf(spec).reach, space.finePerUnit);
}

export function territoryOf(atlas: Atlas, model: Model, region: number): Territory {
  const { spec, space } = model;
  const home = new Area(atlas.bounds(region), bordersOf(spec).margin, space.finePerUnit);
  const sight = reachOf(atlas, model, region);
  const interior = new Area(atlas.bounds(region), -bordersOf(spec).narrowest, space.finePerUnit);
  return {
    keeps: (at) => home.contains(at),
    reaches: (at) => sight.contains(at),
    conceals: (at) => interior.contains(at),
    regionAt: ({ x, y }) => atlas.at(space.x.fromFine(x), space.y.fromFine(y)),
  };
}
