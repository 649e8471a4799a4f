import { MAX_REGIONS, siteIdOf } from '../schema/spaces.ts';

/** Tiles lie in rows of this many, which keeps every coordinate an exact integer. */
const ROW = 256;
/** Each is shifted by up to this many radii, so that the grids' wrapped cells don't pile the tiles on one another. */
const SCATTER_RADII = 512;
/** Further than anything is seen from. */
const GAP_RADII = 32;
export const NO_TILE = -1;

/**
 * Gives each space and instance that the table holds anything of its own part of one plane, far from the others. So no
 * search for what is near needs to know of spaces. The main space has tile 0, at the origin.
 */
export class Tiles {
  // By tile: its `siteIdOf`, its origin in track units, and how many copies are on it.
  readonly sites = [0];
  readonly xs = [0];
  readonly ys = [0];
  private readonly holds = [1];
  private readonly bySite = new Map([[0, 0]]);
  private readonly free: number[] = [];
  private readonly pitch: number;

  /** `extent` is the longest side of any space. */
  constructor(
    private readonly radius: number,
    extent: number,
  ) {
    this.pitch = Math.ceil(2 * extent + (SCATTER_RADII + GAP_RADII) * radius);
  }

  find(region: number): number {
    return region < MAX_REGIONS ? 0 : (this.bySite.get(siteIdOf(region)) ?? NO_TILE);
  }

  hold(region: number): number {
    const known = this.find(region);
    const tile = known === NO_TILE ? this.add(siteIdOf(region)) : known;
    this.holds[tile]++;
    return tile;
  }

  release(tile: number): void {
    if (--this.holds[tile] > 0) return;
    this.bySite.delete(this.sites[tile]);
    this.free.push(tile);
  }

  private add(site: number): number {
    const tile = this.free.pop() ?? this.sites.length;
    // The R2 sequence, which covers a square evenly however many are taken.
    const scatter = (step: number): number => Math.floor(((tile * step) % 1) * SCATTER_RADII * this.radius);
    this.sites[tile] = site;
    this.xs[tile] = (tile % ROW) * this.pitch + scatter(0.7548776662466927);
    this.ys[tile] = Math.floor(tile / ROW) * this.pitch + scatter(0.5698402909980532);
    this.holds[tile] = 0;
    this.bySite.set(site, tile);
    return tile;
  }
}
