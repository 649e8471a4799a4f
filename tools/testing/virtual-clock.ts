import { setImmediate } from 'node:timers/promises';
import type { Cancel, Clock } from '../../lib/runtime/clock.ts';

interface Timer {
  readonly at: number;
  run: (() => void) | null;
}

/** Time that passes only when asked to. Timers of one moment run in the order in which they were set. */
export class VirtualClock implements Clock {
  private time = 0;
  /** Latest first, so that the next is popped off the end. Most new timers are near that end too. */
  private readonly timers: Timer[] = [];

  now(): number {
    return this.time;
  }

  after(delayMs: number, run: () => void): Cancel {
    // Whole microseconds, so that rounding can't make a timer fire for ever just short of its moment.
    const timer: Timer = { at: Math.ceil((this.time + Math.max(0, delayMs)) * 1000 - 1e-3) / 1000, run };
    const { timers } = this;
    let low = 0;
    for (let high = timers.length; low < high;) {
      const middle = (low + high) >>> 1;
      if (timers[middle].at > timer.at) low = middle + 1;
      else high = middle;
    }
    timers.splice(low, 0, timer);
    return () => void (timer.run = null);
  }

  /** Runs every timer in the next `ms`, and lets the promises of each moment settle before the next. */
  async advance(ms: number): Promise<void> {
    const { timers } = this;
    const end = this.time + ms;
    await setImmediate();
    while (timers.length > 0 && timers[timers.length - 1].at <= end) {
      this.time = Math.max(this.time, timers[timers.length - 1].at);
      let ran = false;
      while (timers.length > 0 && timers[timers.length - 1].at <= this.time) {
        const { run } = timers.pop()!;
        run?.();
        ran ||= run !== null;
      }
      if (ran) await setImmediate();
    }
    this.time = end;
  }
}
