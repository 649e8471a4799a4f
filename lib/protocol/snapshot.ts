import { writeRecordChanges } from '../model/editors.ts';
import type { Values } from '../schema/spec.ts';
import { sameValues } from '../schema/values.ts';
import { WireError, bitLength, type BitReader, type BitWriter } from '../model/bits.ts';
import type { Model } from '../model/model.ts';
import type { Point } from '../model/units.ts';
import { CHANGED, readChanges, readWhole } from '../replication/version-codec.ts';
import type { Edit, VersionList } from '../replication/version.ts';

/** What a client knows at a tick. Any snapshot is a delta from one of these. */
export interface Baseline {
  readonly tick: number;
  readonly versions: VersionList;
  /** The avatar's owner-only fields. */
  readonly owned: Values | null;
}

/** The baseline of a full snapshot. */
export const NOTHING: Baseline = { tick: -1, versions: [], owned: null };

const TICK_BITS = 14;
const AGE_BITS = 5;
const INPUT_BITS = 8;
export const LEAD_BITS = 3;
/** An input number is resolved to at most this far beyond the client's newest, since the zone may guess ahead. */
const INPUTS_AHEAD = 32;
/** A baseline this old may mean more inputs on their way than those bits can tell apart. */
const WHOLE_INPUT_AGE = 64;

export const MAX_INPUT_LEAD = 2 ** LEAD_BITS - 1;

export interface SnapshotHeader {
  tick: number;
  /** `NOTHING.tick` for a full snapshot. */
  baselineTick: number;
  /** An entity that a partial snapshot does not mention stays as the client last had it, not as in the baseline. */
  partial: boolean;
  /** The number of the last input that the avatar's state includes. */
  inputAck: number;
  /** 0: this tick's input was missing. Otherwise, one more than the number of inputs that wait at the zone. */
  inputLead: number;
}

/** A delta or an increment. */
export function isSnapshot(bytes: Uint8Array): boolean {
  return (bytes[0] & 0x81) !== 0;
}

export function writeSnapshotHeader(out: BitWriter, header: SnapshotHeader): void {
  const { tick, baselineTick } = header;
  const age = baselineTick === NOTHING.tick ? 0 : tick - baselineTick;
  const short = age > 0 && age < 1 << AGE_BITS;
  out.bits(header.partial ? 3 : 1, 2);
  out.bits(short ? age : 0, AGE_BITS);
  if (short) out.bits(tick & ((1 << TICK_BITS) - 1), TICK_BITS);
  else {
    out.wide(tick);
    out.wide(age);
  }
  out.bits(header.inputAck & ((1 << INPUT_BITS) - 1), INPUT_BITS);
  out.bits(header.inputLead, LEAD_BITS);
}

/** A short header has a young baseline, so its tick is near the client's latest, which settles the wrap. */
export function readSnapshotHeader(source: BitReader, latestTick: number, latestInput: number): SnapshotHeader {
  const partial = source.bits(2) === 3;
  const shortAge = source.bits(AGE_BITS);
  const tick = shortAge ? unwrap(source, TICK_BITS, latestTick + 2 ** (TICK_BITS - 1)) : source.wide();
  const age = shortAge || source.wide();
  const inputAck = unwrap(source, INPUT_BITS, latestInput + INPUTS_AHEAD);
  return { tick, baselineTick: age ? tick - age : NOTHING.tick, partial, inputAck, inputLead: source.bits(LEAD_BITS) };
}

/** Ends a snapshot with the whole of `inputAck`, if its baseline is old. */
export function writeSnapshotTrailer(out: BitWriter, header: SnapshotHeader): void {
  if (!hasOldBaseline(header)) return;
  out.flag(true);
  out.wide(header.inputAck);
}

/** The snapshot's `inputAck`. A gateway need not write a trailer, and the zeros that fill the last byte say so. */
export function readSnapshotTrailer(source: BitReader, header: SnapshotHeader): number {
  return hasOldBaseline(header) && source.remaining > 0 && source.flag() ? source.wide() : header.inputAck;
}

/** Ends a partial snapshot that leaves out the emitter of an event. */
export function writeBehind(out: BitWriter): void {
  out.flag(true);
}

export function readBehind(source: BitReader, { partial }: SnapshotHeader): boolean {
  return partial && source.remaining > 0 && source.flag();
}

function hasOldBaseline({ tick, baselineTick }: SnapshotHeader): boolean {
  return baselineTick !== NOTHING.tick && tick - baselineTick >= WHOLE_INPUT_AGE;
}

/** The largest number up to `limit` that ends in the next bits. */
function unwrap(source: BitReader, bits: number, limit: number): number {
  return limit - ((limit - source.bits(bits)) & ((1 << bits) - 1));
}

