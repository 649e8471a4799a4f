import { isIPv6 } from 'node:net';
import { SetupError } from '../runtime/errors.ts';

export interface Address {
  host: string;
  port: number;
}

export interface RedisTarget {
  /** The server, or the Sentinels. */
  addresses: Address[];
  tls: boolean;
  db: number;
  username?: string;
  password?: string;
  sentinel?: { master: string; username?: string; password?: string };
}

const REDIS_PORT = 6379;
const SENTINEL_PORT = 26379;
const PLAIN_FORM = 'redis://[user:password@]host[:port][/db], or rediss://… for TLS';
const SENTINEL_FORM = 'redis+sentinel://[user:password@]host:port,host:port/master[/db][?sentinelPassword=…]';

/** Its errors never quote the setting: in a malformed one, any part may be the password. */
export function parseRedisUrl(setting: string): RedisTarget {
  const text = setting.trim();
  if (text === '') throw malformed('is empty', PLAIN_FORM);
  const [, scheme, rest] = /^([a-z][a-z0-9+.-]*):\/\/(.*)$/is.exec(text) ?? [];
  switch (scheme?.toLowerCase()) {
    case undefined:
      return { addresses: [parseAddress(text, REDIS_PORT, PLAIN_FORM)], tls: false, db: 0 };
    case 'redis':
      return parsePlain(rest, false);
    case 'rediss':
      return parsePlain(rest, true);
    case 'redis+sentinel':
      return parseSentinel(rest, false);
    case 'rediss+sentinel':
      return parseSentinel(rest, true);
    default:
      throw malformed('has an unknown scheme', `${PLAIN_FORM}, or redis+sentinel://… for Sentinel`);
  }
}

/** Names a target in messages, without its credentials. */
export function describeTarget({ addresses, sentinel }: RedisTarget): string {
  const list = addresses.map(({ host, port }) => `${isIPv6(host) ? `[${host}]` : host}:${port}`).join(',');
  return sentinel ? `Redis master "${sentinel.master}" (Sentinels at ${list})` : `Redis at ${list}`;
}

function parsePlain(text: string, tls: boolean): RedisTarget {
  const { location, ...credentials } = splitCredentials(text, PLAIN_FORM);
  if (location.includes('?')) throw malformed('takes no options', PLAIN_FORM);
  const [address, ...path] = location.split('/');
  return {
    addresses: [parseAddress(address, REDIS_PORT, PLAIN_FORM)],
    tls,
    db: parseDatabase(path, PLAIN_FORM),
    ...credentials,
  };
}

function parseSentinel(text: string, tls: boolean): RedisTarget {
  // The options go first, because their values may hold an @.
  const [, head = text, query] = /^(.*?)\?(sentinel\w+=.*)$/s.exec(text) ?? [];
  const { location, ...credentials } = splitCredentials(head, SENTINEL_FORM);
  if (location.includes('?')) throw malformed('has an unknown option', SENTINEL_FORM);
  const [hosts, master, ...path] = location.split('/');
  if (!master) throw malformed('names no Sentinel master', SENTINEL_FORM);
  const sentinel: RedisTarget['sentinel'] = { master: decode(master, SENTINEL_FORM) };
  for (const option of query?.split('&') ?? []) {
    const [, name, value] = /^sentinel(Username|Password)=(.*)$/s.exec(option) ?? [];
    if (!name) throw malformed('has an unknown option', SENTINEL_FORM);
    sentinel[name === 'Username' ? 'username' : 'password'] = decode(value, SENTINEL_FORM);
  }
  return {
    addresses: hosts.split(',').map((address) => parseAddress(address, SENTINEL_PORT, SENTINEL_FORM)),
    tls,
    db: parseDatabase(path, SENTINEL_FORM),
    ...credentials,
    sentinel,
  };
}

/** Splits at the last @, so a generated password works unescaped. One word alone is a password, as for redis-cli. */
function splitCredentials(text: string, form: string): { location: string; username?: string; password?: string } {
  const at = text.lastIndexOf('@');
  if (at < 0) return { location: text };
  const colon = text.slice(0, at).indexOf(':');
  return {
    location: text.slice(at + 1),
    username: decode(text.slice(0, Math.max(colon, 0)), form) || undefined,
    password: decode(text.slice(colon + 1, at), form) || undefined,
  };
}

function parseAddress(padded: string, defaultPort: number, form: string): Address {
  const text = padded.trim();
  if (isIPv6(text)) return { host: text, port: defaultPort };
  const [, bracketed, name, digits] = /^(?:\[(.+)\]|([\w.-]+))(?:\s*:\s*(\d+))?$/.exec(text) ?? [];
  if (!name && !isIPv6(bracketed ?? '')) throw malformed('has no valid host and port', form);
  const port = Number(digits ?? defaultPort);
  if (port < 1 || port > 65535) throw malformed('has a port outside 1 to 65535', form);
  return { host: name ?? bracketed, port };
}

function parseDatabase(path: string[], form: string): number {
  const digits = /^(\d{0,9})\/?$/.exec(path.join('/').trim())?.[1];
  if (digits === undefined) throw malformed('has a database that is not a number', form);
  return Number(digits);
}

function decode(text: string, form: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw malformed('has a % that starts no escape (a literal one is %25)', form);
  }
}

function malformed(fault: string, form: string): SetupError {
  return new SetupError(`The Redis URL ${fault}. Write it as ${form}`);
}
