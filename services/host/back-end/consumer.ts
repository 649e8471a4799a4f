import type { OutputEntry } from '../../../lib/cluster/entries.ts';
import { nameOf } from '../../../lib/model/identity.ts';
import type { Cancel, Clock } from '../../../lib/runtime/clock.ts';
import type { Logger } from '../../../lib/runtime/logger.ts';
import { type Consume, LIMITS, type LogPage, type Store } from '../../../lib/store/store.ts';

/** Another consumer of the group takes over this long after this one dies, or is stuck in its handler. */
const LEASE_MS = 10_000;
/** Progress is stored, and the lease renewed, at least this often. */
const CHECKPOINT_MS = 1000;
const POLL_MS = 500;
const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 5000;

export type OutputHandler = (entry: OutputEntry) => unknown;

/** One sender's outputs, which are handled one at a time. */
interface Lane {
  waiting: OutputEntry[];
  /** The one that its handler has, and since when. */
  running: { entry: OutputEntry; since: number } | null;
  failures: number;
  retryAt: number;
}

/**
 * Passes one output's entries to a handler, at least once and in order for each sender. One that throws is tried again.
 * It works within a page of the log, which starts at the first entry that is not done.
 */
export class Consumer {
  private readonly running: Promise<void>;
  private readonly stopListening: Cancel;
  private readonly lanes = new Map<string, Lane>();
  /** The last page, and the ids of its entries that are done. */
  private page: { mark: number; start: number; entries: OutputEntry[] } | null = null;
  private finished = new Set<string>();
  private busy = 0;
  private reads = 0;
  private heldUntil = 0;
  private stopping = false;
  /** The log may have entries that a new page would bring. */
  private rung = false;
  private storeIsFailing = false;
  private wake: (() => void) | null = null;

  constructor(
    private readonly parts: { store: Store; clock: Clock; logger: Logger },
    private readonly identity: Pick<Consume, 'log' | 'group' | 'consumer'>,
    private readonly handler: OutputHandler,
    private readonly concurrency = 1,
  ) {
    this.stopListening = parts.store.listen(`log:${identity.log}`, () => {
      this.rung = true;
      this.wake?.();
    });
    this.running = this.run();
  }

  /** Lets the running handlers finish, stores the progress, and gives the group up. */
  stop(): Promise<void> {
    this.stopping = true;
    this.stopListening();
    this.wake?.();
    return this.running;
  }

  private async run(): Promise<void> {
    const { clock } = this.parts;
    while (!this.stopping) {
      const startedAt = clock.now();
      const oldest = Math.min(
        startedAt,
        ...Array.from(this.lanes.values(), ({ running }) => running?.since ?? Infinity),
      );
      this.rung = false;
      const isHeld = oldest + LEASE_MS > startedAt && (await this.checkpoint(oldest + LEASE_MS - startedAt));
      this.heldUntil = isHeld ? oldest + LEASE_MS : 0;
      const until = clock.now() + (isHeld && this.lanes.size > 0 ? CHECKPOINT_MS : POLL_MS);
      while (!this.stopping && clock.now() < until) {
        const retryAt = this.dispatch();
        if (isHeld && this.needsPage()) break;
        await this.pause(Math.min(until, retryAt) - clock.now());
      }
    }
    while (this.busy > 0) await this.pause(CHECKPOINT_MS);
    await this.checkpoint(0);
  }

  /** Whether a handler is free, and the next page could have something for it. */
  private needsPage(): boolean {
    const { entries } = this.page!;
    const hasAdvanced = entries.length > 0 && this.finished.has(entries[0].id);
    if (this.lanes.size === 0) return this.rung || hasAdvanced;
    return this.busy < this.concurrency && this.concurrency > 1 && this.rung && entries.length < LIMITS.readEntries;
  }

  private async checkpoint(leaseMs: number): Promise<boolean> {
    const { store, logger } = this.parts;
    const { page, finished } = this;
    const open = page?.entries.findIndex(({ id }) => !finished.has(id)) ?? 0;
    const done = page ? { mark: page.mark, cursor: page.start + (open < 0 ? page.entries.length : open) } : undefined;
    try {
      const mark = ++this.reads;
      const next = await store.consume({ ...this.identity, leaseMs, mark, done });
      this.storeIsFailing = false;
      if (next !== 'held') this.take(next, mark);
      return next !== 'held';
    } catch (error) {
      if (!this.storeIsFailing) logger.warn({ err: error, ...this.identity }, 'could not read outputs; trying again');
      this.storeIsFailing = true;
      return false;
    }
  }

  private take({ start, entries: texts }: LogPage, mark: number): void {
    const { lanes, finished } = this;
    const entries = texts.map((text) => JSON.parse(text) as OutputEntry);
    this.page = { mark, start, entries };
    this.finished = new Set(entries.flatMap(({ id }) => (finished.has(id) ? id : [])));
    for (const lane of lanes.values()) lane.waiting = [];
    for (const entry of entries) {
      if (finished.has(entry.id)) continue;
      const sender = this.concurrency > 1 ? nameOf(entry.from) : '';
      if (!lanes.has(sender)) lanes.set(sender, { waiting: [], running: null, failures: 0, retryAt: 0 });
      if (lanes.get(sender)!.running?.entry.id !== entry.id) lanes.get(sender)!.waiting.push(entry);
    }
    for (const [sender, { waiting, running }] of lanes) if (waiting.length === 0 && !running) lanes.delete(sender);
  }

  /** Starts as many handlers as may run. Returns when the next lane that has failed may try again. */
  private dispatch(): number {
    const now = this.parts.clock.now();
    let retryAt = Infinity;
    for (const [sender, lane] of this.lanes) {
      if (this.stopping || this.busy === this.concurrency || now >= this.heldUntil) break;
      if (lane.retryAt > now) retryAt = Math.min(retryAt, lane.retryAt);
      else if (!lane.running) void this.handle(sender, lane, lane.waiting.shift()!);
    }
    return retryAt;
  }

  private async handle(sender: string, lane: Lane, entry: OutputEntry): Promise<void> {
    const { clock, logger } = this.parts;
    lane.running = { entry, since: clock.now() };
    this.busy++;
    try {
      await (async (): Promise<unknown> => this.handler(entry))();
      this.finished.add(entry.id);
      lane.failures = 0;
    } catch (error) {
      logger.error({ err: error, ...this.identity }, "an output's handler threw, and will get it again");
      lane.waiting.unshift(entry);
      lane.retryAt = clock.now() + Math.min(LAST_RETRY_MS, FIRST_RETRY_MS * 2 ** lane.failures++);
    }
    this.busy--;
    lane.running = null;
    if (lane.waiting.length === 0) this.lanes.delete(sender);
    this.wake?.();
  }

  private async pause(ms: number): Promise<void> {
    let cancel: Cancel | undefined;
    await new Promise<void>((resolve) => (cancel = this.parts.clock.after(Math.ceil(ms), (this.wake = resolve))));
    cancel?.();
  }
}
