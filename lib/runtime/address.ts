import { SocketAddress, isIPv6 } from 'node:net';
import { SetupError } from './errors.ts';

/** An IPv6 address is often typed in brackets, which only a URL needs. */
export function bareHost(host: string): string {
  return host.replace(/^\[(.*)\]$/, '$1');
}

/** Takes HOST or HOST:PORT. `flag` is for the message. */
export function splitAddress(text: string, flag: string): { host: string; port?: number } {
  if (isIPv6(text)) return { host: text };
  const match = /^(\[[^\]\s]+\]|[^\s:/[\]]+)(?::(\d+))?$/.exec(text);
  const port = match?.[2] === undefined ? undefined : Number(match[2]);
  if (!match || port === 0 || (port ?? 0) > 65535) {
    throw new SetupError(`Can't use "${text}". Pass ${flag} as HOST or HOST:PORT.`);
  }
  return { host: bareHost(match[1]), port };
}

export function joinAddress(host: string, port: number): string {
  return isIPv6(host) ? `[${host}]:${port}` : `${host}:${port}`;
}

/** One spelling for each peer: uWS writes IPv6 out in full, and a dual-stack listener maps IPv4 into it. */
export function canonicalAddress(address: string): string {
  if (!isIPv6(address)) return address;
  return new SocketAddress({ address, family: 'ipv6' }).address.replace(/^::ffff:(?=\d+\.)/, '');
}
