import type { Cancel, Clock } from '../runtime/clock.ts';
import { messageOf } from '../runtime/errors.ts';
import type { Logger } from '../runtime/logger.ts';
import { type Beat, type BeatReply, type ClusterState, LIMITS, type Store } from '../store/store.ts';
import { WorldClock } from './world-clock.ts';

const BEAT_MS = LIMITS.leaseMs / 10;
/** Bells come in bursts when regions move. */
const MIN_GAP_MS = 5;
/** A member vouches for a time this far behind its own, so that its errors can't push the world's clock forward. */
const CLOCK_DOUBT_MS = 250;

export interface MembershipOptions {
  store: Store;
  clock: Clock;
  logger: Logger;
  id: string;
  /** Set for a zone's lease in a partition beyond the first. It then takes the world's time, and does not tell it. */
  within?: { partition: number; worldClock: WorldClock };
  describe(): Omit<Beat, 'worldMs' | 'known'>;
  /** `regions` is the same array as in the last state, unless an owner or the plan has changed. */
  onState(state: BeatReply): void;
}

/** Keeps a zone's or a gateway's lease alive, and with each beat learns the cluster's state and the time. */
export class Membership {
  readonly worldClock: WorldClock;
  private cancelTimer: Cancel | null = null;
  private stopListening: Cancel | null = null;
  private beating: Promise<void> | null = null;
  private again = false;
  private heardAt = -Infinity;
  private failing = false;
  private known: ClusterState | undefined;

  constructor(private readonly options: MembershipOptions) {
    this.worldClock = options.within?.worldClock ?? new WorldClock(options.clock);
  }

  /** Whether the store has answered within a lease. */
  get inTouch(): boolean {
    return this.options.clock.now() - this.heardAt < LIMITS.leaseMs;
  }

  start(): void {
    const { store, id, within } = this.options;
    this.stopListening = store.listen(within ? `offers:${id}` : 'cluster', () => this.beatSoon(), within?.partition);
    this.beatSoon();
  }

  beatSoon(): void {
    if (!this.stopListening) return;
    if (this.beating) this.again = true;
    else {
      this.cancelTimer?.();
      this.beating = this.beat();
    }
  }

  /** Gives the lease up. If the store can't be reached, it runs out by itself. */
  async stop(): Promise<void> {
    this.stopListening?.();
    this.stopListening = null;
    this.cancelTimer?.();
    await this.beating;
    await this.options.store.leave(this.options.id, this.options.within?.partition).catch(() => {});
  }

  private async beat(): Promise<void> {
    const { store, clock, logger, within } = this.options;
    const partition = within?.partition;
    const sentAt = clock.now();
    const worldMs = Math.max(0, this.worldClock.now() - CLOCK_DOUBT_MS);
    const beat = { ...this.options.describe(), worldMs, known: this.known, partition };
    const state = await store.beat(beat).catch((error: unknown) => {
      if (!this.failing)
        logger.warn({ partition, cause: messageOf(error) }, 'cannot reach the store, and will keep trying');
      this.failing = true;
      this.known = undefined;
      return null;
    });
    if (state && this.stopListening) {
      if (this.failing) logger.info({ partition }, 'the store is back');
      this.failing = false;
      this.known = state;
      this.heardAt = clock.now();
      if (!within) this.worldClock.sample(state.worldMs, sentAt, this.heardAt);
      this.options.onState(state);
    }
    this.beating = null;
    if (this.stopListening) this.cancelTimer = clock.after(this.again ? MIN_GAP_MS : BEAT_MS, () => this.beatSoon());
    this.again = false;
  }
}
