import { atMost, type BitReader, type BitWriter } from '../../model/bits.ts';
import type { Model } from '../../model/model.ts';
import { MAX_INPUTS, type NumberedInput, readInputs, writeInputs } from '../../protocol/inputs.ts';

/** How long a client may be silent before its avatar lets go of its input, and whether it has said that it will be. */
export const PATIENCE = { protocol1: 0, protocol2: 1, quiet: 2 } as const;
export type Patience = (typeof PATIENCE)[keyof typeof PATIENCE];

/** The inputs from index `first` on. What one row can't hold goes in further rows for the same seat. */
export function writeInputRow(
  out: BitWriter,
  model: Model,
  seat: number,
  inputs: readonly NumberedInput[],
  first: number,
  patience: Patience,
): void {
  for (let from = first; from < inputs.length; from += MAX_INPUTS) {
    out.wide(seat);
    out.bits(patience, 2);
    writeInputs(out, model, inputs, from, Math.min(inputs.length, from + MAX_INPUTS));
  }
}

export function readInputRows(
  source: BitReader,
  model: Model,
  take: (seat: number, inputs: NumberedInput[], patience: Patience) => void,
): void {
  for (let seat = source.wide(); seat !== 0; seat = source.wide()) {
    const patience = atMost(source.bits(2), PATIENCE.quiet) as Patience;
    take(seat, readInputs(source, model), patience);
  }
}

export function endInputRows(out: BitWriter): Uint8Array {
  out.wide(0);
  return out.finish();
}
