import { isIPv6, type AddressInfo } from 'node:net';
import { networkInterfaces } from 'node:os';
import { SetupError } from '../runtime/errors.ts';

/** The HOST:PORT at which other processes can reach a server that was asked to listen on `host`. */
export function advertisedAddress(host: string, bound: AddressInfo, advertise?: string): string {
  if (advertise) return complete(advertise, bound.port);
  const wildcard = bound.address === '0.0.0.0' || bound.address === '::';
  return join(wildcard ? externalAddress(bound.address === '::') : host, bound.port);
}

function complete(advertise: string, boundPort: number): string {
  if (isIPv6(advertise)) return join(advertise, boundPort);
  const match = /^(\[[^\]\s]+\]|[^\s:/[\]]+)(?::(\d+))?$/.exec(advertise);
  const port = Number(match?.[2] ?? boundPort);
  if (!match || port < 1 || port > 65535) {
    throw new SetupError(`Can't advertise "${advertise}". Pass --advertise as HOST or HOST:PORT.`);
  }
  return `${match[1]}:${port}`;
}

function externalAddress(dualStack: boolean): string {
  const external = Object.values(networkInterfaces())
    .flatMap((addresses) => addresses ?? [])
    .filter(({ internal }) => !internal);
  // A scoped (link-local) IPv6 address means nothing on another machine.
  const first = external.find(({ family, scopeid }) => family === 'IPv4' || (dualStack && !scopeid));
  return first?.address ?? '127.0.0.1';
}

function join(host: string, port: number): string {
  return isIPv6(host) ? `[${host}]:${port}` : `${host}:${port}`;
}
