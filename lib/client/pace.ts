import { clamp } from '../schema/values.ts';
import type { Model } from '../model/model.ts';
import { MAX_INPUT_LEAD, type SnapshotHeader } from '../protocol/snapshot.ts';

/** The pace is judged over this long, and this many ticks at least. */
const WINDOW_MS = 1000;
const LEAST_WINDOW_TICKS = 5;
/** A tick is stretched or shrunk by at most this share. */
const MAX_DILATION = 0.2;
/** How many windows a lost snapshot keeps the client careful. */
const LOSSY_WINDOWS = 5;
/** What the client gains after a window in which no input was on time. */
const HASTE_MS = 50;
/** Of the inputs that the round trip does not explain, this many are in the gateway or are meant to wait. */
const USUAL_SURPLUS = 5;

/** Times the inputs, so that a few of them wait at the zone and no more. */
export class Pace {
  private owedMs = 0;
  /** The last input whose time was changed. Snapshots that are older say nothing of the present pace. */
  private changedInput = 0;
  private window: { from: number; leastLead: number; mostLead: number; leastSurplus: number } | null = null;
  private lossyWindows = 0;

  constructor(private readonly model: Model) {}

  /** The time from the input `latest` to the next. */
  interval(latest: number): number {
    const { tickMs } = this.model;
    const paid = clamp(this.owedMs, -MAX_DILATION * tickMs, MAX_DILATION * tickMs);
    this.owedMs -= paid;
    if (paid !== 0) this.changedInput = latest;
    return tickMs + paid;
  }

  /** `surplus` is how many more inputs are unacknowledged than the round trip explains. */
  observe({ tick, inputAck, inputLead }: SnapshotHeader, afterLoss: boolean, surplus: number): void {
    const { model } = this;
    if (afterLoss) this.lossyWindows = LOSSY_WINDOWS;
    if (this.owedMs !== 0 || inputAck <= this.changedInput) return;
    const window = (this.window ??= { from: tick, leastLead: Infinity, mostLead: 0, leastSurplus: Infinity });
    window.leastLead = Math.min(window.leastLead, inputLead);
    window.mostLead = Math.max(window.mostLead, inputLead);
    window.leastSurplus = Math.min(window.leastSurplus, surplus);
    // A world that was started afresh has earlier ticks.
    if (Math.abs(tick - window.from) + 1 < Math.max(LEAST_WINDOW_TICKS, model.ticksIn(WINDOW_MS))) return;

    const wanted = this.lossyWindows-- > 0 ? 2 : 1;
    let excess = window.leastLead - clamp(window.leastLead, wanted, wanted + 1);
    // The lead's few bits can't say how long a long queue is.
    if (window.leastLead === MAX_INPUT_LEAD) excess = Math.max(excess, Math.floor(window.leastSurplus) - USUAL_SURPLUS);
    if (window.mostLead === 0) excess = Math.min(excess, -model.ticksIn(HASTE_MS));
    this.owedMs = excess * model.tickMs;
    this.window = null;
  }
}
