import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

export interface Proxy {
  port: number;
  /** Leaves the present connections open but carrying nothing, as a dead link does. New ones work. */
  stall(): void;
  /** Closes the present connections. New ones work. */
  cut(): void;
  /** Sends new connections to another port. */
  redirect(port: number): void;
  stop(): Promise<void>;
}

/** A TCP proxy on loopback. `rewrite` may change what the server sends, as Latin-1 text. `delayMs` is each way. */
export async function startProxy(targetPort: number, rewrite = (text: string) => text, delayMs = 0): Promise<Proxy> {
  const pass = (write: () => void): unknown => (delayMs > 0 ? setTimeout(write, delayMs) : write());
  const sockets = new Set<Socket>();
  const server = createServer((client) => {
    const upstream = connect(targetPort, '127.0.0.1');
    client.on('data', (chunk) => pass(() => upstream.write(chunk)));
    upstream.on('data', (chunk) => pass(() => client.write(rewrite(chunk.toString('latin1')), 'latin1')));
    for (const socket of [client, upstream]) {
      sockets.add(socket.setNoDelay());
      socket.on('error', () => {});
      socket.on('close', () => [client, upstream].forEach((end) => end.destroy()));
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    port: (server.address() as AddressInfo).port,
    stall: () => sockets.forEach((socket) => socket.pause()),
    cut: () => sockets.forEach((socket) => socket.destroy()),
    redirect: (port) => void (targetPort = port),
    async stop() {
      sockets.forEach((socket) => socket.destroy());
      await once(server.close(), 'close');
    },
  };
}
