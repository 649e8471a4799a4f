import ipaddr from 'ipaddr.js';
import { parseAddress, parseIp } from '../../../lib/runtime/address.ts';
import { SetupError } from '../../../lib/runtime/errors.ts';
import type { ClientSocket } from '../transport/transport.ts';
import { Refusal } from './identity.ts';

export const DEFAULT_MAX_CLIENTS = 10_000;
/** A school or a mobile carrier can put many players behind one address. */
export const DEFAULT_MAX_PER_ADDRESS = 256;

export interface DoorOptions {
  /** The most sockets that this gateway holds. Default 10,000. */
  maxClients?: number;
  /** The most from one public address. Default 256; 0 is no limit, on new guests either. */
  maxPerAddress?: number;
  /** How many proxies in front of the gateway add to X-Forwarded-For. Default 0. */
  trustProxy?: number;
  /** The pages that may connect, such as https://game.example or https://*.game.example. Default: any. */
  origins?: readonly string[];
}

/** Load tests come from these, and so does everyone behind a proxy that the gateway has not been told of. */
const PRIVATE_RANGES = new Set(['loopback', 'private', 'carrierGradeNat', 'uniqueLocal', 'linkLocal']);
/** One IPv6 subscriber has all the addresses that share these. */
const SUBSCRIBER_BITS = 64;

/** Decides which sockets get as far as their hello. */
export class Door {
  readonly maxPerAddress: number;
  private count = 0;
  private readonly byAddress = new Map<string, number>();
  private readonly origins: readonly RegExp[] | undefined;

  constructor(private readonly options: DoorOptions) {
    const { maxPerAddress = DEFAULT_MAX_PER_ADDRESS } = options;
    this.maxPerAddress = maxPerAddress;
    this.origins = options.origins?.map(originPattern);
  }

  /** Returns the function to call once when the socket has closed, or else why it may not come in. */
  admit(socket: ClientSocket): (() => void) | Refusal {
    const { maxClients = DEFAULT_MAX_CLIENTS } = this.options;
    const { byAddress, origins, maxPerAddress } = this;
    const origin = socket.origin?.toLowerCase();
    // Only browsers send an origin, and only they can be kept from lying about it.
    if (origin && origins && !origins.some((pattern) => pattern.test(origin))) {
      return new Refusal('origin', origin.slice(0, 200));
    }
    if (this.count >= maxClients) return new Refusal('full', '');
    const key = this.keyOf(socket);
    if (key && (byAddress.get(key) ?? 0) >= maxPerAddress) return new Refusal('address', '');
    const add = (change: number): void => {
      this.count += change;
      if (key && byAddress.set(key, (byAddress.get(key) ?? 0) + change).get(key) === 0) byAddress.delete(key);
    };
    add(1);
    return () => add(-1);
  }

  /** What a client's sockets and new guests are counted under, unless it has no limit. */
  keyOf({ address: peer, forwardedFor }: ClientSocket): string | undefined {
    const { trustProxy = 0 } = this.options;
    if (this.maxPerAddress <= 0) return undefined;
    // Each proxy adds its peer on the right. Anything further left is the client's own word.
    const named = trustProxy > 0 && forwardedFor ? forwardedFor.split(',').slice(-trustProxy)[0] : '';
    const ip = parseIp(parseAddress(named.trim())?.host ?? '') ?? parseIp(peer);
    if (!ip || PRIVATE_RANGES.has(ip.range())) return undefined;
    const network = ip instanceof ipaddr.IPv6 ? new ipaddr.IPv6(ip.parts.fill(0, SUBSCRIBER_BITS / 16)) : ip;
    return network.toString();
  }
}

/** With no scheme, both http and https match. */
function originPattern(given: string): RegExp {
  const text = given.trim().toLowerCase();
  if (text === '*') return /^/;
  const match = /^(?:([a-z][a-z\d+.-]*):\/\/)?(\*\.)?([a-z\d._-]+|\[[\da-f:.]+\])(?::(\d+))?\/?$/.exec(text);
  if (!match || /^wss?$/.test(match[1])) {
    throw new SetupError(`--origins has "${given}", which is no page's origin. One looks like https://game.example`);
  }
  const [, scheme, anySubdomain, host, port] = match;
  const literal = (part: string): string => part.replace(/[.+[\]]/g, '\\$&');
  // A browser leaves the default port out.
  const suffix = port === undefined || { http: '80', https: '443' }[scheme] === port ? '' : `:${port}`;
  return new RegExp(
    `^${scheme ? literal(scheme) : 'https?'}://${anySubdomain ? '[a-z\\d._-]+\\.' : ''}${literal(host)}${suffix}$`,
  );
}
