import parseRange from 'range-parser';
import type { Page, TransportOptions } from './transport.ts';

export interface HttpAnswer {
  status: number;
  headers: Record<string, string>;
  body: string | Uint8Array;
}

/** A load balancer that is told nothing else asks for the root. */
const HEALTH_PATHS = ['/readyz', '/'];

/** What every engine replies to a request that is not a WebSocket upgrade. The engine leaves out the body of a HEAD. */
export function httpAnswer(
  method: string,
  url: string,
  options: Pick<TransportOptions, 'page' | 'isReady'>,
  range?: string,
): HttpAnswer {
  if (!/^(GET|HEAD)$/i.test(method)) return plain(405, 'Only GET and HEAD are allowed', { allow: 'GET, HEAD' });
  try {
    const [path] = url.split('?', 1);
    const page = options.page(path);
    if (page) return partOf(page, range);
    // A folder's page takes its relative addresses from the slash. This one is relative too, for a proxy's sake.
    if (options.page(`${path}/`))
      return plain(302, 'Found', { location: `.${path.slice(path.lastIndexOf('/'))}/${url.slice(path.length)}` });
    if (!options.isReady || !HEALTH_PATHS.includes(path)) return plain(404, 'Not found');
    // This port is public, so only the admin port gives the reason.
    return options.isReady() ? plain(200, 'ready') : plain(503, 'not ready');
  } catch {
    // uWS aborts the process if a request goes unanswered.
    return plain(500, 'Internal error');
  }
}

/** A browser asks for a range to seek in audio. One that asks for several gets the whole. */
function partOf({ contentType, body }: Page, range: string | undefined): HttpAnswer {
  const headers = { 'content-type': contentType, 'accept-ranges': 'bytes' };
  if (!range?.startsWith('bytes=')) return { status: 200, headers, body };
  const bytes = typeof body === 'string' ? Buffer.from(body) : body;
  const ranges = parseRange(bytes.length, range, { combine: true });
  if (ranges === -1) return plain(416, 'No such range', { 'content-range': `bytes */${bytes.length}` });
  if (ranges === -2 || ranges.length > 1) return { status: 200, headers, body };
  const [{ start, end }] = ranges;
  const more = { 'content-range': `bytes ${start}-${end}/${bytes.length}` };
  return { status: 206, headers: { ...headers, ...more }, body: bytes.subarray(start, end + 1) };
}

function plain(status: number, text: string, headers: Record<string, string> = {}): HttpAnswer {
  return { status, headers: { 'content-type': 'text/plain; charset=utf-8', ...headers }, body: `${text}\n` };
}
