import type { AddressInfo } from 'node:net';
import { networkInterfaces } from 'node:os';
import { isWildcard, joinAddress, splitAddress } from '../../runtime/address.ts';

/** The HOST:PORT at which other processes can reach a server that was asked to listen on `host`. */
export function advertisedAddress(host: string, bound: AddressInfo, advertise?: string): string {
  if (advertise) {
    const given = splitAddress(advertise, '--advertise');
    return joinAddress(given.host, given.port ?? bound.port);
  }
  return joinAddress(isWildcard(bound.address) ? externalAddress(bound.family === 'IPv6') : host, bound.port);
}

function externalAddress(dualStack: boolean): string {
  const external = Object.values(networkInterfaces())
    .flatMap((addresses) => addresses ?? [])
    .filter(({ internal }) => !internal);
  // A scoped (link-local) IPv6 address means nothing on another machine.
  const first = external.find(({ family, scopeid }) => family === 'IPv4' || (dualStack && !scopeid));
  return first?.address ?? '127.0.0.1';
}
