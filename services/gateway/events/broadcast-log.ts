import { LIMITS, type LogPage, type Store } from '../../../lib/store/store.ts';
import type { StoreFailures } from '../metrics/store-failures.ts';

export interface BroadcastPage extends LogPage {
  /** How many the log dropped between the last page and this one. */
  readonly missed: number;
}

/** Follows the store's log of events for everyone, one read at a time. */
export class BroadcastLog {
  private cursor: number | null = null;
  private reading = false;
  private behind = false;

  constructor(
    private readonly store: Store,
    private readonly failures: StoreFailures,
    private readonly onPage: (page: BroadcastPage) => void,
  ) {}

  async read(): Promise<void> {
    this.behind = true;
    if (this.reading) return;
    this.reading = true;
    while (this.behind) {
      this.behind = false;
      // If it fails, the next beat tries again.
      const page = await this.store
        .readLog('broadcasts', this.cursor)
        .catch((error: unknown) => void this.failures.report('broadcasts', error));
      if (page) this.take(page);
    }
    this.reading = false;
  }

  private take({ start, entries }: LogPage): void {
    const missed = Math.max(0, start - (this.cursor ?? start));
    this.cursor = start + entries.length;
    this.behind ||= entries.length === LIMITS.readEntries;
    this.onPage({ start, entries, missed });
  }
}
