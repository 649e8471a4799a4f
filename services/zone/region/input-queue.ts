import type { Values } from '../../../lib/schema/spec.ts';
import { sameValues } from '../../../lib/schema/values.ts';
import { enqueueInputs, inputWindow, type NumberedInput } from '../../../lib/protocol/inputs.ts';
import type { Model } from '../../../lib/model/model.ts';
import { MAX_INPUT_LEAD } from '../../../lib/protocol/snapshot.ts';

/** How long the last input stands in for missing ones before the input turns neutral. */
const HOLD_MS = 250;

/** The part of an input queue that follows its avatar to another region. The gateway sends the rest again. */
export interface InputProgress {
  applied: number;
  guessed: number;
  values: Values;
  viewTick: number;
}

/**
 * Gives an avatar one input a tick. When the next is late it guesses that nothing changed, and if the guess proves
 * right the late input counts as applied. So jitter costs neither a stutter nor a correction.
 */
export class InputQueue implements InputProgress {
  applied = 0;
  guessed = 0;
  values: Values;
  viewTick = Infinity;
  /** See `SnapshotHeader.inputLead`. */
  lead = 0;
  private silent = true;
  private readonly waiting: NumberedInput[] = [];
  private readonly holdTicks: number;

  constructor(private readonly model: Model) {
    this.values = model.input.initial;
    this.holdTicks = model.ticksIn(HOLD_MS);
  }

  /** Whether an input up to this number has yet to be applied. */
  holds(number: number): boolean {
    return this.waiting.length > 0 && this.waiting[0].number <= number;
  }

  add(inputs: readonly NumberedInput[]): void {
    enqueueInputs(this.waiting, inputs, this.waiting.at(-1)?.number ?? this.applied, inputWindow(this.model));
  }

  /** Moves on to this tick's input. */
  advance(): void {
    const { waiting } = this;
    const covered = this.applied + this.guessed;
    while (this.holds(covered) && sameValues(waiting[0].values, this.values)) {
      this.applied = waiting.shift()!.number;
      this.guessed = covered - this.applied;
    }
    this.lead = Math.min(waiting.length, MAX_INPUT_LEAD);
    const next = waiting.shift();
    if (next) {
      this.applied = next.number;
      this.guessed = 0;
      this.silent = false;
      this.viewTick = next.viewTick;
      if (!sameValues(next.values, this.values)) this.values = next.values;
    } else if (!this.silent && this.guessed < this.holdTicks) {
      this.guessed++;
      this.viewTick++;
    } else {
      this.silent = true;
      this.guessed = 0;
      this.values = this.model.input.initial;
      this.viewTick = Infinity;
    }
  }

  progress(): InputProgress | undefined {
    const { applied, guessed, values, viewTick } = this;
    return this.silent ? undefined : { applied, guessed, values, viewTick };
  }

  resume({ applied, guessed, values, viewTick }: InputProgress): void {
    Object.assign(this, { applied, guessed, values, viewTick, silent: false });
  }
}
