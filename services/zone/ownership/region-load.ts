import type { Region } from './region.ts';

/** A viewer costs about as much as this many entities that merely move. */
const VIEWER_WEIGHT = 5;
/** What one of those costs at least. It keeps loads meaningful on a clock that does not run while a tick does. */
const LEAST_MS = 0.0005;
/** The estimate moves by these shares towards each sample: fast at first, and then slowly. */
const FIRST_STEP = 0.25;
const STEP = 0.02;
const FIRST_SAMPLES = 40;

/** A running median of the time that a region takes in a tick. A mean would follow every pause of the machine. */
export class RegionLoad {
  ms = 0;
  /** In this tick so far. */
  rulesMs = 0;
  private samples = 0;

  get known(): boolean {
    return this.samples >= FIRST_SAMPLES;
  }

  add(sampleMs: number): void {
    const step = this.ms * (this.known ? STEP : FIRST_STEP);
    this.ms = this.samples++ === 0 ? sampleMs : Math.min(Math.max(sampleMs, this.ms - step), this.ms + step);
    this.rulesMs = 0;
  }
}

/** Rules are timed by region. The rest of a tick's work is shared out by what each region has that causes it. */
export function shareOutLoad(regions: readonly Region[], workMs: number): void {
  const sizeOf = ({ avatars, awake }: Region): number => 1 + awake.size + VIEWER_WEIGHT * avatars.size;
  const restMs = regions.reduce((rest, { load }) => rest - load.rulesMs, workMs);
  const msEach = Math.max(LEAST_MS, restMs / regions.reduce((sum, region) => sum + sizeOf(region), 0));
  for (const region of regions) region.load.add(region.load.rulesMs + msEach * sizeOf(region));
}
