import type { TransportOptions } from './transport.ts';

export interface HttpAnswer {
  status: number;
  headers: Record<string, string>;
  body: string | Uint8Array;
}

/** A load balancer that is told nothing else asks for the root. */
const HEALTH_PATHS = ['/readyz', '/'];

/** What every engine replies to a request that is not a WebSocket upgrade. */
export function httpAnswer(
  method: string,
  url: string,
  options: Pick<TransportOptions, 'page' | 'isReady'>,
): HttpAnswer {
  if (method.toUpperCase() !== 'GET') return plain(405, 'Only GET is allowed', { allow: 'GET' });
  try {
    const [path] = url.split('?', 1);
    const page = options.page(path);
    if (page) return { status: 200, headers: { 'content-type': page.contentType }, body: page.body };
    if (!options.isReady || !HEALTH_PATHS.includes(path)) return plain(404, 'Not found');
    // This port is public, so only the admin port gives the reason.
    return options.isReady() ? plain(200, 'ready') : plain(503, 'not ready');
  } catch {
    // uWS aborts the process if a request goes unanswered.
    return plain(500, 'Internal error');
  }
}

function plain(status: number, text: string, headers: Record<string, string> = {}): HttpAnswer {
  return { status, headers: { 'content-type': 'text/plain; charset=utf-8', ...headers }, body: `${text}\n` };
}
