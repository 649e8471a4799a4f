import type { Model } from '../model/model.ts';
import { MAX_INPUTS, type NumberedInput } from '../protocol/inputs.ts';
import { INPUT_HOLD_MS, WINDOW_MS } from '../protocol/protocol.ts';
import type { SnapshotHeader } from '../protocol/snapshot.ts';
import type { Layout } from '../schema/layout.ts';
import type { Values } from '../schema/spec.ts';
import { sameValues } from '../schema/values.ts';
import { convert, convertInputs } from './binding.ts';
import { Pace } from './pace.ts';

/** Unacknowledged inputs are kept for this long, for prediction: the longest round trip, and a wait at the zone. */
const KEPT_MS = WINDOW_MS + 1000;
/** Each update repeats the inputs of this long, and at least this many, so that lost ones lose none. */
const REPEATED_MS = 400;
export const LEAST_REPEATED = MAX_INPUTS / 2;

/** Numbers one input a tick, and keeps each until the zone has applied it. */
export class Inputs {
  /** Oldest first. */
  readonly unacknowledged: NumberedInput[] = [];
  latest = 0;
  /** The number of the last that differed from the one before. */
  changed = 0;
  /** When the next is due. */
  nextAt = 0;
  /** `set` has changed something that no numbered input has yet. */
  pending = false;
  /** What the present gateway takes. */
  maxPerUpdate = MAX_INPUTS;
  private held: Values;
  /** The bools that were set to true since the last numbered input, and `held` with those true. */
  private readonly pressed = new Set<number>();
  private latched: Values;
  private last: Values;
  private readonly pace: Pace;
  /** The last `inputAck`. */
  private covered = 0;

  constructor(private readonly model: Model) {
    this.held = this.latched = this.last = model.input.initial;
    this.pace = new Pace(model);
  }

  get repeated(): number {
    return Math.min(this.maxPerUpdate, Math.max(LEAST_REPEATED, this.model.ticksIn(REPEATED_MS)));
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

  /** The model's input has changed, and was this. */
  convertFrom(old: Layout): void {
    const { input } = this.model;
    [this.held, this.latched, this.last] = [this.held, this.latched, this.last].map((values) =>
      convert(values, old, input),
    );
    this.unacknowledged.push(...convertInputs(this.unacknowledged.splice(0), old, input));
    this.pressed.clear();
  }

  /** A `neutral` one leaves what is held as it is, for afterwards. */
  next(viewTick: number, neutral: boolean): NumberedInput {
    const values = neutral ? this.model.input.initial : this.latched;
    if (!sameValues(values, this.last)) [this.last, this.changed] = [values, this.latest + 1];
    if (this.pressed.size > 0) this.pressed.clear();
    this.latched = this.held;
    this.pending = !neutral && !sameValues(this.held, this.last);
    return this.number(viewTick);
  }

  /** If the zone's guesses have overtaken the numbers, as in a stall, repeats the last input until it is `ahead` of them. */
  overtakeGuesses(ahead: number, viewTick: number): void {
    const behind = this.covered - this.latest;
    if (behind <= 0 || behind > this.model.ticksIn(INPUT_HOLD_MS)) return;
    for (let left = behind + ahead; left > 0; left--) this.number(viewTick);
  }

  /** The time until the next input. */
  interval(): number {
    return this.pace.interval(this.latest);
  }

  observe(header: SnapshotHeader, afterLoss: boolean, roundTripMs: number): void {
    const { unacknowledged } = this;
    this.covered = header.inputAck;
    // An input that the zone only guessed is still needed there, should the guess be wrong.
    const spared = header.inputLead === 0 ? this.repeated : 0;
    while (unacknowledged.length > spared && unacknowledged[0].number <= header.inputAck) unacknowledged.shift();
    this.pace.observe(header, afterLoss, this.latest - header.inputAck - roundTripMs / this.model.tickMs);
  }

  private number(viewTick: number): NumberedInput {
    const input = { number: ++this.latest, values: this.last, viewTick };
    if (this.unacknowledged.push(input) > Math.max(MAX_INPUTS, this.model.ticksIn(KEPT_MS)))
      this.unacknowledged.shift();
    return input;
  }
}
