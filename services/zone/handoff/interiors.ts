import type { Table } from '../../../lib/replication/table.ts';
import { Track } from '../../../lib/replication/track.ts';
import { grown } from '../../../lib/runtime/columns.ts';
import type { Territory } from '../../../lib/topology/territory.ts';
import type { Region } from '../region/region.ts';
import { shownValues } from './shown-values.ts';

/** A few milliseconds' work. */
const RELEASES_PER_TICK = 5000;

/** A region that is being loaded. */
export class Staged {
  /** By index: its copy plus one, or 0. */
  copies = new Int32Array(0);
  /** How many more entities it is likely to get. */
  private toCome = 0;

  constructor(
    readonly region: Region,
    readonly territory: Territory,
  ) {}

  get expected(): number {
    return this.toCome;
  }

  /** Takes the number of records that the store has. The rest are likely to be of the same mix as those so far. */
  noteSize(size: number): void {
    const { entities, records } = this.region;
    this.toCome =
      records.count > 0 ? Math.max(0, Math.ceil(((size - records.count) * entities.size) / records.count)) : 0;
  }
}

/**
 * What stands deep inside a region can be seen only from within it. So it is put in the table while the region loads,
 * and taken out little by little after the region has gone, and neither the first tick nor the last has that to do.
 */
export class Interiors {
  /** The zone waits for a patch, and so has no viewer. All that stands still can then go in the table. */
  isUnwatched = false;
  private readonly staged = new Set<Staged>();
  /** By region. */
  private readonly retired = new Map<number, number[]>();

  constructor(private readonly table: Table) {}

  stage(region: Region, territory: Territory): Staged {
    const staged = new Staged(region, territory);
    this.staged.add(staged);
    return staged;
  }

  /** The region will not start. */
  discard(staged: Staged): void {
    if (!this.staged.delete(staged)) return;
    this.retire(
      staged.region.index,
      Array.from(staged.copies.filter(Boolean), (copy) => copy - 1),
    );
  }

  /** The region starts. Returns its copies by index, plus one. Their tick is 0, so that any other source's word wins. */
  open(staged: Staged): Int32Array<ArrayBuffer> {
    this.release(staged.region.index, Infinity);
    this.update(staged);
    this.staged.delete(staged);
    return staged.copies;
  }

  /** Takes copies that stand still in the interior of a region that has gone. */
  retire(region: number, copies: readonly number[]): void {
    this.retired.set(region, (this.retired.get(region) ?? []).concat(copies));
  }

  /** Once a tick, before the table advances. */
  step(): void {
    let [left, expected] = [RELEASES_PER_TICK, 0];
    for (const region of this.retired.keys()) left -= this.release(region, left);
    for (const staged of this.staged) expected += staged.expected + staged.region.records.renewedCount;
    this.table.expect(expected);
    for (const staged of this.staged) this.update(staged);
  }

  private release(region: number, most: number): number {
    const copies = this.retired.get(region) ?? [];
    const count = Math.min(most, copies.length);
    for (let left = count; left > 0; left--) this.table.release(copies.pop()!, false);
    if (copies.length === 0) this.retired.delete(region);
    return count;
  }

  private update(staged: Staged): void {
    const { table } = this;
    const { entities, records, residents, index: region } = staged.region;
    if (staged.copies.length < entities.end) staged.copies = grown(staged.copies, entities.end + staged.expected);
    const { copies, territory } = staged;
    records.takeRenewed((index) => {
      if (copies[index] !== 0) table.release(copies[index] - 1, false);
      copies[index] = 0;
      if (!entities.isPresent(index) || residents.isRestless(index) || residents.newcomers.has(index)) return;
      const [at, kind] = [entities.states.pointOf(index), entities.kindOf(index)];
      if (!(this.isUnwatched ? territory.keeps(at) : territory.conceals(at, kind))) return;
      const values = shownValues(kind, entities.states.values[index]);
      copies[index] = table.add(entities.idOf(index), kind, region, 0, Track.still(table.tick, at), values) + 1;
    });
  }
}
