import { once } from 'node:events';
import type { AddressInfo, Server } from 'node:net';
import { listenError, type ListenTarget } from './listen-error.ts';

/** Starts a TCP or HTTP server listening, or throws a SetupError. */
export async function bind(server: Server, target: ListenTarget): Promise<AddressInfo> {
  try {
    server.listen({ host: target.host, port: target.port });
    await once(server, 'listening');
  } catch (error) {
    throw listenError(error, target);
  }
  // A failed accept, for want of file descriptors say, costs one connection and must not end the process.
  server.on('error', () => {});
  return server.address() as AddressInfo;
}
