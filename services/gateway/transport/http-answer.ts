import type { TransportOptions } from './transport.ts';

export interface HttpAnswer {
  status: number;
  headers: Record<string, string>;
  body: string | Uint8Array;
}

/** What every engine replies to a request that is not a WebSocket upgrade. */
export function httpAnswer(method: string, url: string, options: Pick<TransportOptions, 'page'>): HttpAnswer {
  if (method.toUpperCase() !== 'GET') return plain(405, 'Only GET is allowed', { allow: 'GET' });
  try {
    const page = options.page(url.split('?', 1)[0]);
    if (!page) return plain(404, 'Not found');
    return { status: 200, headers: { 'content-type': page.contentType }, body: page.body };
  } catch {
    // uWS aborts the process if a request goes unanswered.
    return plain(500, 'Internal error');
  }
}

function plain(status: number, text: string, headers: Record<string, string> = {}): HttpAnswer {
  return { status, headers: { 'content-type': 'text/plain; charset=utf-8', ...headers }, body: `${text}\n` };
}
