import { WireError } from '../model/bits.ts';

/** A longer message goes by the WebSocket. With its headers, one of this size fits IPv6's smallest packet. */
export const MAX_DATAGRAM_BYTES = 1100;
/** Both ends make the channel by themselves, unordered and without retransmission. */
export const CHANNEL = { label: 'shardless', id: 0 } as const;

/** One end of a WebRTC connection. It is all that the two tell each other, so neither parses a stranger's SDP. */
export interface UdpPeer {
  ufrag: string;
  password: string;
  /** The SHA-256 of its DTLS certificate, as hex pairs with colons. */
  fingerprint: string;
}

/** Only the gateway names addresses. It sends to no address but the one that a client's packets came from. */
export interface UdpAnswer extends UdpPeer {
  hosts: readonly string[];
  port: number;
}

/** Nothing that matches can add a line to a session description. */
export const PEER_PATTERNS: Record<keyof UdpPeer, RegExp> = {
  ufrag: /^[a-z\d+/]{4,64}$/i,
  password: /^[a-z\d+/]{22,128}$/i,
  fingerprint: /^[\da-f]{2}(:[\da-f]{2}){31}$/i,
};
export const MALFORMED_PEER = 'a ufrag, password or fingerprint is malformed';

/** From this end's own session description. It throws if the other end would refuse it. */
export function peerIn(sdp: string): UdpPeer {
  const attribute = (name: string, pattern: RegExp): string => {
    const value = new RegExp(`^a=${name}(\\S+)`, 'm').exec(sdp)?.[1] ?? '';
    if (pattern.test(value)) return value;
    throw new WireError(MALFORMED_PEER);
  };
  return {
    ufrag: attribute('ice-ufrag:', PEER_PATTERNS.ufrag),
    password: attribute('ice-pwd:', PEER_PATTERNS.password),
    fingerprint: attribute('fingerprint:sha-256 ', PEER_PATTERNS.fingerprint),
  };
}

/** The other end's session description: an answer if it names addresses, and otherwise an offer. */
export function sdpOf(peer: UdpPeer | UdpAnswer): string {
  const answer = 'hosts' in peer ? peer : undefined;
  return [
    'v=0',
    'o=- 0 0 IN IP4 0.0.0.0',
    's=-',
    't=0 0',
    'a=group:BUNDLE 0',
    'm=application 9 UDP/DTLS/SCTP webrtc-datachannel',
    'c=IN IP4 0.0.0.0',
    'a=mid:0',
    'a=sctp-port:5000',
    `a=ice-ufrag:${peer.ufrag}`,
    `a=ice-pwd:${peer.password}`,
    `a=fingerprint:sha-256 ${peer.fingerprint.toUpperCase()}`,
    `a=setup:${answer ? 'active' : 'actpass'}`,
    ...(answer?.hosts ?? []).map((host, i) => `a=candidate:${i} 1 udp ${2e9 - i} ${host} ${answer!.port} typ host`),
    '',
  ].join('\r\n');
}
