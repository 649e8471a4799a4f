import type { BitWriter } from '../../../../lib/model/bits.ts';
import type { Model } from '../../../../lib/model/model.ts';
import { copySource } from '../../../../lib/replication/sources.ts';
import type { Table } from '../../../../lib/replication/table.ts';
import { SEQUENCES, StreamWriter } from '../../../../lib/replication/version-stream.ts';
import {
  emptyTail,
  endSections,
  FAR,
  type SectionTail,
  writeSectionStart,
  writeSummaryHeader,
  writeTail,
} from './message.ts';

/** What one region shows to one other zone. */
export class Export {
  readonly writer: StreamWriter;
  /** A bit for each of the region's neighbours that the zone has, or is to have, and `FAR`. At none, it has ended. */
  audience = 0;
  private changed: number[] = [];
  private tail = emptyTail();

  constructor(
    private readonly model: Model,
    table: Table,
    readonly region: number,
    epoch: number,
    /** Those that have a section in the next summary. */
    private readonly unsent: Set<Export>,
  ) {
    this.writer = new StreamWriter(model, copySource(table), epoch);
  }

  setSides(sides: number): void {
    this.setAudience(sides | (this.audience & FAR));
  }

  setFar(isFar: boolean): void {
    this.setAudience(isFar ? this.audience | FAR : this.audience & ~FAR);
  }

  setAudience(audience: number): void {
    if (audience !== this.audience) this.unsent.add(this);
    this.audience = audience;
  }

  hold(copy: number): void {
    this.writer.hold(copy);
    this.unsent.add(this);
  }

  release(copy: number, despawned: boolean): void {
    this.writer.release(copy, despawned);
    this.unsent.add(this);
  }

  touch(copy: number): void {
    if (this.changed.push(copy) === 1) this.unsent.add(this);
  }

  append<List extends keyof SectionTail>(list: List, item: SectionTail[List][number]): void {
    (this.tail[list] as unknown[]).push(item);
    this.unsent.add(this);
  }

  /** Whether this tick's section names an entity that has no row. */
  mentions(id: number): boolean {
    return this.tail.buried.includes(id) || this.tail.passed.includes(id);
  }

  writeSection(out: BitWriter, tick: number): void {
    writeSectionStart(out, this.region, this.audience);
    if (this.audience === 0) return;
    this.writer.writePacket(out, tick, this.changed);
    writeTail(out, this.model, this.tail, tick);
    this.changed = [];
    this.tail = emptyTail();
  }
}

/** All that this zone shows to one other. */
export class OutgoingSummaries {
  /** By region. */
  private readonly exports = new Map<number, Export>();
  private readonly unsent = new Set<Export>();
  private keyframe = true;

  constructor(
    private readonly model: Model,
    private readonly table: Table,
    private readonly from: string,
    /** Start it from the tick, so that these summaries are not taken for the sequel of some earlier ones. */
    private sequence: number,
  ) {}

  get isOver(): boolean {
    return this.exports.size === 0;
  }

  /** The one that is going on, or else a new one. */
  exportOf(region: number, epoch: number): Export {
    const known = this.exports.get(region);
    if (known && known.audience !== 0) return known;
    const made = new Export(this.model, this.table, region, epoch, this.unsent);
    this.exports.set(region, made);
    return made;
  }

  requestKeyframe(): void {
    this.keyframe = true;
  }

  /** A summary goes out every tick, even an empty one: its reader waits for it. */
  write(out: BitWriter, tick: number): Uint8Array {
    const { from, keyframe, exports, unsent } = this;
    this.sequence = (this.sequence + 1) % SEQUENCES;
    const parting = [...unsent].some(({ audience }) => audience === 0);
    writeSummaryHeader(out.reset(), { from, tick, sequence: this.sequence, keyframe, parting });
    for (const each of keyframe ? exports.values() : unsent) {
      if (keyframe) each.writer.requestKeyframe();
      each.writeSection(out, tick);
      if (each.audience === 0 && exports.get(each.region) === each) exports.delete(each.region);
    }
    unsent.clear();
    this.keyframe = false;
    return endSections(out);
  }
}
