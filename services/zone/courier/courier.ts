import { sleep } from '../../../lib/runtime/clock.ts';
import { messageOf } from '../../../lib/runtime/errors.ts';
import type { Audit, Claimed, Commit } from '../../../lib/store/store.ts';
import type { Sendings } from '../region/outbox.ts';
import type { Troubles } from '../telemetry/troubles.ts';
import type { StoreAccess } from './access.ts';
import type { Audited, Auditor } from './auditor.ts';
import { Confirmations } from './confirmations.ts';
import { Inbox, RETRY_MS } from './inbox.ts';

/** A commit that takes longer means that the store is in trouble. Handoffs then wait, and their entities play on. */
const STALLED_MS = 150;

/** What a commit holds, beside what says whose it is. */
export type Parcel = Sendings &
  Pick<Commit, 'saved' | 'deleted' | 'schemaVersion' | 'nextOwner' | 'instance' | 'histories'>;

/**
 * Does one region's I/O, under one epoch. One commit is in flight at a time, and is retried unchanged until the store
 * decides.
 */
export class Courier implements Audited {
  readonly inbox: Inbox;
  readonly epoch: number;
  /** Null in a world of one partition, which goes back as a whole. */
  readonly confirmations: Confirmations | null;
  /** The number of the last commit that was sent, and of the last that is stored. */
  sequence = 0;
  confirmed = 0;
  /** The store has refused its epoch, or its zone has given it up. Nothing that the region does counts any more. */
  stale = false;
  private sentAt = 0;
  private onNews: (() => void) | null = null;

  constructor(
    private readonly access: StoreAccess,
    private readonly auditor: Auditor,
    private readonly troubles: Troubles,
    private readonly region: number,
    claim: Claimed,
  ) {
    this.epoch = claim.epoch;
    this.confirmations = access.store.partitions.count > 1 ? new Confirmations(access, region, this) : null;
    this.inbox = new Inbox(access.store, access.clock, region, claim, (outcome) => {
      if (outcome === 'stale') return this.end();
      this.noteConfirmed();
      this.onNews?.();
    });
    this.noteConfirmed();
  }

  get idle(): boolean {
    return this.confirmed === this.sequence;
  }

  get stalled(): boolean {
    return !this.idle && this.access.clock.now() - this.sentAt > STALLED_MS;
  }

  /** Starts reading. `onNews` says that the inbox has entries, or that the courier is stale. */
  open(onNews: () => void): void {
    this.onNews = onNews;
    if (!this.stale) this.inbox.open();
  }

  standing(): Audit['regions'][number] {
    return { region: this.region, epoch: this.epoch, sequence: this.confirmed, lastMark: this.inbox.lastMark };
  }

  end(): void {
    this.stale = true;
    this.inbox.close();
    this.auditor.forget(this);
    this.onNews?.();
  }

  /** True once it is stored, and false if it never will be. The courier must be idle. */
  async send(parcel: Parcel): Promise<boolean> {
    const { region, epoch, inbox } = this;
    const { clock, zoneId, maxInstances } = this.access;
    const header = { region, zoneId, epoch, maxInstances, inboxCursor: inbox.cursor, lastMark: inbox.lastMark };
    this.sentAt = clock.now();
    if (parcel.nextOwner !== undefined) {
      // The next owner's claim will end this epoch, perhaps before the reply is here.
      inbox.close();
      this.auditor.forget(this);
    }
    const outcome = await this.store({ ...parcel, ...header, sequence: ++this.sequence });
    if (outcome === 'stale') {
      this.end();
      return false;
    }
    this.confirmed = this.sequence;
    this.troubles.metrics.commitDuration.observe((clock.now() - this.sentAt) / 1000);
    if (parcel.nextOwner === undefined) this.noteConfirmed();
    else this.auditor.forget(this);
    inbox.readUpTo(outcome.inboxEnd);
    return true;
  }

  private noteConfirmed(): void {
    if (!this.stale) this.auditor.note(this);
  }

  private async store(commit: Commit): Promise<{ inboxEnd: number } | 'stale'> {
    const { store, clock } = this.access;
    const { logger, metrics } = this.troubles;
    for (let attempt = 1; !this.stale; attempt++) {
      try {
        return await store.commit(commit);
      } catch (error) {
        metrics.commitRetries.inc();
        const fields = { region: commit.region, cause: messageOf(error) };
        if (attempt === 1) logger.warn(fields, 'a commit failed, and will be retried');
        await sleep(clock, RETRY_MS);
      }
    }
    return 'stale';
  }
}
