import type { Cancel, Clock } from '../../../lib/runtime/clock.ts';
import type { Ownership } from '../placement/ownership.ts';
import type { Troubles } from '../telemetry/troubles.ts';

interface Pausable {
  pauseWhen(pauses: () => boolean): void;
  resume(): void;
}

/** An old zone's part in a patch: it stops its rules, stores everything, and then does nothing until it hears more. */
export class Standstill {
  /** The `stopUntil` that it has stored everything for. */
  stoodFor: number | undefined;
  private until: number | null = null;
  private since: number | null = null;
  private cancelTimer: Cancel | null = null;

  constructor(
    private readonly ownership: Ownership,
    private readonly ticker: Pausable,
    private readonly clock: Clock,
    private readonly troubles: Troubles,
    private readonly beatSoon: (urgent: 'urgent') => void,
  ) {}

  /** Null ends it. */
  observe(until: number | null, worldMs: number): void {
    const { ownership, ticker, clock } = this;
    if (until === this.until) return;
    this.end();
    this.until = until;
    if (until === null) return;
    this.troubles.logger.info({}, 'standing still for a patch');
    ownership.standStill(true);
    this.since = clock.now();
    // It goes on by itself if the store is out of reach.
    this.cancelTimer = clock.after(until - worldMs, () => this.end());
    ticker.pauseWhen(() => {
      if (!ownership.isAtRest) return false;
      this.troubles.logger.debug({}, 'all is stored');
      this.stoodFor = until;
      this.beatSoon('urgent');
      return true;
    });
  }

  /** The zone is replaced. Letting its regions go is work, which can wait until new zones on its machine have started theirs. */
  linger(): void {
    this.count();
  }

  private count(): void {
    if (this.since !== null) this.troubles.metrics.standstill.inc((this.clock.now() - this.since) / 1000);
    this.since = null;
  }

  private end(): void {
    if (!this.cancelTimer) return;
    this.cancelTimer();
    this.cancelTimer = null;
    this.stoodFor = undefined;
    this.count();
    this.ownership.standStill(false);
    this.ticker.resume();
  }
}
