import type { Model } from '../../../../lib/model/model.ts';
import type { Point } from '../../../../lib/model/units.ts';
import type { Table } from '../../../../lib/replication/table.ts';
import { farReachOf } from '../../../../lib/schema/borders.ts';
import type { Block, Grid } from '../../../../lib/topology/grid.ts';
import type { Export } from './outgoing.ts';

/** What a far border asks of the zone that has its region. */
export interface FarPeers {
  /** The other zones that have a region, or are to have it. */
  zonesOf(region: number): readonly string[];
  exportTo(zone: string): Export;
  /** It needs `endTick`. */
  noteBusy(border: FarBorder): void;
}

interface Held {
  /** The regions within its reach. */
  block: Block;
  exports: readonly Export[];
}

/**
 * Sends a region's entities of far-seen kinds to each zone that has a region within their reach, neighbour or not. A
 * zone that has none near hears nothing.
 */
export class FarBorder {
  /** By copy. */
  private readonly held = new Map<number, Held>();
  /** How many of those each export holds. */
  private readonly counts = new Map<Export, number>();
  /** Those that have none left. They end once that has been sent, since only a drop can say that one has despawned. */
  private emptied = new Set<Export>();
  private ending = new Set<Export>();

  constructor(
    private readonly model: Model,
    private readonly table: Table,
    private readonly grid: Grid,
    private readonly peers: FarPeers,
  ) {}

  /** It has something to do in `endTick`. */
  get isBusy(): boolean {
    return this.emptied.size + this.ending.size > 0;
  }

  isFarSeen(copy: number): boolean {
    return this.table.isFarSeen(this.table.copies.slots[copy]);
  }

  exportsOf(copy: number): readonly Export[] {
    return this.held.get(copy)?.exports ?? [];
  }

  place(copy: number, at: Point): void {
    if (!this.isFarSeen(copy)) return;
    const block = this.blockAround(copy, at);
    if (!this.held.get(copy)?.block.every((edge, i) => edge === block[i])) this.holdFor(copy, block, false);
  }

  narrow(copy: number, destination: Point | null): void {
    const before = this.held.get(copy)?.block;
    if (!before) return;
    if (!destination) return this.remove(copy, false);
    const block = this.blockAround(copy, destination).map((edge, i) => (i < 2 ? Math.max : Math.min)(edge, before[i]));
    if (block.some((edge, i) => edge !== before[i])) this.holdFor(copy, block as unknown as Block, false);
  }

  remove(copy: number, despawned: boolean): void {
    if (this.held.has(copy)) this.holdFor(copy, null, despawned);
  }

  /** Some region's owner has changed. */
  retarget(): void {
    for (const [copy, { block }] of this.held) this.holdFor(copy, block, false);
  }

  /** Before a tick's summaries are written. */
  endTick(): void {
    for (const each of this.ending) if (!this.counts.has(each) && !this.emptied.has(each)) each.setFar(false);
    [this.ending, this.emptied] = [this.emptied, new Set()];
  }

  close(): void {
    for (const each of [...this.counts.keys(), ...this.emptied, ...this.ending]) each.setFar(false);
  }

  private blockAround(copy: number, at: Point): Block {
    const { spec, units } = this.model;
    const reach = farReachOf(spec, this.table.kindOf(this.table.copies.slots[copy]).name);
    return this.grid.around(units.x.fromFine(at.x), units.y.fromFine(at.y), reach);
  }

  private holdFor(copy: number, block: Block | null, despawned: boolean): void {
    const { counts, peers } = this;
    const zones = new Set(block ? this.grid.regionsIn(block).flatMap((region) => peers.zonesOf(region)) : []);
    const [before, exports] = [this.exportsOf(copy), Array.from(zones, (zone) => peers.exportTo(zone))];
    for (const each of exports.filter((one) => !before.includes(one))) {
      each.setFar(true);
      each.hold(copy);
      counts.set(each, (counts.get(each) ?? 0) + 1);
    }
    for (const each of before.filter((one) => !exports.includes(one))) {
      each.release(copy, despawned);
      if (counts.set(each, counts.get(each)! - 1).get(each) === 0 && counts.delete(each)) this.emptied.add(each);
    }
    if (this.emptied.size > 0) peers.noteBusy(this);
    if (block) this.held.set(copy, { block, exports });
    else this.held.delete(copy);
  }
}
