import { Neighbourhood } from './neighbourhood.ts';
import { Trace, headingByte, type Workload } from './workloads.ts';

const BASELINE_AGE = 3;

/** Bytes for one client and one tick. */
export interface JsonSizes {
  world: number;
  inView: number;
  changed: number;
}

/** Arrays of JSON objects. "Changed" holds the entities in view that differ from a baseline three ticks old. */
export function runJson(workload: Workload, ticks: number): JsonSizes {
  const trace = new Trace(workload);
  const neighbourhood = new Neighbourhood(trace);
  const history: string[][] = [];
  const sizes = { world: 0, inView: 0, changed: 0 };
  const meanLength = (rows: string[]): number =>
    JSON.stringify(rows.map((row) => JSON.parse(row) as unknown)).length / ticks;
  const viewers = Math.min(100, workload.size);
  while (history.length < BASELINE_AGE + ticks) {
    trace.step();
    const rows = trace.walkers.map((walker, id) => {
      const { x, y, hp, state } = walker;
      return JSON.stringify({ id, x: +x.toFixed(2), y: +y.toFixed(2), heading: headingByte(walker), hp, state });
    });
    const baseline = history.at(-BASELINE_AGE);
    history.push(rows);
    if (!baseline) continue;
    sizes.world += meanLength(rows);
    neighbourhood.follow();
    for (let viewer = 0; viewer < viewers; viewer++) {
      neighbourhood.update(viewer);
      const members = neighbourhood.rings[viewer].members;
      sizes.inView += meanLength(members.map((id) => rows[id])) / viewers;
      sizes.changed += meanLength(members.filter((id) => rows[id] !== baseline[id]).map((id) => rows[id])) / viewers;
    }
  }
  return sizes;
}
