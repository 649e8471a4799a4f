import type { OutputEntry } from '../../lib/cluster/entries.ts';
import type { Cancel, Clock } from '../../lib/runtime/clock.ts';
import type { Logger } from '../../lib/runtime/logger.ts';
import type { Consume, LogPage, Store } from '../../lib/store/store.ts';

/** Another consumer of the group takes over this long after this one dies, or is stuck in its handler. */
const LEASE_MS = 10_000;
/** Progress is stored, and the lease renewed, at least this often. */
const CHECKPOINT_MS = 1000;
const POLL_MS = 500;
const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 5000;

export type OutputHandler = (entry: OutputEntry) => unknown;

/** Passes one output's entries to a handler, in order and at least once. One that throws is tried again. */
export class Consumer {
  private readonly running: Promise<void>;
  private readonly stopListening: Cancel;
  private done: Consume['done'];
  private reads = 0;
  private stopping = false;
  private rung = false;
  private failures = 0;
  private storeIsFailing = false;
  private wake: (() => void) | null = null;

  constructor(
    private readonly parts: { store: Store; clock: Clock; logger: Logger },
    private readonly identity: Pick<Consume, 'log' | 'group' | 'consumer'>,
    private readonly handler: OutputHandler,
  ) {
    this.stopListening = parts.store.listen(`log:${identity.log}`, () => {
      this.rung = true;
      if (this.failures === 0) this.wake?.();
    });
    this.running = this.run();
  }

  /** Lets the running handler finish, stores the progress, and gives the group up. */
  stop(): Promise<void> {
    this.stopping = true;
    this.stopListening();
    this.wake?.();
    return this.running;
  }

  private async run(): Promise<void> {
    while (!this.stopping) {
      this.rung = false;
      const page = await this.checkpoint(LEASE_MS);
      if (page && page.entries.length > 0) await this.handle(page);
      else if (!this.rung || !page) await this.pause(POLL_MS);
    }
    await this.checkpoint(0);
  }

  private async checkpoint(leaseMs: number): Promise<LogPage | null> {
    const { store, logger } = this.parts;
    try {
      const page = await store.consume({ ...this.identity, leaseMs, mark: ++this.reads, done: this.done });
      this.storeIsFailing = false;
      return page === 'held' ? null : page;
    } catch (error) {
      if (!this.storeIsFailing) logger.warn({ err: error, ...this.identity }, 'could not read outputs; trying again');
      this.storeIsFailing = true;
      return null;
    }
  }

  private async handle({ start, entries }: LogPage): Promise<void> {
    const { clock, logger } = this.parts;
    const deadline = clock.now() + CHECKPOINT_MS;
    for (let i = 0; i < entries.length && !this.stopping && clock.now() < deadline; i++) {
      try {
        await this.handler(JSON.parse(entries[i]) as OutputEntry);
      } catch (error) {
        logger.error({ err: error, ...this.identity }, "an output's handler threw, and will get it again");
        return this.pause(Math.min(LAST_RETRY_MS, FIRST_RETRY_MS * 2 ** this.failures++));
      }
      this.failures = 0;
      this.done = { mark: this.reads, cursor: start + i + 1 };
    }
  }

  private async pause(ms: number): Promise<void> {
    if (this.stopping) return;
    let cancel: Cancel | undefined;
    await new Promise<void>((resolve) => (cancel = this.parts.clock.after(ms, (this.wake = resolve))));
    cancel?.();
  }
}
