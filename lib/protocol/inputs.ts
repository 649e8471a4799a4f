import { atMost, type BitReader, type BitWriter, WireError } from '../model/bits.ts';
import type { Model } from '../model/model.ts';
import type { Values } from '../schema/spec.ts';

/** A view tick travels in sixteenths. */
const VIEW_STEPS = 16;
/** Keeps all arithmetic on a client's numbers exact, however it counts. */
const MAX_NUMBER = 2 ** 44;
/** The most inputs in a link's row, and in an update to a gateway whose welcome names no other limit. */
export const MAX_INPUTS = 16;
/** A stall this long loses no input, though all that it held back arrive at once. */
const WAITING_MS = 800;

export interface NumberedInput {
  readonly number: number;
  readonly values: Values;
  /** The tick that the player was looking at. */
  readonly viewTick: number;
}

/** The most inputs in an update, and that wait for one avatar at a gateway or a zone. Older ones give way. */
export function inputWindow(model: Model): number {
  return Math.max(MAX_INPUTS, model.ticksIn(WAITING_MS));
}

export function writeViewTick(out: BitWriter, viewTick: number): void {
  out.wide(Math.round(Math.max(0, viewTick) * VIEW_STEPS));
}

export function readViewTick(source: BitReader): number {
  return source.wide() / VIEW_STEPS;
}

/** In ascending order. One that repeats the one before costs a few bits. */
export function writeInputs(
  out: BitWriter,
  model: Model,
  inputs: readonly NumberedInput[],
  first = 0,
  end = inputs.length,
): void {
  out.golomb(end - first, 1);
  for (let i = first; i < end; i++) {
    const { number, values, viewTick } = inputs[i];
    if (i === first) {
      out.wide(number);
      writeViewTick(out, viewTick);
    } else {
      const before = inputs[i - 1];
      out.golomb(number - before.number - 1, 0);
      out.signed(Math.round(viewTick * VIEW_STEPS) - Math.round(before.viewTick * VIEW_STEPS) - VIEW_STEPS, 0);
      if (out.flag(values === before.values)) continue;
    }
    model.input.write(out, values);
  }
}

export function readInputs(source: BitReader, model: Model, most = MAX_INPUTS): NumberedInput[] {
  const inputs: NumberedInput[] = [];
  const count = atMost(source.golomb(1), most);
  if (count > 0)
    inputs.push({ number: source.wide(), viewTick: readViewTick(source), values: model.input.read(source) });
  while (inputs.length < count) {
    const before = inputs[inputs.length - 1];
    inputs.push({
      number: before.number + source.golomb(0) + 1,
      viewTick: before.viewTick + 1 + source.signed(0) / VIEW_STEPS,
      values: source.flag() ? before.values : model.input.read(source),
    });
  }
  for (const { number, viewTick } of inputs) {
    if (number > MAX_NUMBER || viewTick < 0 || viewTick > MAX_NUMBER) throw new WireError('an input is out of range');
  }
  return inputs;
}

/**
 * Adds the inputs that are newer than `newest` to a queue. False if some had to give way, in which case a bool that
 * was true in them is kept.
 */
export function enqueueInputs(
  queue: NumberedInput[],
  inputs: readonly NumberedInput[],
  newest: number,
  most: number,
): boolean {
  for (const input of inputs) if (input.number > newest) queue.push(input);
  const fits = queue.length <= most;
  while (queue.length > most) {
    const dropped = queue.shift()!.values;
    queue[0] = { ...queue[0], values: queue[0].values.map((value, i) => dropped[i] === true || value) };
  }
  return fits;
}
