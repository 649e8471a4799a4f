import { WireError } from '../model/bits.ts';
import type { KindModel } from '../model/model.ts';
import { stepsOf, type Steps } from '../schema/values.ts';

/** So many fit in an entity's coder, beside its position. */
export const MAX_SMOOTH_FIELDS = 4;
const MOST_STEPS = 2 ** 30;
const LIKELIEST_FIRST = ['angle', 'float', 'int'] as const;

/** A public number that may change a little in every tick, and is then sent as a difference. */
export interface SmoothField extends Steps {
  /** Among the kind's public fields. */
  readonly index: number;
  /** An angle's number of steps, or 0 for what does not wrap. */
  readonly period: number;
}

export function smoothFieldsOf({ shown }: KindModel): SmoothField[] {
  const fields = LIKELIEST_FIRST.flatMap((type) =>
    shown.specs.flatMap((spec, index) => {
      if (spec.type !== type) return [];
      const steps = stepsOf(spec);
      return steps.last - steps.first < MOST_STEPS
        ? { ...steps, index, period: type === 'angle' ? steps.last + 1 : 0 }
        : [];
    }),
  );
  return fields.slice(0, MAX_SMOOTH_FIELDS);
}

/** An angle turns by the short way. */
export function differenceOf({ period }: SmoothField, from: number, to: number): number {
  const difference = to - from;
  return 2 * difference >= period && period > 0
    ? difference - period
    : 2 * difference < -period
      ? difference + period
      : difference;
}

export function stepAfter({ first, last, period }: SmoothField, from: number, difference: number): number {
  const sum = from + difference;
  const step = sum > last ? sum - period : sum < first ? sum + period : sum;
  if (step < first || step > last) throw new WireError('a value is out of range');
  return step;
}
