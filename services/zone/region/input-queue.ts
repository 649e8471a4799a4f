import { PATIENCE, type Patience } from '../../../lib/cluster/link/input-rows.ts';
import type { Model } from '../../../lib/model/model.ts';
import { enqueueInputs, inputWindow, type NumberedInput } from '../../../lib/protocol/inputs.ts';
import { INPUT_HOLD_MS } from '../../../lib/protocol/protocol.ts';
import { MAX_INPUT_LEAD } from '../../../lib/protocol/snapshot.ts';
import type { Values } from '../../../lib/schema/spec.ts';
import { sameValues } from '../../../lib/schema/values.ts';

/** How long the last input stands in for missing ones before the input turns neutral, in protocol 1. */
const HOLD_MS = 250;

/** The part of an input queue that follows its avatar to another region. The gateway sends the rest again. */
export interface InputProgress {
  applied: number;
  guessed: number;
  values: Values;
  viewTick: number;
  lead: number;
  /** The number of the newest input that has come. */
  newest: number;
  patience: Patience;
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
  newest = 0;
  patience: Patience = PATIENCE.protocol1;
  private silent = true;
  /** Some input has come since the last tick. */
  private hasNews = false;
  private readonly waiting: NumberedInput[] = [];

  constructor(private readonly model: Model) {
    this.values = model.input.initial;
  }

  /** Whether an input up to this number has yet to be applied. */
  holds(number: number): boolean {
    return this.waiting.length > 0 && this.waiting[0].number <= number;
  }

  add(inputs: readonly NumberedInput[], patience: Patience): void {
    const newest = inputs.at(-1)?.number ?? 0;
    this.hasNews ||= newest > this.newest;
    this.newest = Math.max(this.newest, newest);
    this.patience = patience;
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
    // A quiet client is judged by how early its last word was, and not by the silence that it said would follow.
    if (this.hasNews || this.patience !== PATIENCE.quiet) this.lead = Math.min(waiting.length, MAX_INPUT_LEAD);
    this.hasNews = false;
    const next = waiting.shift();
    if (next) {
      this.applied = next.number;
      this.guessed = 0;
      this.silent = false;
      this.viewTick = next.viewTick;
      if (!sameValues(next.values, this.values)) this.values = next.values;
    } else if (!this.silent && this.guessed < this.holdTicks()) {
      this.guessed++;
      this.viewTick++;
    } else {
      this.silent = true;
      this.guessed = this.lead = 0;
      this.values = this.model.input.initial;
      this.viewTick = Infinity;
    }
  }

  progress(): InputProgress | undefined {
    const { applied, guessed, values, viewTick, lead, newest, patience } = this;
    return this.silent ? undefined : { applied, guessed, values, viewTick, lead, newest, patience };
  }

  resume(progress: InputProgress): void {
    Object.assign(this, progress, { silent: false });
  }

  private holdTicks(): number {
    return this.model.ticksIn(this.patience === PATIENCE.protocol1 ? HOLD_MS : INPUT_HOLD_MS);
  }
}
