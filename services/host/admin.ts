import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Registry } from 'prom-client';
import { bind } from '../../lib/runtime/bind.ts';
import { messageOf } from '../../lib/runtime/errors.ts';

export interface AdminOptions {
  host: string;
  /** 0 picks a free port. */
  port: number;
  registry: Registry;
  /** A string is the reason for not being ready. */
  isReady(): true | string;
  /** Sees every request for another path, and returns true if it will answer. */
  route?(request: IncomingMessage, response: ServerResponse): boolean;
}

export interface AdminServer {
  readonly port: number;
  close(): Promise<void>;
}

/** Serves /metrics, /healthz and /readyz. */
export async function startAdmin(options: AdminOptions): Promise<AdminServer> {
  const server = createServer((request, response) => {
    answer(request, response, options).catch((error: unknown) => {
      if (response.headersSent) response.destroy();
      else reply(response, 500, messageOf(error));
    });
  });
  const { port } = await bind(server, { host: options.host, port: options.port, portFlag: '--admin-port' });
  return {
    port,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        // A route may hold its response open for good.
        server.closeAllConnections();
      }),
  };
}

async function answer(request: IncomingMessage, response: ServerResponse, options: AdminOptions): Promise<void> {
  switch (request.url?.split('?', 1)[0]) {
    case '/metrics': {
      const metrics = await options.registry.metrics();
      response.writeHead(200, { 'content-type': options.registry.contentType }).end(metrics);
      return;
    }
    case '/healthz':
      return reply(response, 200, 'ok');
    case '/readyz': {
      const ready = options.isReady();
      return ready === true ? reply(response, 200, 'ready') : reply(response, 503, ready);
    }
    default:
      if (!options.route?.(request, response)) reply(response, 404, 'Not found. Try /metrics, /healthz or /readyz.');
  }
}

function reply(response: ServerResponse, status: number, text: string): void {
  response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8' }).end(`${text}\n`);
}
