import type { KindModel, Model } from '../model/model.ts';
import type { Point } from '../model/units.ts';
import { bordersOf, farReachOf } from '../schema/borders.ts';
import { Area } from './area.ts';
import type { Atlas } from './atlas.ts';
import type { Grid } from './grid.ts';

/** What the Atlas says about one region, in fine units. */
export interface Territory {
  /** Whether an entity at this point stays: it is in the region, or in its handoff margin. */
  keeps(at: Point): boolean;
  /** Whether the region's viewers may see an entity of this kind there. */
  reaches(at: Point, kind: KindModel): boolean;
  /** Whether no other region's viewers can see an entity of this kind there. */
  conceals(at: Point, kind: KindModel): boolean;
  /** The region that a point belongs to. */
  regionAt(at: Point): number;
}

/** All that a region's viewers may see, but for far-seen kinds. */
export function reachOf(grid: Grid, { spec, units }: Model, region: number): Area {
  return new Area(grid.bounds(region), bordersOf(spec).reach, units.finePerUnit);
}

export function territoryOf(atlas: Atlas, model: Model, region: number): Territory {
  const { spec, units } = model;
  const grid = atlas.gridOf(region);
  if (!grid) return { keeps: () => true, reaches: () => true, conceals: () => true, regionAt: () => region };
  const areaOf = (grownBy: number): Area => new Area(grid.bounds(region), grownBy, units.finePerUnit);
  const home = areaOf(bordersOf(spec).margin);
  const sight = reachOf(grid, model, region);
  const interior = areaOf(-bordersOf(spec).narrowest);
  const farSights = model.kinds.list.map(({ name }) =>
    farReachOf(spec, name) > 0 ? areaOf(farReachOf(spec, name)) : null,
  );
  return {
    keeps: (at) => home.contains(at),
    reaches: (at, kind) => (farSights[kind.index] ?? sight).contains(at),
    conceals: (at, kind) => interior.contains(at) && !farSights[kind.index],
    regionAt: ({ x, y }) => grid.at(units.x.fromFine(x), units.y.fromFine(y)),
  };
}
