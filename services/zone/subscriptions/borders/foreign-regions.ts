import type { Model } from '../../../../lib/model/model.ts';
import type { EmittedEvent } from '../../../../lib/replication/nearby-event.ts';
import type { Table } from '../../../../lib/replication/table.ts';
import { Ghosts } from './ghosts.ts';
import type { SectionReader } from './incoming.ts';
import { type SectionTail, SILENT_TICKS } from './message.ts';

/** A nearby event that is this late is dropped, since it can no longer be told from a repeat. */
const EVENT_TICKS = 20;

/** How long a far-seen entity stays when its zone has gone silent. It covers a failover. */
const FAILOVER_MS = 5000;

/** Copies whose source has ended. They stay in the table until their region is heard from in some other way. */
interface Leftovers {
  region: number;
  copies: readonly number[];
  stopTick: number | null;
  /** If some are of a far-seen kind: until when to wait for a next owner that is no neighbour, and may never speak. */
  farUntil: number;
}

/**
 * Decides whose word on each region goes into the table: this zone's own if it runs the region, and else that of the
 * highest epoch. While a region changes hands it keeps the last word, so that nobody sees its entities leave and enter.
 */
export class ForeignRegions implements SectionReader {
  /** Differs whenever some region's believed source, or its audience, may. */
  revision = 0;
  private readonly sources = new Map<number, Ghosts[]>();
  private leftovers: Leftovers[] = [];

  constructor(
    private readonly model: Model,
    private readonly table: Table,
    private readonly isOwn: (region: number) => boolean,
    private readonly hear: (event: EmittedEvent) => void,
  ) {}

  /** The regions whose source has only just ended, so that their next owner's first word is due. */
  get changingHands(): number[] {
    return this.leftovers.flatMap(({ region, stopTick }) => (stopTick === null ? [] : region));
  }

  believedOf(region: number): Ghosts | undefined {
    return this.sources.get(region)?.find(({ believed }) => believed);
  }

  open(region: number, epoch: number): Ghosts {
    const ghosts = new Ghosts(this.model, this.table, region, epoch);
    this.sources.set(region, [...(this.sources.get(region) ?? []), ghosts]);
    this.choose(region);
    return ghosts;
  }

  widen(): void {
    this.revision++;
  }

  close(ghosts: Ghosts, isSilent: boolean): void {
    const { region } = ghosts;
    const rest = this.sources.get(region)!.filter((each) => each !== ghosts);
    if (rest.length > 0) this.sources.set(region, rest);
    else this.sources.delete(region);
    if (ghosts.believed) this.keep(region, ghosts.disbelieve(), isSilent);
    this.choose(region);
  }

  takeTail({ events, buried, passed }: SectionTail, tick: number): void {
    const { table } = this;
    if (tick > table.tick - EVENT_TICKS) events.forEach(this.hear);
    for (const id of buried) table.overrule(id, tick, true);
    for (const id of passed) table.overrule(id, tick, false);
  }

  /** To be called when this zone has started or stopped running a region. */
  choose(region: number): void {
    const sources = this.sources.get(region) ?? [];
    const best = this.isOwn(region) ? undefined : sources.toSorted((a, b) => b.epoch - a.epoch)[0];
    for (const each of sources) if (each.believed && each !== best) this.keep(region, each.disbelieve());
    if (best && !best.believed) best.believe();
    this.revision++;
  }

  keep(region: number, copies: readonly number[], isSilent = false): void {
    const { table } = this;
    const stopTick = table.tick + 1 + SILENT_TICKS;
    const hasFar = table.farPlaces !== null && copies.some((copy) => table.isFarSeen(table.copies.slots[copy]));
    const farUntil = !hasFar ? 0 : isSilent ? table.tick + this.model.ticksIn(FAILOVER_MS) : stopTick;
    this.leftovers.push({ region, copies, stopTick, farUntil });
  }

  /** To be called once this zone's own regions have published the tick. */
  releaseLeftovers(tick: number, isHeard: (region: number) => boolean): void {
    const { table } = this;
    if (this.leftovers.length === 0) return;
    this.leftovers = this.leftovers.filter((leftovers) => {
      const { region, copies, stopTick, farUntil } = leftovers;
      if (isHeard(region) && (tick >= farUntil || this.isOwn(region) || this.believedOf(region))) {
        for (const copy of copies) table.release(copy, false);
        table.doubt(tick);
        return false;
      }
      if (stopTick !== null && tick >= stopTick) {
        for (const copy of copies) table.stop(copy, stopTick);
        leftovers.stopTick = null;
      }
      return true;
    });
  }
}
