import ipaddr from 'ipaddr.js';
import { SetupError } from './errors.ts';

/** An IPv6 address is often typed in brackets, which only a URL needs. */
export function bareHost(host: string): string {
  return host.replace(/^\[(.*)\]$/, '$1');
}

/** Reads HOST or HOST:PORT. */
export function parseAddress(text: string): { host: string; port?: number } | undefined {
  if (ipaddr.IPv6.isValid(text)) return { host: text };
  const match = /^(\[[^\]\s]+\]|[^\s:/[\]]+)(?::(\d+))?$/.exec(text);
  return match ? { host: bareHost(match[1]), port: match[2] === undefined ? undefined : Number(match[2]) } : undefined;
}

/** The same for a setting. `flag` is for the message. */
export function splitAddress(text: string, flag: string): { host: string; port?: number } {
  const address = parseAddress(text);
  if (!address || address.port === 0 || (address.port ?? 0) > 65535) {
    throw new SetupError(`Can't use "${text}". Pass ${flag} as HOST or HOST:PORT.`);
  }
  return address;
}

export function joinAddress(host: string, port: number): string {
  return ipaddr.IPv6.isValid(host) ? `[${host}]:${port}` : `${host}:${port}`;
}

/** An IPv4 address that a dual-stack listener has mapped into IPv6 comes back as IPv4. */
export function parseIp(text: string): ipaddr.IPv4 | ipaddr.IPv6 | undefined {
  // ipaddr.js would also take "1" and "0x7f.1".
  return ipaddr.IPv4.isValidFourPartDecimal(text) || ipaddr.IPv6.isValid(text) ? ipaddr.process(text) : undefined;
}

/** One spelling for each peer, since uWS writes IPv6 out in full. */
export function canonicalAddress(address: string): string {
  return parseIp(address)?.toString() ?? address;
}

/** Whether only this machine can reach what binds there. */
export function isLoopback(host: string): boolean {
  // Resolvers take 127.000.000.001 too. Whatever they make of the padding, the first part decides.
  const ip = parseIp(bareHost(host).replace(/\.0+(?=\d)/g, '.'));
  return ip ? ip.range() === 'loopback' : host.toLowerCase() === 'localhost';
}

/** Whether what binds there listens on every interface. */
export function isWildcard(host: string): boolean {
  return (
    parseIp(host)
      ?.toByteArray()
      .every((byte) => byte === 0) ?? false
  );
}
