import { atMost, type BitReader, type BitWriter } from '../model/bits.ts';
import type { Model } from '../model/model.ts';
import { inputWindow, type NumberedInput, readInputs, writeInputs } from './inputs.ts';
import { openMessage, snapshotWindow, startMessage, TO_GATEWAY } from './protocol.ts';

/** An ACK that was held for longer says this. */
export const MAX_HELD_MS = 255;

export interface Ack {
  /**
   * The tick of the newest snapshot applied. If that was partial, the ticks of those applied before it follow,
   * back to a complete one or to the baseline, so that the gateway can work out the view that they add up to.
   */
  ticks: readonly number[];
  /** How long the client held the newest before it said so. */
  heldMs: number;
  /** The tick of the last probe, or 0. The client will apply no more snapshots up to it. */
  probed: number;
}

/** What a client sends each tick. It may be lost, repeated or late. */
export interface Update {
  ack: Ack;
  /** The client predicts its avatar, and so needs its exact position. */
  predicting: boolean;
  inputs: readonly NumberedInput[];
  /** From protocol 2 on. Every snapshot arrives, and in order, so each may build on the last that was sent. */
  lossless?: boolean;
  /** From protocol 2 on. Unless its input changes, the next update may be `quietTicks` away. */
  quiet?: boolean;
}

export function encodeUpdate(
  out: BitWriter,
  model: Model,
  { ack, predicting, inputs, lossless = false, quiet = false }: Update,
  protocol = 1,
): Uint8Array {
  startMessage(TO_GATEWAY.update, out).golomb(ack.ticks.length, 1);
  ack.ticks.forEach((tick, i) => (i === 0 ? out.wide(tick) : out.golomb(ack.ticks[i - 1] - tick - 1, 0)));
  out.bits(Math.min(MAX_HELD_MS, Math.floor(ack.heldMs)), 8);
  out.wide(ack.probed);
  out.flag(predicting);
  writeInputs(out, model, inputs);
  if (protocol > 1) out.bits(+lossless | (+quiet << 1), 2);
  return out.finish();
}

/** The start of an update, which no schema changes. */
export function readAck(source: BitReader, model: Model): Ack {
  const ticks: number[] = [];
  const count = atMost(source.golomb(1), 2 * snapshotWindow(model));
  for (let i = 0; i < count; i++) ticks.push(i === 0 ? source.wide() : ticks[i - 1] - source.golomb(0) - 1);
  return { ticks, heldMs: source.bits(8), probed: source.wide() };
}

export function decodeUpdate(bytes: Uint8Array, model: Model, protocol = 1): Update {
  const source = openMessage(bytes);
  const ack = readAck(source, model);
  const [predicting, inputs] = [source.flag(), readInputs(source, model, inputWindow(model))];
  return protocol > 1
    ? { ack, predicting, inputs, lossless: source.flag(), quiet: source.flag() }
    : { ack, predicting, inputs };
}
