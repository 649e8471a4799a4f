import type { Values } from '../schema/spec.ts';
import { clamp, sameValues } from '../schema/values.ts';
import { MAX_INPUTS, type NumberedInput } from '../wire/inputs.ts';
import type { Model } from '../wire/model.ts';
import type { SnapshotHeader } from '../wire/snapshot.ts';

/** Unacknowledged inputs that are kept, for prediction. */
const MAX_KEPT = 64;
/** Each update repeats this many, so that a lost one loses none. */
const REPEATED = MAX_INPUTS / 2;
/** The pace is judged over this many snapshots, which outlasts a round trip. */
const PACE_WINDOW = 20;
/** A tick is stretched or shrunk by at most this share. */
const MAX_DILATION = 0.2;
/** How many windows a lost snapshot keeps the client careful. */
const LOSSY_WINDOWS = 5;

/** Numbers one input a tick, at a pace that keeps a few of them waiting at the zone and no more. */
export class Inputs {
  /** Oldest first. */
  readonly unacknowledged: NumberedInput[] = [];
  latest = 0;
  /** When the next is due. */
  nextAt = 0;
  /** `set` has changed something that no numbered input has yet. */
  pending = false;
  private held: Values;
  /** The bools that were set to true since the last numbered input, and `held` with those true. */
  private readonly pressed = new Set<number>();
  private latched: Values;
  private last: Values;
  private owedMs = 0;
  private judged = 0;
  private leastLead = Infinity;
  private lossyWindows = 0;

  constructor(private readonly model: Model) {
    this.held = this.latched = this.last = model.input.initial;
  }

  /** What the next numbered input will be. */
  get upcoming(): Values {
    return this.latched;
  }

  set(some: unknown): void {
    this.held = this.model.input.acceptOver(this.held, some);
    const given = some as Record<string, unknown> | undefined;
    this.model.input.names.forEach((name, i) => given?.[name] === true && this.pressed.add(i));
    this.latched = this.held.map((value, i) => this.pressed.has(i) || value);
    this.pending = !sameValues(this.latched, this.last);
  }

  /** A `neutral` one leaves what is held as it is, for afterwards. */
  next(viewTick: number, neutral: boolean): NumberedInput {
    const values = neutral ? this.model.input.initial : this.latched;
    if (!sameValues(values, this.last)) this.last = values;
    if (this.pressed.size > 0) this.pressed.clear();
    this.latched = this.held;
    this.pending = !neutral && !sameValues(this.held, this.last);
    const input = { number: ++this.latest, values: this.last, viewTick };
    if (this.unacknowledged.push(input) > MAX_KEPT) this.unacknowledged.shift();
    return input;
  }

  recent(): NumberedInput[] {
    return this.unacknowledged.slice(-REPEATED);
  }

  /** The time until the next input. */
  interval(): number {
    const { tickMs } = this.model;
    const paid = clamp(this.owedMs, -MAX_DILATION * tickMs, MAX_DILATION * tickMs);
    this.owedMs -= paid;
    return tickMs + paid;
  }

  observe({ inputAck, inputLead }: SnapshotHeader, afterLoss: boolean): void {
    const { unacknowledged } = this;
    // An input that the zone only guessed is still needed there, should the guess be wrong.
    while (unacknowledged.length > (inputLead === 0 ? REPEATED : 0) && unacknowledged[0].number <= inputAck)
      unacknowledged.shift();
    if (afterLoss) this.lossyWindows = LOSSY_WINDOWS;
    if (inputAck <= 0) return;
    this.leastLead = Math.min(this.leastLead, inputLead);
    if (++this.judged < PACE_WINDOW) return;
    const wanted = this.lossyWindows-- > 0 ? 2 : 1;
    const excess = this.leastLead - clamp(this.leastLead, wanted, wanted + 1);
    this.owedMs = excess * this.model.tickMs;
    this.judged = 0;
    this.leastLead = Infinity;
  }
}
