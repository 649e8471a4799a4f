import type { WorldClock } from '../../lib/cluster/world-clock.ts';
import type { Model } from '../../lib/model/model.ts';
import type { Cancel, Clock } from '../../lib/runtime/clock.ts';
import type { Steps } from './rules/game-call.ts';
import type { Watchdog } from './rules/watchdog.ts';
import type { ZoneMetrics } from './telemetry/metrics.ts';
import type { Tick } from './tick.ts';

/** A zone that is further behind than this skips the missed ticks instead of running them. */
const CATCH_UP_MS = 250;
const LOAD_SMOOTHING = 0.05;

export type Phase = Exclude<keyof Tick, 'account' | 'awaitNeighbours'>;

export interface TickerOptions {
  model: Model;
  clock: Clock;
  worldClock: WorldClock;
  watchdog: Watchdog;
  metrics: ZoneMetrics;
}

/** Watches a zone's ticks: for a test world, and for the benchmark. */
export interface TickObserver {
  beforeRules?(tick: number): void;
  beforePhase?(phase: Phase, tick: number): void;
  afterPhase?(phase: Phase, tick: number): void;
}

/** Runs each tick at its moment on the world's clock. */
export class Ticker {
  /** The last tick that was run. */
  tick = -1;
  /** The share of a tick that work has lately taken. */
  load = 0;
  private workMs = 0;
  private hasJustSkipped = false;
  private cancel: Cancel | null = null;
  private stopped = false;
  private pauses: (() => boolean) | null = null;
  private paused = false;

  constructor(
    private readonly options: TickerOptions,
    private readonly phases: Tick,
    private readonly observer: TickObserver = {},
  ) {}

  /** The tick that the world's clock is in. */
  get due(): number {
    return Math.floor(this.options.worldClock.now() / this.options.model.tickMs + 1e-6);
  }

  start(): void {
    if (this.tick >= 0) return;
    this.tick = this.due;
    this.schedule();
  }

  stop(): void {
    this.stopped = true;
    this.cancel?.();
  }

  /** It asks after each tick, and runs no more once the answer is yes. */
  pauseWhen(pauses: () => boolean): void {
    this.pauses = pauses;
  }

  resume(): void {
    if (this.paused && !this.stopped) this.schedule();
    this.pauses = null;
    this.paused = false;
  }

  private schedule(): void {
    const { clock, model, worldClock } = this.options;
    const delayMs = (this.tick + 1) * model.tickMs - worldClock.now();
    this.cancel = clock.after(delayMs, () => (this.due > this.tick ? this.runDue() : this.schedule()));
  }

  private runDue(): void {
    const { model, metrics } = this.options;
    const { due } = this;
    this.drive(this.runUpTo(due), () =>
      this.phases.awaitNeighbours(due, () =>
        this.drive(this.time('replicate'), () => {
          metrics.tickDuration.observe(this.workMs / 1000);
          this.load += (this.workMs / model.tickMs - this.load) * LOAD_SMOOTHING;
          this.phases.account(this.workMs, due);
          this.workMs = 0;
          this.paused = this.pauses?.() ?? false;
          if (!this.paused) this.schedule();
        }),
      ),
    );
  }

  private drive(steps: Steps, done: () => void): void {
    if (!this.stopped) this.options.watchdog.drive(steps, () => this.stopped || done());
  }

  private *runUpTo(due: number): Steps {
    const { model, metrics } = this.options;
    const skipping = due - this.tick > model.ticksIn(CATCH_UP_MS) + 1;
    // A zone that is this far behind time after time must still run its rules, so it keeps the last tick for them.
    const lastSkipped = !skipping ? this.tick : this.hasJustSkipped ? due - 1 : due;
    this.hasJustSkipped = skipping;
    if (skipping) {
      metrics.skippedTicks.inc(lastSkipped - this.tick);
      this.tick = lastSkipped - 1;
    }
    while (this.tick < due) {
      this.tick++;
      yield* this.time('receive');
      this.observer.beforeRules?.(this.tick);
      // After a skip, tracks have run on without their entities. Rules wait until publishing has put that right.
      if (this.tick > lastSkipped) yield* this.time('runRules');
      yield* this.time('publish');
      yield* this.time('commit');
    }
  }

  private *time(phase: Phase): Steps {
    const { clock, metrics } = this.options;
    this.observer.beforePhase?.(phase, this.tick);
    const start = clock.now();
    const steps = this.phases[phase](this.tick);
    if (steps) yield* steps;
    const ms = clock.now() - start;
    this.workMs += ms;
    metrics.tickPhases.inc({ phase: phase === 'runRules' ? 'rules' : phase }, ms / 1000);
    this.observer.afterPhase?.(phase, this.tick);
  }
}
