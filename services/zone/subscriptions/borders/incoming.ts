import { type BitReader, WireError } from '../../../../lib/model/bits.ts';
import type { Model } from '../../../../lib/model/model.ts';
import { readPacketHeader, SEQUENCES } from '../../../../lib/replication/version-stream.ts';
import type { Atlas } from '../../../../lib/topology/atlas.ts';
import type { Troubles } from '../../telemetry/troubles.ts';
import type { Ghosts } from './ghosts.ts';
import { readSectionStart, readTail, type SectionTail, SILENT_TICKS, type SummaryHeader } from './message.ts';

/** Summaries that wait for their tick. When there are more, they are dropped and a keyframe mends the gap. */
const MAX_WAITING = 64;
/** After this many summaries in a row that came too late, a zone is not waited for, until as many have come in time. */
const HABIT = 3;

/** What is done with a summary's sections. */
export interface SectionReader {
  /** The ghosts of a region under a new epoch, or under one that had ended. */
  open(region: number, epoch: number): Ghosts;
  /** Their audience has changed. */
  widen(): void;
  /** Their zone has ended their stream, unless it has gone silent. */
  close(ghosts: Ghosts, isSilent: boolean): void;
  takeTail(tail: SectionTail, tick: number): void;
}

/** The summaries that one other zone sends to this one. */
export class IncomingSummaries {
  /** By region. */
  readonly ghosts = new Map<number, Ghosts>();
  /** It has applied a keyframe, and every summary since. */
  synced = false;
  /** The tick of the last summary that was applied. */
  appliedTick = -Infinity;
  private readonly waiting: { header: SummaryHeader; source: BitReader }[] = [];
  private newest: SummaryHeader | null = null;
  /** What has been received since the last keyframe has no gap. */
  private whole = false;
  /** This zone's own tick when it last applied one. They differ where the bus is slow. */
  private heardTick: number;
  private stopped = false;
  private punctual = true;
  private exceptions = 0;

  constructor(
    private readonly model: Model,
    private readonly atlas: Atlas,
    private readonly sections: SectionReader,
    private readonly troubles: Troubles,
    tick: number,
  ) {
    this.heardTick = tick;
  }

  get needsKeyframe(): boolean {
    return !this.whole;
  }

  /** For how many ticks nothing has been applied, and nothing waits to be. */
  silenceAt(tick: number): number {
    return this.waiting.length > 0 ? 0 : tick - this.heardTick;
  }

  /** Whether a summary that has yet to be applied ends some region's stream. */
  get isParting(): boolean {
    return this.waiting.some(({ header }) => header.parting);
  }

  /** Whether the summary of this tick is worth waiting for. */
  awaits(tick: number): boolean {
    return this.whole && this.punctual && this.newest!.tick < tick && tick - this.newest!.tick <= SILENT_TICKS;
  }

  /** `inTime` says that waiting for it would not have been in vain. */
  receive(header: SummaryHeader, source: BitReader, inTime: boolean): void {
    const follows = this.whole && header.sequence === (this.newest!.sequence + 1) % SEQUENCES;
    this.newest = header;
    this.exceptions = inTime === this.punctual ? 0 : this.exceptions + 1;
    if (this.exceptions === HABIT) [this.punctual, this.exceptions] = [inTime, 0];
    if (this.waiting.length === MAX_WAITING) {
      this.troubles.metrics.overflows.inc({ queue: 'summaries' });
      this.fail();
    } else if (!follows && !header.keyframe) this.noteGap();
    this.whole ||= header.keyframe;
    if (this.whole) this.waiting.push({ header, source });
  }

  /** Applies the summaries up to a tick. */
  apply(tick: number): void {
    while (this.waiting.length > 0 && this.waiting[0].header.tick <= tick) {
      const { header, source } = this.waiting.shift()!;
      this.setStopped(null);
      try {
        this.applyOne(header, source);
        this.synced = true;
        this.appliedTick = header.tick;
        this.heardTick = tick;
      } catch (error) {
        if (!(error instanceof WireError)) throw error;
        this.troubles.logger.warn({ from: header.from, cause: error.message }, 'a border summary could not be read');
        this.fail();
      }
    }
    if (!this.whole && this.waiting.length === 0) this.synced = false;
    if (tick - this.heardTick >= SILENT_TICKS) this.setStopped(this.heardTick + SILENT_TICKS);
  }

  /** To be called when it has been silent too long. One that still had regions to show will need a keyframe. */
  close(): void {
    if (this.ghosts.size > 0) this.noteGap();
    for (const ghosts of this.ghosts.values()) this.end(ghosts, true);
  }

  private applyOne({ tick, keyframe }: SummaryHeader, source: BitReader): void {
    const { sections, model } = this;
    const unnamed = new Set(keyframe ? this.ghosts.values() : []);
    for (let start; (start = readSectionStart(source, this.atlas));) {
      const { region, audience } = start;
      const packet = audience === 0 ? null : readPacketHeader(source);
      let ghosts = this.ghosts.get(region);
      if (ghosts) unnamed.delete(ghosts);
      if (ghosts && ghosts.epoch !== packet?.epoch) this.end(ghosts);
      if (!packet) continue;

      ghosts = this.ghosts.get(region) ?? sections.open(region, packet.epoch);
      this.ghosts.set(region, ghosts);
      if (audience !== ghosts.audience) sections.widen();
      ghosts.read(source, packet, audience);
      const tail = readTail(source, model, region, tick);
      if (ghosts.believed) sections.takeTail(tail, tick);
    }
    for (const ghosts of unnamed) this.end(ghosts);
  }

  private end(ghosts: Ghosts, isSilent = false): void {
    this.ghosts.delete(ghosts.region);
    this.sections.close(ghosts, isSilent);
  }

  private setStopped(tick: number | null): void {
    if (this.stopped === (tick !== null)) return;
    this.stopped = tick !== null;
    for (const ghosts of this.ghosts.values()) ghosts.stopAt(tick);
  }

  private noteGap(): void {
    if (this.whole) this.troubles.metrics.resyncs.inc();
    this.whole = false;
  }

  private fail(): void {
    this.noteGap();
    this.waiting.length = 0;
  }
}
