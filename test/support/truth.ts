import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Oracle } from './oracle.ts';

export const range = (from, to) => Array.from({ length: Math.max(0, to - from + 1) }, (_, i) => from + i);

/** What the rules of `restless-game.ts` wrote, and for each zone the ticks in which it ran them. */
export function readTruth(cluster, zones) {
  const oracle = new Oracle({ radius: 40, hysteresis: 5, precision: 0.01 });
  const ticksRun = zones.map(({ pid }) => {
    const bytes = readFileSync(join(cluster.dir, `truth-${pid}`));
    const ticks = new Set();
    for (let at = 0; at + 40 <= bytes.length; at += 40) {
      const [tick, id, x, y, hp] = [0, 8, 16, 24, 32].map((offset) => bytes.readDoubleLE(at + offset));
      oracle.record(tick, { id, x, y, hp });
      ticks.add(tick);
    }
    return ticks;
  });
  return { oracle, ticksRun };
}

/** The ticks at which a zone said that it was not on time. An entity in a late handoff stands still until it arrives. */
export function lateTicks(zones) {
  const logged = (msg) => zones.flatMap((zone) => zone.logged(msg));
  return {
    summaries: new Set(logged('late summary').map(({ tick }) => tick)),
    handoffs: new Set(logged('late handoff').flatMap(({ left, tick }) => range(left + 1, tick - 1))),
  };
}
