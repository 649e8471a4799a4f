import type { Cancel, Clock } from '../../../lib/runtime/clock.ts';
import { type Claimed, LIMITS, type Store } from '../../../lib/store/store.ts';

/** How long a courier waits before it tries the store again. */
export const RETRY_MS = 100;

/** Reads ahead in one region's inbox. Reading removes nothing: a commit says how many entries have been taken. */
export class Inbox {
  /** Read, and not yet taken. */
  entries: readonly string[] = [];
  /** The position of the first entry that has not been taken. */
  cursor: number;
  /** See `InboxRead`. */
  lastMark = 0;
  private readonly epoch: number;
  private reads = 0;
  private reading = false;
  /** There may be entries that have not been read. */
  private behind = true;
  private stopListening: Cancel | null = null;

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
    private readonly region: number,
    claim: Claimed,
    private readonly onRead: (outcome: 'entries' | 'stale') => void,
  ) {
    this.epoch = claim.epoch;
    this.cursor = claim.inboxCursor;
  }

  open(): void {
    this.stopListening = this.store.listen(`inbox:${this.region}`, () => this.readUpTo(Infinity));
    this.read();
  }

  close(): void {
    this.stopListening?.();
    this.stopListening = null;
  }

  /** Commits and beats report the inbox's end, which makes up for a bell that was lost. */
  readUpTo(end: number): void {
    if (end > this.cursor + this.entries.length) this.behind = true;
    this.read();
  }

  noteTaken(count: number): void {
    this.cursor += count;
    this.entries = this.entries.slice(count);
    this.read();
  }

  private read(): void {
    if (!this.behind || this.reading || !this.stopListening || this.entries.length >= LIMITS.readEntries) return;
    const { region, epoch, lastMark } = this;
    const [mark, cursor] = [++this.reads, this.cursor + this.entries.length];
    this.reading = true;
    this.behind = false;
    this.store.readInbox({ region, epoch, cursor, mark, lastMark }).then(
      (entries) => {
        if (entries === 'stale') return this.onRead(entries);
        this.reading = false;
        if (entries.length > 0) {
          this.lastMark = mark;
          this.entries = this.entries.concat(entries);
          this.behind ||= entries.length === LIMITS.readEntries;
          this.onRead('entries');
        }
        this.read();
      },
      () =>
        this.clock.after(RETRY_MS, () => {
          this.reading = false;
          this.readUpTo(Infinity);
        }),
    );
  }
}
