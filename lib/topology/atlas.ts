import { siteIdOf, spacesOf } from '../schema/spaces.ts';
import { Grid } from './grid.ts';

/** A grid for each seamless space. An instance is a region that is in none of them, and has no neighbours. */
export class Atlas {
  /** The main space's comes first. */
  readonly grids: readonly Grid[];
  /** Every grid's, in that order. A plan has an entry for each. */
  readonly regions: readonly number[];
  private readonly places: ReadonlyMap<number, number>;
  /** By name, and by first region. */
  private readonly index: ReadonlyMap<string | number, Grid>;

  constructor(private readonly spec: Parameters<typeof spacesOf>[0]) {
    this.grids = spacesOf(spec).flatMap(([name, space]) => (space.instances ? [] : new Grid(name, space)));
    this.regions = this.grids.flatMap(({ first, count }) => Array.from({ length: count }, (_, i) => first + i));
    this.places = new Map(this.regions.map((region, place) => [region, place]));
    this.index = new Map(this.grids.flatMap((grid) => [grid.name, grid.first].map((key) => [key, grid] as const)));
  }

  get count(): number {
    return this.regions.length;
  }

  /** Its place in `regions`, or -1. */
  placeOf(region: number): number {
    return this.places.get(region) ?? -1;
  }

  gridOf(region: number): Grid | undefined {
    return this.index.get(siteIdOf(region));
  }

  gridNamed(name: string): Grid | undefined {
    return this.index.get(name);
  }

  hasSpace(name: string): boolean {
    return this.index.has(name) || this.spec.spaces?.[name] !== undefined;
  }

  neighbours(region: number): number[] {
    return this.gridOf(region)?.neighbours(region) ?? [];
  }
}
