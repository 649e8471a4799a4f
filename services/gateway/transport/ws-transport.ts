import { createServer, type RequestListener } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { WebSocketServer, type WebSocket } from 'ws';
import { bind } from '../../../lib/runtime/bind.ts';
import { BaseSocket, GOING_AWAY, SHUTDOWN_GRACE_MS, SHUTDOWN_REASON } from './base-socket.ts';
import { httpAnswer } from './http-answer.ts';
import type { Transport, TransportOptions } from './transport.ts';

/** A peer that ignores a close frame is cut off after this long. The default is 30 s. */
const CLOSE_TIMEOUT_MS = 4000;

class WsSocket extends BaseSocket {
  constructor(
    private readonly ws: WebSocket,
    address: string,
    private readonly maxBufferedBytes: number,
  ) {
    super(address);
  }

  send(bytes: Uint8Array): boolean {
    const { ws } = this;
    if (ws.readyState !== ws.OPEN || ws.bufferedAmount > this.maxBufferedBytes) return false;
    // ws keeps what it is given until the kernel takes it. Small copies come out of Node's buffer pool.
    const copy = Buffer.allocUnsafe(bytes.length);
    copy.set(bytes);
    ws.send(copy);
    return true;
  }

  bufferedBytes(): number {
    return this.closeCode === undefined ? this.ws.bufferedAmount : 0;
  }

  protected end(code: number, reason: Uint8Array): void {
    this.ws.close(code, Buffer.from(reason));
  }
}

export async function listenWs(options: TransportOptions): Promise<Transport> {
  const answer: RequestListener = (request, response) => {
    const { status, headers, body } = httpAnswer(request.method ?? '', request.url ?? '/', options);
    response.writeHead(status, { ...headers, 'content-length': Buffer.byteLength(body) }).end(body);
  };
  const { tls } = options;
  const http = tls ? createTlsServer({ cert: tls.cert, key: tls.key }, answer) : createServer(answer);
  // Not inline, because @types/ws lacks `closeTimeout`.
  const settings = {
    noServer: true,
    clientTracking: false,
    perMessageDeflate: false,
    maxPayload: options.maxMessageBytes,
    closeTimeout: CLOSE_TIMEOUT_MS,
  };
  const upgrader = new WebSocketServer(settings);
  const sockets = new Map<WebSocket, WsSocket>();

  http.on('upgrade', (request, stream, head) => {
    upgrader.handleUpgrade(request, stream, head, (ws) => {
      const socket = new WsSocket(ws, request.socket.remoteAddress ?? '', options.maxBufferedBytes);
      sockets.set(ws, socket);
      ws.on('message', (data) => socket.receive(data as Buffer));
      // ws closes the socket itself after a bad frame, but throws if nothing listens.
      ws.on('error', () => {});
      ws.on('close', (code) => {
        sockets.delete(ws);
        socket.closed(code);
      });
      socket.start(options.accept);
    });
  });

  async function shutDown(): Promise<void> {
    const drained = new Promise((resolve) => http.close(resolve));
    upgrader.close();
    http.closeAllConnections();
    for (const socket of sockets.values()) socket.close(GOING_AWAY, SHUTDOWN_REASON);
    const deadline = setTimeout(() => sockets.forEach((_, ws) => ws.terminate()), SHUTDOWN_GRACE_MS);
    await drained;
    clearTimeout(deadline);
  }

  const { port } = await bind(http, { host: options.host, port: options.port, portFlag: '--port' });
  let closing: Promise<void> | undefined;
  return { engine: 'ws', port, close: () => (closing ??= shutDown()) };
}
