import { PRECISION, RADIUS, STATES, headingByte, type Trace } from './workloads.ts';

/** An entity as some contender's client decoded it. */
export interface Seen {
  x: number;
  y: number;
  /** In 256ths of a turn. */
  heading: number;
  hp: number;
  state: string;
}

/**
 * Throws unless a decoded view, by index in the trace, is what a brute-force search of the trace gives. One that has
 * teleported in this tick is left out, since it may be shown a tick later.
 */
export function checkView(trace: Trace, viewer: number, view: ReadonlyMap<number, Seen>): void {
  const self = trace.walkers[viewer];
  const band = 3 * PRECISION;
  trace.walkers.forEach((walker, index) => {
    const distance = Math.sqrt((walker.x - self.x) ** 2 + (walker.y - self.y) ** 2);
    const seen = view.get(index);
    const precision = trace.workload.detail?.findLast(({ beyond }) => distance > beyond)?.precision ?? PRECISION;
    const right = seen
      ? distance <= RADIUS + band && matches(seen, trace, index, precision)
      : distance >= RADIUS - band;
    if (!right && trace.sinceJump[index] > 0)
      throw new Error(`viewer ${viewer} has ${JSON.stringify(seen)} for ${JSON.stringify(walker)}`);
  });
}

export function matches(seen: Seen, trace: Trace, index: number, precision = PRECISION): boolean {
  const walker = trace.walkers[index];
  const tolerance = precision * 1.01;
  return (
    Math.abs(seen.x - walker.x) <= tolerance &&
    Math.abs(seen.y - walker.y) <= tolerance &&
    seen.heading === headingByte(walker) &&
    seen.hp === walker.hp &&
    seen.state === STATES[walker.state]
  );
}
