import type { BitReader, BitWriter } from '../model/bits.ts';
import { readText, writeText } from '../model/field-codec.ts';
import { type Identity, MAX_NAME_BYTES } from '../model/identity.ts';
import type { KindModel, Model } from '../model/model.ts';
import type { Values } from '../schema/spec.ts';
import { readIdentity, writeIdentity } from './commands.ts';
import { openMessage, startMessage, TO_CLIENT } from './protocol.ts';

/** What follows the handle in a message of type `watch`. */
export const WATCH = { enter: 0, change: 1, leave: 2, event: 3, part: 4, rollCall: 5, absent: 6 } as const;

export const WATCH_LEAVE_REASONS = ['unwatched', 'refused', 'offline', 'despawned'] as const;
export type WatchLeaveReason = (typeof WATCH_LEAVE_REASONS)[number];

export const MAX_WATCHES = 256;
/** A link carries no more. */
export const MAX_WATCH_MESSAGE_BYTES = 2 ** 28;
const OPERATION_BITS = 3;

export interface WatchEnter {
  identity: Identity;
  kind: KindModel;
  /** Set if the client watches it as `{ player }`. */
  player: string | undefined;
  /** The client is owed only the events that have a later one. */
  stamp: number;
  values: Values;
}

export function startWatchMessage(handle: number, operation: number): BitWriter {
  const out = startMessage(TO_CLIENT.watch);
  out.wide(handle);
  out.bits(operation, OPERATION_BITS);
  return out;
}

export function openWatchMessage(bytes: Uint8Array): { source: BitReader; handle: number; operation: number } {
  const source = openMessage(bytes);
  return { source, handle: source.wide(), operation: source.bits(OPERATION_BITS) };
}

export function encodeWatchEnter(
  model: Model,
  handle: number,
  { identity, kind, player, stamp, values }: WatchEnter,
): Uint8Array {
  const out = startWatchMessage(handle, WATCH.enter);
  writeIdentity(out, model, identity);
  model.kinds.write(out, kind);
  writeText(out, player ?? '');
  out.wide(stamp);
  kind.watched.write(out, values);
  return out.finish();
}

export function readWatchEnter(source: BitReader, model: Model): WatchEnter {
  const [identity, kind] = [readIdentity(source, model), model.kinds.read(source)];
  const player = readText(source, MAX_NAME_BYTES) || undefined;
  return { identity, kind, player, stamp: source.wide(), values: kind.watched.read(source) };
}

/** An `event` holds its stamp and an event message. A `part` holds how many bytes are still to come, and some of them. */
export function encodeWatchWrapper(handle: number, operation: number, number: number, bytes: Uint8Array): Uint8Array {
  const out = startWatchMessage(handle, operation);
  out.wide(number);
  return Buffer.concat([out.view(), bytes]);
}

export function readWatchWrapper(source: BitReader, message: Uint8Array): [number: number, bytes: Uint8Array] {
  return [source.wide(), message.subarray(message.length - (source.remaining >>> 3))];
}

/** A `rollCall` names all that a resumed session watches, and an `absent` one of those that is not shown after all. */
export function encodeWatchNames(operation: number, names: readonly string[]): Uint8Array {
  const out = startWatchMessage(0, operation);
  out.golomb(names.length, 3);
  for (const name of names) writeText(out, name);
  return out.finish();
}

export function readWatchNames(source: BitReader): string[] {
  return Array.from({ length: source.count(3) }, () => readText(source, MAX_NAME_BYTES));
}