/** What only the avatar's own player gets. `offset` leads from its track to its exact position, in fine units. */
export function writePrivate(
  out: BitWriter,
  model: Model,
  old: Values | null,
  owned: Values,
  offset: Point | null,
  protocol: number,
): void {
  if (old === null) model.avatar.owned.write(out, owned);
  else if (out.flag(!sameValues(old, owned))) writeRecordChanges(out, model.avatar.owned, old, owned, protocol);
  if (out.flag(offset !== null)) writeOffset(out, model, offset!);
}

export function readPrivate(
  source: BitReader,
  model: Model,
  old: Values | null,
  protocol: number,
): { owned: Values; offset: Point | null } {
  const codec = model.avatar.owned;
  const owned = old === null ? codec.read(source) : source.flag() ? codec.readChanges(source, old, protocol) : old;
  return { owned, offset: source.flag() ? readOffset(source, model, { x: 0, y: 0, z: 0 }) : null };
}

export function writeOffset(out: BitWriter, model: Model, offset: Point): void {
  out.signed(offset.x, 7);
  out.signed(offset.y, 7);
  if (model.units.elevated) out.signed(offset.z, 7);
}

export function readOffset(source: BitReader, model: Model, offset: Point): Point {
  offset.x = source.signed(7);
  offset.y = source.signed(7);
  if (model.units.elevated) offset.z = source.signed(7);
  return offset;
}

/** After two clear change bits, two more tell an enter from a leave, and why it left. Protocol 2's enter takes one. */
export const PRESENCE = { enter: 0, outOfView: 1, despawned: 2 } as const;

export function writePresence(out: BitWriter, presence: number, protocol: number): void {
  out.bits(CHANGED.none, 2);
  if (protocol === 1) out.bits(presence, 2);
  else if (out.flag(presence !== PRESENCE.enter)) out.flag(presence === PRESENCE.despawned);
}

function readPresence(source: BitReader, protocol: number): number {
  if (protocol === 1) return source.bits(2);
  return source.flag() ? PRESENCE.outOfView + source.bits(1) : PRESENCE.enter;
}

/** An id between two others takes only the bits that the gap needs. `above` is Infinity after the last. */
export function writeIdBetween(out: BitWriter, id: number, below: number, above: number): void {
  if (above === Infinity) out.wide(id - below - 1);
  else out.uint(id - below - 1, bitLength(above - below - 2));
}

export function readIdBetween(source: BitReader, below: number, above: number): number {
  const id = below + 1 + (above === Infinity ? source.wide() : source.uint(bitLength(Math.max(0, above - below - 2))));
  if (id >= Math.min(above, 2 ** 53)) throw new WireError('an entity enters out of order');
  return id;
}

/** Writes the number of edits, and returns the order of the skips between them. */
export function writeEditCount(out: BitWriter, count: number, baselineSize: number): number {
  out.golomb(count, 3);
  return skipOrder(count, baselineSize);
}

function skipOrder(count: number, baselineSize: number): number {
  return Math.max(0, bitLength(Math.floor(baselineSize / (count || 1))) - 1);
}

/** Ascending ids of entities that despawned, which the client may have but the baseline has not. */
export function writeDespawned(out: BitWriter, ids: readonly number[]): void {
  out.golomb(ids.length, 0);
  for (let i = 0; i < ids.length; i++) out.wide(i === 0 ? ids[i] : ids[i] - ids[i - 1]);
}

export interface SnapshotBody {
  edits: Edit[];
  /** Entities that despawned. Any other that leaves went out of view. */
  despawned: number[];
}

/**
 * Each edit skips some baseline entries, and then changes or removes the next, or adds an entity before it.
 * The writer is the gateway's `SnapshotEncoder`.
 */
export function readSnapshotBody(
  source: BitReader,
  model: Model,
  baseline: VersionList,
  tick: number,
  protocol: number,
): SnapshotBody {
  const edits: Edit[] = [];
  const despawned: number[] = [];
  const count = source.count(3);
  const order = skipOrder(count, baseline.length);
  let next = 0;
  let enteredId = 0;
  while (edits.length < count) {
    next += protocol > 1 ? source.rice(order) : source.golomb(order);
    const changed = source.bits(2);
    const presence = changed === CHANGED.none ? readPresence(source, protocol) : -1;
    const enters = presence === PRESENCE.enter;
    if (next > baseline.length - (enters ? 0 : 1)) throw new WireError('an edit lies beyond the baseline');
    if (enters) {
      const [below, above] = [Math.max(enteredId, baseline[next - 1]?.id ?? 0), baseline[next]?.id ?? Infinity];
      enteredId = readIdBetween(source, below, protocol > 1 ? above : Infinity);
      if (enteredId >= above) throw new WireError('an entity enters out of order');
      edits.push({ id: enteredId, version: readWhole(source, model, enteredId, tick, tick) });
      continue;
    }
    const old = baseline[next++];
    if (presence === PRESENCE.despawned) despawned.push(old.id);
    edits.push({
      id: old.id,
      version: changed ? readChanges(source, model, changed, old, tick, tick, protocol) : null,
    });
  }
  for (let left = source.count(0), id = 0; left > 0; left--) despawned.push((id += source.wide()));
  return { edits, despawned };
}
