import type { LimitFunction } from 'p-limit';
import { clamp } from '../../../lib/schema/values.ts';
import { type Claimed, FIRST_PAGE, type RegionPage, type Store } from '../../../lib/store/store.ts';
import type { StoreAccess } from './access.ts';
import { RETRY_MS } from './inbox.ts';

/** Nothing is known yet of the records' size, and most regions of a fine grid have no more. */
const FIRST_COUNT = 16;
/** Redis serves nobody else while it reads a page, and nor does the zone while it takes one in. */
const PAGE_RECORDS = 1000;
const PAGE_CHARACTERS = 1_000_000;
/** How often a reader that has caught up fetches what the owner has written since. */
const FOLLOW_MS = 200;

/** Where a region's records go. */
export interface RecordSink {
  /** How many it holds. */
  readonly count: number;
  take(page: Pick<RegionPage, 'records' | 'size'>): Promise<void>;
  /** Throws what starting the region would, once it holds all of it. */
  rehearse(schemaVersion: number | null): Promise<void>;
}

export interface ReaderHost {
  onReady(): void;
  /** Null unless the region is being loaded for a patch. */
  preload(): { insists: boolean; restMs: number } | null;
}

/** Reads one region in pages. It follows the owner's writes until it is told to claim the region, or to give up. */
export class RegionReader {
  /** It has caught up, or has come as near as the owner's writes let it, so that a claim would take few round trips. */
  ready = false;
  claims = false;
  private cancelled = false;
  /** Counts the calls of `catchUp`. */
  private hurries = 0;
  private interrupt: (() => void) | null = null;

  constructor(
    private readonly access: StoreAccess,
    private readonly region: number,
    /** Shared by a zone's readers, so that long pages don't hold up its ticks and its commits. */
    private readonly inTurn: LimitFunction,
    private readonly host: ReaderHost,
  ) {}

  claim(): void {
    this.claims = true;
    this.interrupt?.();
  }

  catchUp(): void {
    this.ready = false;
    this.hurries++;
    this.interrupt?.();
  }

  cancel(): void {
    this.cancelled = true;
    this.interrupt?.();
  }

  /** Null if it was cancelled, or the store refused. It takes a new sink whenever it has to start again. */
  async read<Sink extends RecordSink>(newSink: () => Sink): Promise<{ sink: Sink; claim: Claimed } | null> {
    for (let attempt = 1; !this.cancelled; attempt++) {
      const sink = newSink();
      const outcome = await this.readInto(sink, `${this.access.zoneId} ${this.access.clock.now()} ${attempt}`);
      this.ready = false;
      if (outcome !== 'lost') return outcome && { sink, claim: outcome };
      await this.rest(RETRY_MS);
    }
    return null;
  }

  private async readInto(sink: RecordSink, token: string): Promise<Claimed | 'lost' | null> {
    const { store, zoneId } = this.access;
    const read = { region: this.region, zoneId, token, mark: 0, lastMark: 0, count: FIRST_COUNT, cursor: FIRST_PAGE };
    let claimed = false;
    /** How many records have come since the scan. */
    let followed = 0;
    const nextPage = async (): ReturnType<Store['load']> => {
      if (this.cancelled) return 'refused';
      const page = await store.load({
        ...read,
        mark: ++read.mark,
        claims: this.claims && !claimed,
        insists: this.host.preload()?.insists,
      });
      if (typeof page !== 'string') await sink.take(page);
      return page;
    };
    for (;;) {
      const { hurries } = this;
      const isLong = read.lastMark > 0 && read.cursor.scan !== null;
      const page = await (isLong ? this.inTurn(nextPage) : nextPage());
      if (page === 'refused') return null;
      if (page === 'lost' || (claimed && !page.claim)) return 'lost';
      claimed = page.claim !== null;
      Object.assign(read, { lastMark: read.mark, cursor: page.cursor, count: countAfter(page, read.count) });
      if (page.cursor.scan === null && page.cursor.journal > 0) followed += page.records.length / 2;
      const preload = this.host.preload();
      if (followed >= page.size && !preload?.insists && (!preload || !page.caughtUp)) this.noteReady();
      if (!page.caughtUp) continue;
      if (page.size !== sink.count) return 'lost';
      if (page.claim) return page.claim;
      if (preload && !this.ready) await sink.rehearse(page.schemaVersion);
      if (this.claims || hurries !== this.hurries) continue;
      this.noteReady();
      if (!this.cancelled) await this.rest(preload?.restMs ?? FOLLOW_MS);
    }
  }

  private noteReady(): void {
    if (this.ready || this.claims) return;
    this.ready = true;
    this.host.onReady();
  }

  private rest(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const cancel = this.access.clock.after(ms, resolve);
      this.interrupt = () => {
        cancel();
        resolve();
      };
    });
  }
}

function countAfter({ records }: RegionPage, count: number): number {
  const characters = records.reduce((sum, text) => sum + (text?.length ?? 0), 1);
  const fitting = records.length === 0 ? count : Math.floor((PAGE_CHARACTERS * records.length) / 2 / characters);
  return clamp(fitting, 1, PAGE_RECORDS);
}
