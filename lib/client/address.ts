import { ShardlessError } from './errors.ts';

/** Takes an address as people type it: with `http://`, with no scheme, or on a page as a path. */
export function socketUrl(given: string): string {
  const text = String(given).trim();
  try {
    const url = absolute(text).replace(/^http/i, 'ws').split('#')[0];
    if (typeof given === 'string' && /^wss?:\/\/[^\s/?]/i.test(url)) return hasStandardUrl() ? new URL(url).href : url;
  } catch {
    // Refused below.
  }
  throw new ShardlessError('invalid', `"${text}" is no gateway's address. One looks like ws://localhost:7700`);
}

/** The address of the web page or worker that this runs in. A worker made from a blob has only an origin. */
function page(): string | undefined {
  const { location } = globalThis;
  return [location?.href, location?.origin].find((each) => /^https?:/.test(each));
}

export function onSecurePage(): boolean {
  return page()?.startsWith('https') === true;
}

function absolute(text: string): string {
  if (/^[a-z][a-z0-9+.-]*:\/\//i.test(text)) return text;
  // With no page, this throws.
  if (/^\.{0,2}\/(?!\/)/.test(text)) return new URL(text, page()).href;
  return `${onSecurePage() ? 'wss' : 'ws'}://${text.replace(/^\/\//, '')}`;
}

/** React Native's `URL` only joins strings, and adds a slash to the end of a path or query. */
function hasStandardUrl(): boolean {
  return typeof URL === 'function' && new URL('ws://A').href === 'ws://a/';
}
