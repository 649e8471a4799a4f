import type { Clock } from '../../../lib/runtime/clock.ts';
import { only, PureCall, type GameCall, type Steps, type Work } from './game-call.ts';
import { runWithin } from './interrupt.ts';
import { Suspects } from './suspects.ts';

/** With a turn before it and the wait for a beat, this still fits in a lease. */
export const DEFAULT_RULE_TIMEOUT_MS = 1500;
const SUSPECT_TIMEOUT_MS = 50;
/** A timer costs about 80 µs, so calls share one for this long. Only a call that has had its whole limit can meet it. */
const SHARED_MS = 20;
/** Calls can be slow without any being stopped. After this long, the zone's lease and sockets get their turn. */
const TURN_MS = 100;
/** After a turn of twice that, long enough for a beat to go out. */
const RECOVERY_MS = 10;

export interface WatchdogOptions {
  /** 0 is no limit. */
  limitMs: number;
  clock: Clock;
  onStop(): void;
  /** The event loop has been held up for long enough to put the lease at risk. */
  onStall(): void;
}

/** Makes the game's calls, and stops any that runs too long. */
export class Watchdog {
  readonly suspects: Suspects;
  private turnEndsAt = Infinity;
  private watching = false;

  constructor(private readonly options: WatchdogOptions) {
    this.suspects = new Suspects(options.clock);
  }

  /** Runs `steps`, in one turn of the event loop if they are quick, and then calls `done`. */
  drive(steps: Steps, done: () => void): void {
    const { clock, onStall } = this.options;
    const turn = (): void => {
      const startedAt = clock.now();
      this.turnEndsAt = startedAt + TURN_MS;
      const finished = steps.next().done;
      const stalled = clock.now() - startedAt > 2 * TURN_MS;
      if (stalled) onStall();
      if (finished) done();
      else clock.after(stalled ? RECOVERY_MS : 0, turn);
    };
    if (this.suspects.any) this.suspects.prune();
    turn();
  }

  /**
   * Makes the calls of `work`. If they are `many`, they share timers, and our code between them runs under those too.
   * A pause of the whole process can then cut that code short, which gives false: what it was changing is unusable.
   */
  *run(work: Work, many: 'many' | 'few'): Steps<boolean> {
    const { clock, limitMs } = this.options;
    const progress: Progress = { call: work.next().value, stage: 'waiting', repeated: false };
    while (progress.call) {
      if (clock.now() >= this.turnEndsAt) yield;
      const suspect = this.suspects.any && this.suspects.includes(progress.call);
      const ms = suspect ? Math.min(limitMs, SUSPECT_TIMEOUT_MS) : limitMs;
      const shared = many === 'many' && !suspect;
      this.watching = true;
      const outcome = runWithin(ms && shared ? ms + SHARED_MS : ms, () => this.makeCalls(work, progress, shared));
      this.watching = false;
      if (progress.stage === 'ours') return false;
      if (progress.stage === 'waiting') continue;
      // A breakpoint, or a frozen machine. A rule that blocks looks the same, so it gets only one more try.
      if (progress.stage === 'theirs' && outcome === 'paused' && !progress.repeated) {
        progress.repeated = true;
        continue;
      }
      if (progress.stage === 'theirs') this.stop(progress.call!, ms, suspect);
      progress.repeated = false;
      progress.call = work.next().value;
    }
    return true;
  }

  /** Makes calls where nothing can wait for the event loop. Within another call, they are part of that. */
  finish(work: Work): void {
    if (this.watching) for (const call of work) call.run();
    else Array.from(this.run(work, 'few'));
  }

  /** The same for one call of a function that changes nothing of ours. */
  compute<Result>(name: string, entityId: number, compute: () => Result): Result {
    const call = new PureCall(name, entityId, compute);
    this.finish(only(call));
    return call.result();
  }

  /** Leaves off after a call, and not after our own code, so that the timer can't fire in that. */
  private makeCalls(work: Work, progress: Progress, shared: boolean): void {
    const endsAt = performance.now() + SHARED_MS;
    do {
      progress.stage = 'theirs';
      progress.call!.run();
      progress.stage = 'returned';
      if (!shared || performance.now() > endsAt) return;
      progress.stage = 'ours';
      progress.repeated = false;
      progress.call = work.next().value;
      progress.stage = 'waiting';
    } while (progress.call && !(this.suspects.any && this.suspects.includes(progress.call)));
  }

  private stop(call: GameCall, limitMs: number, wasSuspect: boolean): void {
    const why = wasSuspect ? 'the limit for a rule that has been stopped before' : 'see --rule-timeout-ms';
    call.fail(new Error(`it ran for over ${limitMs} ms, and was stopped (${why})`));
    this.suspects.noteStop(call, wasSuspect);
    this.options.onStop();
  }
}

interface Progress {
  call: GameCall | void;
  /** Whose code is running, or what has last become of `call`. */
  stage: 'waiting' | 'theirs' | 'returned' | 'ours';
  repeated: boolean;
}
