import type { SpaceName } from '../schema/spaces.ts';
import { clientSpec, isRecord, type SchemaSpec } from '../schema/spec.ts';
import { BitReader, BitWriter, WireError } from '../model/bits.ts';
import { decodeText } from '../model/field-codec.ts';
import type { Model } from '../model/model.ts';
import type { UdpPeer } from './udp.ts';

/** A gateway speaks every version up to this, and so does the SDK. */
export const PROTOCOL_VERSION = 2;

/** A message's first byte. All are even and below 128, because any other opens a snapshot. */
export const TO_GATEWAY = { hello: 0, update: 2, command: 4, ping: 6, udp: 8, remind: 10, schema: 12 } as const;
export const TO_CLIENT = {
  welcome: 0,
  goodbye: 2,
  answer: 4,
  event: 6,
  probe: 8,
  pong: 10,
  redirect: 12,
  udp: 14,
  asked: 16,
  watch: 18,
  space: 20,
  schema: 22,
} as const;

/** The longest round trip that carries a snapshot and an input every tick. */
export const WINDOW_MS = 3000;
/** The least that `snapshotWindow` gives. */
export const SNAPSHOT_WINDOW = 32;
/** In protocol 2, a client whose input stays the same may send its updates about this far apart. */
const QUIET_MS = 300;
/** There an input is held for this long after the last was heard, which outlasts an update that is late. */
export const INPUT_HOLD_MS = 1000;

/** A client's unanswered commands, and so the outcomes that an avatar stores. */
export const MAX_COMMANDS_IN_FLIGHT = 64;
/** Its commands that wait for another entity's answer, which are not among those. */
export const MAX_PENDING_ASKS = 256;
/** The longest message that a gateway takes. */
export const MAX_MESSAGE_BYTES = 64 * 1024;
/** What a client may send beside five updates a tick, in the units of `messageCost`. The SDK keeps to half of it. */
export const MESSAGE_ALLOWANCE = { perSecond: 200, burst: 1500 } as const;

/** A gateway sends no more while this many snapshots are unacknowledged. It bounds memory at both ends. */
export function snapshotWindow(model: Model): number {
  return Math.max(SNAPSHOT_WINDOW, model.ticksIn(WINDOW_MS));
}

export function quietTicks(model: Model): number {
  return model.ticksIn(QUIET_MS);
}

export function messageCost(bytes: number): number {
  return 1 + (bytes >>> 10);
}

export interface Hello {
  /** The oldest version that the client speaks, and the newest. A gateway of version 1 reads only the first. */
  protocol: number;
  upTo?: number;
  /** See `Update.lossless`. */
  lossless?: boolean;
  token?: string;
  /** A random secret that stands for a guest, so that it gets the same avatar when it connects again. */
  guest?: string;
  params?: unknown;
  /** The session to go on with. */
  session?: number;
  /** The version of the client's own schema, if it has one. */
  version?: number;
}

/** What clients are told of the world's schema. Only protocol 2 has the versions. */
export interface WorldSchema {
  schema: SchemaSpec;
  version?: number;
  oldestClient?: number;
}

export function worldSchemaOf(spec: SchemaSpec): WorldSchema {
  return { schema: clientSpec(spec), version: spec.version, oldestClient: spec.oldestClient };
}

/** The world has been patched. All that follows is of the new schema, and goes as after a welcome. */
export interface SchemaChange extends WorldSchema {
  /** No snapshot up to this tick is. */
  after: number;
}

export interface Welcome extends WorldSchema {
  /** The version that is spoken, if that is not 1. */
  protocol?: number;
  self: number;
  player: string;
  session: number;
  /** The gateway takes an offer of a data channel. */
  udp?: boolean;
  /** The most inputs that an update may hold, if that is not `MAX_INPUTS`. */
  maxInputs?: number;
}

export interface Goodbye {
  cause: string;
  reason: string;
}

/** Asks the client to go on through another gateway. With no `url`, through any of those that it was given. */
export interface Redirect {
  url?: string;
}

/** Where the snapshots that follow are. Until a connection's first, they are in the main space. */
export interface SpaceChange extends SpaceName {
  /** The same for the same seamless space, or for the same life of an instance. The main space's is 0. */
  id: number;
  /** The tick of the last snapshot from elsewhere, or -1. */
  after: number;
}

/** The messages that open and close a connection are a type byte and JSON. */
export function encodeJson(
  type: number,
  body: Hello | Welcome | Goodbye | Redirect | SpaceChange | SchemaChange | UdpPeer,
): Uint8Array {
  return new TextEncoder().encode(String.fromCharCode(type) + JSON.stringify(body));
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new WireError('a message is not JSON');
  }
}

export function decodeJson(bytes: Uint8Array): Record<string, unknown> {
  const body = parseJson(decodeText(bytes.subarray(1)));
  if (!isRecord(body)) throw new WireError('a message is not a JSON object');
  return body;
}

/** A ping, a pong, a probe or a reminder: a type byte and a number. */
export function encodeSignal(type: number, value: number): Uint8Array {
  const out = startMessage(type);
  out.wide(value);
  return out.finish();
}

/** The pong brings the number back, and the SDK's is its clock in microseconds. */
export function encodePing(nowMs: number): Uint8Array {
  return encodeSignal(TO_GATEWAY.ping, Math.floor(nowMs * 1000));
}

export function decodeSignal(bytes: Uint8Array): number {
  return openMessage(bytes).wide();
}

export function startMessage(type: number, out = new BitWriter()): BitWriter {
  out.reset().bits(type, 8);
  return out;
}

export function openMessage(bytes: Uint8Array): BitReader {
  const source = new BitReader(bytes);
  source.bits(8);
  return source;
}
