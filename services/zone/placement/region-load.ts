import type { Region } from '../region/region.ts';

/** A viewer costs about as much as this many entities that merely move. */
const VIEWER_WEIGHT = 5;
/** What one of those costs at least. It keeps loads meaningful on a clock that does not run while a tick does. */
const LEAST_MS = 0.0005;
/** The estimate moves by these shares towards each sample: fast at first, and then slowly. */
const FIRST_STEP = 0.25;
const STEP = 0.02;
/** A load is known after this many ticks, and forgotten after as many in which the region was idle. */
export const MEASURING_TICKS = 40;

/** A running median of the time that a region takes in a tick. A mean would follow every pause of the machine. */
class RegionLoad {
  ms = 0;
  busyTick = 0;
  private samples = 0;

  get known(): boolean {
    return this.samples >= MEASURING_TICKS;
  }

  add(sampleMs: number): void {
    const step = this.ms * (this.known ? STEP : FIRST_STEP);
    this.ms = this.samples++ === 0 ? sampleMs : Math.min(Math.max(sampleMs, this.ms - step), this.ms + step);
  }
}

/** What each busy region costs, for placement. */
export class RegionLoads {
  private readonly loads = new Map<Region, RegionLoad>();
  /** In this tick so far. */
  private readonly rulesMs = new Map<Region, number>();

  noteRules(region: Region, ms: number): void {
    this.rulesMs.set(region, (this.rulesMs.get(region) ?? 0) + ms);
  }

  /** Rules are timed by region. The rest of a tick's work is shared out by what each region has that causes it. */
  shareOut(workMs: number, tick: number): void {
    const { loads, rulesMs } = this;
    const sizeOf = ({ residents }: Region): number => 1 + residents.awake.size + VIEWER_WEIGHT * residents.avatars.size;
    let [restMs, size] = [workMs, 0];
    for (const [region, ms] of rulesMs) [restMs, size] = [restMs - ms, size + sizeOf(region)];
    const msEach = Math.max(LEAST_MS, restMs / size);
    for (const [region, ms] of rulesMs) {
      const load = loads.get(region) ?? new RegionLoad();
      loads.set(region, load);
      load.add(ms + msEach * sizeOf(region));
      load.busyTick = tick;
    }
    for (const [region, load] of loads) {
      if (tick - load.busyTick >= MEASURING_TICKS) loads.delete(region);
      else if (load.busyTick !== tick) load.add(LEAST_MS);
    }
    rulesMs.clear();
  }

  forget(region: Region): void {
    this.loads.delete(region);
    this.rulesMs.delete(region);
  }

  msOf(region: Region): number {
    return this.loads.get(region)?.ms ?? 0;
  }

  /** By region of a seamless space: the share of a tick that it takes. */
  report(tickMs: number): Record<number, number> {
    const known = [...this.loads].filter(([region, load]) => load.known && !region.instance);
    return Object.fromEntries(known.map(([region, { ms }]) => [region.index, +(ms / tickMs).toFixed(5)]));
  }
}
