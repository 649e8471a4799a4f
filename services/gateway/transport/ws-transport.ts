import { createServer, type IncomingMessage, type RequestListener } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { WebSocketServer, type WebSocket } from 'ws';
import { bind } from '../../../lib/runtime/bind.ts';
import { MESSAGE_TOO_BIG } from '../../../lib/protocol/close-causes.ts';
import { BaseSocket, GOING_AWAY, SHUTDOWN_GRACE_MS, SHUTDOWN_REASON } from './base-socket.ts';
import { maxHeaderBytes } from './header-limit.ts';
import { httpAnswer } from './http-answer.ts';
import type { Transport, TransportOptions } from './transport.ts';

/** A peer that ignores a close frame is cut off after this long. The default is 30 s. */
const CLOSE_TIMEOUT_MS = 4000;
/** For a connection to send its request, which is also what uWS allows. */
const REQUEST_TIMEOUT_MS = 10_000;
/** A peer that sends this many more after the close frame is no longer read. */
const MAX_LATE_MESSAGES = 100;
/** About what the objects of one waiting message take. Uncounted, a megabyte of tiny messages would hold fifty. */
const QUEUED_MESSAGE_BYTES = 512;

class WsSocket extends BaseSocket {
  private lateMessages = 0;
  /** Messages that wait behind another. */
  private queued = 0;

  constructor(
    private readonly ws: WebSocket,
    { socket, headers }: IncomingMessage,
    private readonly maxBufferedBytes: number,
  ) {
    super(socket.remoteAddress ?? '', { origin: headers.origin, forwardedFor: headers['x-forwarded-for']?.toString() });
    ws.on('message', (data) => this.isOpen() && this.receive(data as Buffer));
    ws.on('pong', () => this.isOpen() && this.control());
    ws.on('ping', (data) => {
      if (!this.isOpen()) return;
      ws.pong(data, false, this.whenSent());
      this.control();
    });
    // ws closes the socket itself after a bad frame, but throws if nothing listens.
    ws.on('error', ({ code }: NodeJS.ErrnoException) => {
      if (code === 'WS_ERR_UNSUPPORTED_MESSAGE_LENGTH') this.closed(MESSAGE_TOO_BIG);
    });
  }

  send(bytes: Uint8Array): boolean {
    const { ws } = this;
    if (ws.readyState !== ws.OPEN || this.bufferedBytes() > this.maxBufferedBytes) return false;
    // ws keeps what it is given until the kernel takes it. Small copies come out of Node's buffer pool.
    const copy = Buffer.allocUnsafe(bytes.length);
    copy.set(bytes);
    ws.send(copy, this.whenSent());
    return true;
  }

  bufferedBytes(): number {
    return this.closeCode === undefined ? this.ws.bufferedAmount + this.queued * QUEUED_MESSAGE_BYTES : 0;
  }

  protected end(code: number, reason: Uint8Array): void {
    this.ws.close(code, Buffer.from(reason));
  }

  /** Counts the next message for as long as it waits. While nothing does, a send needs no callback. */
  private whenSent(): (() => void) | undefined {
    if (this.ws.bufferedAmount === 0) return undefined;
    this.queued++;
    return () => this.queued--;
  }

  private isOpen(): boolean {
    if (this.closeCode !== undefined && ++this.lateMessages > MAX_LATE_MESSAGES) this.ws.pause();
    return this.closeCode === undefined;
  }
}

export async function listenWs(options: TransportOptions): Promise<Transport> {
  const answer: RequestListener = (request, response) => {
    const { status, headers, body } = httpAnswer(
      request.method ?? '',
      request.url ?? '/',
      options,
      request.headers.range,
    );
    response.writeHead(status, { ...headers, 'content-length': Buffer.byteLength(body) }).end(body);
  };
  const { tls } = options;
  const limits = {
    maxHeaderSize: maxHeaderBytes(),
    headersTimeout: REQUEST_TIMEOUT_MS,
    requestTimeout: REQUEST_TIMEOUT_MS,
    connectionsCheckingInterval: 1000,
  };
  const http = tls
    ? createTlsServer({ ...limits, handshakeTimeout: REQUEST_TIMEOUT_MS, cert: tls.cert, key: tls.key }, answer)
    : createServer(limits, answer);
  http.timeout = REQUEST_TIMEOUT_MS;
  // Not inline, because @types/ws lacks `closeTimeout`.
  const settings = {
    noServer: true,
    clientTracking: false,
    autoPong: false,
    perMessageDeflate: false,
    maxPayload: options.maxMessageBytes,
    closeTimeout: CLOSE_TIMEOUT_MS,
  };
  const upgrader = new WebSocketServer(settings);
  const sockets = new Map<WebSocket, WsSocket>();

  http.on('upgrade', (request, stream, head) => {
    upgrader.handleUpgrade(request, stream, head, (ws) => {
      const socket = new WsSocket(ws, request, options.maxBufferedBytes);
      sockets.set(ws, socket);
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
