import * as v from 'valibot';
import { SetupError } from './errors.ts';

/** What `shape` makes of `value`, or else it throws with the message of the first thing that is wrong. */
export function accept<Shape extends v.GenericSchema>(
  shape: Shape,
  value: unknown,
  errorFor: (message: string) => Error = (message) => new SetupError(message),
): v.InferOutput<Shape> {
  const result = v.safeParse(shape, value, { abortEarly: true });
  if (result.success) return result.output;
  throw errorFor(result.issues[0].message);
}

/** A number, or anything that reads as one, such as the text of an environment variable. */
export function atLeast(least: number, message: (given: string) => string): v.GenericSchema<unknown> {
  return v.custom(
    (given) => Number(given) >= least,
    ({ input }) => message(String(input)),
  );
}
