import { bitLength, golombLength, WireError, zigzag, type BitReader, type BitWriter } from '../model/bits.ts';
import { TRACK_PER_STEP, type Axis, type Units } from '../model/units.ts';
import { clamp } from '../schema/values.ts';
import { LEAP_BITS, toSteps, Track } from './track.ts';

/** The Exp-Golomb orders that a fine velocity can choose from. */
const ORDERS = [0, 2, 6, 10];
/** Protocol 1's order for a change of velocity in whole steps. */
const WHOLE_ORDER = 2;
const MAX_ORDER = 10;
const MAX_WEIGHT = 4;
const FRACTION_BITS = bitLength(TRACK_PER_STEP - 1);

function writeFine(out: BitWriter, units: Units, x: number, y: number, z: number): void {
  let best = 0;
  let shortest = Infinity;
  for (let choice = 0; choice < ORDERS.length; choice++) {
    const order = ORDERS[choice];
    let length = golombLength(zigzag(x), order) + golombLength(zigzag(y), order);
    if (units.elevated) length += golombLength(zigzag(z), order);
    if (length < shortest) {
      shortest = length;
      best = choice;
    }
  }
  out.bits(best, 2);
  writeVector(out, units, ORDERS[best], x, y, z);
}

function writeVector(out: BitWriter, units: Units, order: number, x: number, y: number, z: number): void {
  out.signed(x, order);
  out.signed(y, order);
  if (units.elevated) out.signed(z, order);
}

/**
 * A whole track, as from tick `at`. A client is told it as from the tick of its snapshot, because the true origin
 * would tell where the entity was before it came into view. Leaps follow a velocity of zero, which a moving track never
 * has, so they cost nothing where there are none. Protocol 1 has none.
 */
export function writeTrack(out: BitWriter, units: Units, track: Track, at: number, protocol = 2): void {
  const hasLeapt = track.leaps > 0 && protocol > 1;
  const moving = out.flag(track.moving || hasLeapt);
  writeCoordinate(out, units.x, track.xAt(at), moving);
  writeCoordinate(out, units.y, track.yAt(at), moving);
  if (units.elevated) writeCoordinate(out, units.z, track.zAt(at), moving);
  if (hasLeapt) {
    writeFine(out, units, 0, 0, 0);
    out.bits(track.leaps, LEAP_BITS);
  }
  if (moving) writeFine(out, units, track.vx, track.vy, track.vz);
}

export function readTrack(source: BitReader, units: Units, at: number): Track {
  const moving = source.flag();
  const x = readCoordinate(source, units.x, moving);
  const y = readCoordinate(source, units.y, moving);
  const z = units.elevated ? readCoordinate(source, units.z, moving) : 0;
  if (!moving) return new Track(at, x, y, z, 0, 0, 0);
  const track = new Track(at, x, y, z, ...readFine(source, units));
  if (track.moving) return track;
  const leaps = source.bits(LEAP_BITS);
  return new Track(at, x, y, z, ...readFine(source, units), leaps);
}

function readFine(source: BitReader, units: Units): [number, number, number] {
  const order = ORDERS[source.bits(2)];
  return [source.signed(order), source.signed(order), units.elevated ? source.signed(order) : 0];
}

function writeCoordinate(out: BitWriter, axis: Axis, value: number, moving: boolean): void {
  const above = value - axis.lowestStep * TRACK_PER_STEP;
  // A ghost whose region is late can drift out of the world. Then it takes the long form.
  if (out.flag(above < 0 || bitLength(above) > axis.stepBits + FRACTION_BITS)) out.signed(value, 10);
  else if (moving) out.uint(above, axis.stepBits + FRACTION_BITS);
  else out.uint(above / TRACK_PER_STEP, axis.stepBits);
}

function readCoordinate(source: BitReader, axis: Axis, moving: boolean): number {
  if (source.flag()) return source.signed(10);
  const above = moving ? source.uint(axis.stepBits + FRACTION_BITS) : source.uint(axis.stepBits) * TRACK_PER_STEP;
  return above + axis.lowestStep * TRACK_PER_STEP;
}

/** What is fast turns sharply, and what has turned sharply strays far. So each code's order follows the size before it. */
function orderAfter(x: number, y: number, z: number): number {
  return clamp(bitLength(Math.abs(x) + Math.abs(y) + Math.abs(z)) - 3, 0, MAX_ORDER);
}

