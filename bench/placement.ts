import { seededRandom } from '../lib/runtime/random.ts';
import { Atlas } from '../lib/topology/atlas.ts';
import { balance, place, type Plan } from '../lib/topology/placement.ts';
import { quantile } from './statistics.ts';

const SIDE = 64;
const ZONE_COUNTS = [2, 3, 4, 8, 16, 32, 64];
const RUNS = 7;

export interface PlacementCase {
  by: 'number' | 'weight';
  /** How many there are after the change. */
  zones: number;
  change: 'start' | 'join' | 'leave';
  /** The median of several runs. */
  ms: number;
}

export interface PlacementFigures {
  regions: number;
  /** The first call, which is also compiled if the process has made none before. */
  firstMs: number;
  worst: PlacementCase;
  cases: PlacementCase[];
}

/** Times placement from nothing, and when a zone joins or leaves. The weights have a busy quarter. */
export function measurePlacement(): PlacementFigures {
  const grid = new Atlas({ world: { width: SIDE, height: SIDE, regions: [SIDE, SIDE] } });
  const random = seededRandom(1);
  const isBusy = (region: number): boolean => region % SIDE < SIDE / 2 && region < grid.count / 2;
  const weights = Array.from({ length: grid.count }, (_, region) => (0.01 + random() ** 2) * (isBusy(region) ? 10 : 1));
  const planners = {
    number: (zones: string[], plan: Plan) => place(grid, zones, plan),
    weight: (zones: string[], plan: Plan) => balance(grid, zones, plan, weights),
  };
  const named = (count: number): string[] => Array.from({ length: count }, (_, i) => `zone-${i}`);

  const firstMs = timed(() => planners.number(named(2), []));
  const cases = (['number', 'weight'] as const).flatMap((by) =>
    ZONE_COUNTS.flatMap((count) => {
      const zones = named(count);
      const before = {
        start: [],
        join: planners[by](named(count - 1), []),
        leave: planners[by](['gone', ...zones], []),
      };
      return (['start', 'join', 'leave'] as const).map((change): PlacementCase => {
        const runs = Array.from({ length: RUNS }, () => timed(() => planners[by](zones, before[change])));
        return { by, zones: count, change, ms: quantile(runs, 0.5) };
      });
    }),
  );
  return { regions: grid.count, firstMs, worst: cases.reduce((a, b) => (b.ms > a.ms ? b : a)), cases };
}

function timed(work: () => unknown): number {
  const start = performance.now();
  work();
  return performance.now() - start;
}
