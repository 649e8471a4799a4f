import * as v from 'valibot';
import { WireError } from '../../../lib/model/bits.ts';
import { PROTOCOL_VERSION } from '../../../lib/protocol/protocol.ts';
import { MALFORMED_PEER, PEER_PATTERNS, type UdpPeer } from '../../../lib/protocol/udp.ts';
import { accept } from '../../../lib/runtime/shape.ts';
import { clamp } from '../../../lib/schema/values.ts';
import { Refusal } from './identity.ts';

const MAX_SESSION = 2 ** 48;

const VERSION = v.message(
  v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(PROTOCOL_VERSION)),
  `it speaks versions 1 to ${PROTOCOL_VERSION}`,
);
const SESSION = v.message(
  v.optional(v.pipe(v.number(), v.integer(), v.minValue(0), v.ltValue(MAX_SESSION))),
  'the session is not one that a gateway gave',
);
const OFFER = v.message(
  v.object({
    ufrag: v.pipe(v.string(), v.regex(PEER_PATTERNS.ufrag)),
    password: v.pipe(v.string(), v.regex(PEER_PATTERNS.password)),
    fingerprint: v.pipe(v.string(), v.regex(PEER_PATTERNS.fingerprint)),
  }),
  MALFORMED_PEER,
);

/** The newest version that both ends speak. It is checked first, since another's hello may have any shape. */
export function protocolOf({ protocol, upTo }: Record<string, unknown>): number {
  const oldest = accept(VERSION, protocol, (reason) => new Refusal('version', reason));
  return Number.isInteger(upTo) ? clamp(upTo as number, oldest, PROTOCOL_VERSION) : oldest;
}

export function needsProtocol2(feature: string): Refusal {
  return new Refusal('version', `this game uses ${feature}, which protocol 1 lacks. Update the client to protocol 2`);
}

/** The session that a hello resumes, if any. */
export function acceptHello({ session }: Record<string, unknown>): number | undefined {
  return accept(SESSION, session, (reason) => new Refusal('malformed', reason));
}

export function acceptOffer(offer: unknown): UdpPeer {
  return accept(OFFER, offer, (reason) => new WireError(reason));
}
