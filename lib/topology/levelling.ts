import { Ranking } from './ranking.ts';

/** Moves start when the busiest zone is this far above the mean, or the idlest this far below it. */
const UNEVEN = { above: 1.2, below: 0.5 };
/** They end when the gap between the two is within this share of the mean, or no instance could narrow it. */
const NEAR = 0.16;
const LEAST_GAP = 2;

export interface Transfer {
  from: string;
  to: string;
  weight: number;
}

/**
 * How much weight should pass between zones to even them out, where an instance weighs 1 or more. Every zone works out
 * the same, and does its own part.
 */
export function level(weights: ReadonlyMap<string, number>): Transfer[] {
  const zones = [...weights.keys()];
  const loads = new Ranking([...weights.values()]);
  const mean = [...weights.values()].reduce((sum, weight) => sum + weight, 0) / zones.length;
  const ends = (): [number, number] => [loads.at(zones.length - 1), loads.at(0)];
  const [most, least] = ends().map((zone) => loads.loadOf(zone));
  if (!(most > UNEVEN.above * mean || least < UNEVEN.below * mean)) return [];

  const transfers = new Map<number, Transfer>();
  for (;;) {
    const [giver, taker] = ends();
    const gap = loads.loadOf(giver) - loads.loadOf(taker);
    if (gap < Math.max(LEAST_GAP, NEAR * mean)) return [...transfers.values()];
    const weight = Math.max(1, Math.floor(Math.min(loads.loadOf(giver) - mean, mean - loads.loadOf(taker), gap / 2)));
    const pair = giver * zones.length + taker;
    transfers.set(pair, { from: zones[giver], to: zones[taker], weight: weight + (transfers.get(pair)?.weight ?? 0) });
    loads.add(giver, -weight);
    loads.add(taker, weight);
  }
}