/**
 * A track that starts on a whole step, given the one that the reader has. An entity that changed velocity some
 * ticks before the new origin is that many times the change away from its old track, so only the rest is sent.
 * After a leap it is said to move at no speed, and the whole track follows.
 */
export function writeTrackChange(
  out: BitWriter,
  units: Units,
  old: Track,
  track: Track,
  tick: number,
  protocol = 2,
): void {
  out.golomb(tick - track.since, 0);
  if (track.leaps !== old.leaps && protocol > 1) {
    out.bits(0b10, 2);
    writeFine(out, units, -old.vx, -old.vy, -old.vz);
    return writeTrack(out, units, track, track.since);
  }
  const { vx, vy, vz } = track;
  const dx = vx - old.vx;
  const dy = vy - old.vy;
  const dz = vz - old.vz;
  const whole = track.moving && ((vx | vy | vz) & (TRACK_PER_STEP - 1)) === 0;
  let order = 0;
  if (out.flag(whole)) {
    const [wasX, wasY, wasZ] = [toSteps(old.vx), toSteps(old.vy), toSteps(old.vz)];
    const [x, y, z] = [toSteps(vx) - wasX, toSteps(vy) - wasY, toSteps(vz) - wasZ];
    writeVector(out, units, protocol > 1 ? orderAfter(wasX, wasY, wasZ) : WHOLE_ORDER, x, y, z);
    if (protocol > 1) order = orderAfter(x, y, z);
  } else if (out.flag(track.moving)) writeFine(out, units, dx, dy, dz);

  const offX = track.x - old.xAt(track.since);
  const offY = track.y - old.yAt(track.since);
  const offZ = track.z - old.zAt(track.since);
  const bestFit = (offX * dx + offY * dy + offZ * dz) / (dx * dx + dy * dy + dz * dz || 1);
  const weight = clamp(Math.floor(bestFit + 0.5), 1, MAX_WEIGHT);
  // Unary: weight - 1 ones, then a zero unless the weight is the largest.
  out.bits((1 << (weight - 1)) - 1, Math.min(weight, MAX_WEIGHT - 1));
  const x = toSteps(offX - weight * dx);
  writeVector(out, units, order, x, toSteps(offY - weight * dy), toSteps(offZ - weight * dz));
}

export function readTrackChange(source: BitReader, units: Units, old: Track, tick: number, protocol = 2): Track {
  const since = tick - source.golomb(0);
  if (since < 0) throw new WireError('a track starts before the world');
  let vx = 0;
  let vy = 0;
  let vz = 0;
  let originOrder = 0;
  if (source.flag()) {
    const [wasX, wasY, wasZ] = [toSteps(old.vx), toSteps(old.vy), toSteps(old.vz)];
    const order = protocol > 1 ? orderAfter(wasX, wasY, wasZ) : WHOLE_ORDER;
    const [x, y, z] = [source.signed(order), source.signed(order), units.elevated ? source.signed(order) : 0];
    vx = (wasX + x) * TRACK_PER_STEP;
    vy = (wasY + y) * TRACK_PER_STEP;
    vz = (wasZ + z) * TRACK_PER_STEP;
    if (protocol > 1) originOrder = orderAfter(x, y, z);
    // eslint-disable-next-line no-dupe-else-if -- It reads the next bit.
  } else if (source.flag()) {
    const [x, y, z] = readFine(source, units);
    vx = old.vx + x;
    vy = old.vy + y;
    vz = old.vz + z;
    if (vx === 0 && vy === 0 && vz === 0) return readTrack(source, units, since);
  }
  let weight = 1;
  while (weight < MAX_WEIGHT && source.flag()) weight++;
  const x = readOrigin(source, originOrder, old.xAt(since) + weight * (vx - old.vx));
  const y = readOrigin(source, originOrder, old.yAt(since) + weight * (vy - old.vy));
  const z = units.elevated ? readOrigin(source, originOrder, old.zAt(since) + weight * (vz - old.vz)) : 0;
  return new Track(since, x, y, z, vx, vy, vz, old.leaps);
}

/** The writer rounded origin - expected with halves up, so `expected` rounds with halves down. */
function readOrigin(source: BitReader, order: number, expected: number): number {
  return (source.signed(order) - toSteps(-expected)) * TRACK_PER_STEP;
}
