import { STATUS_CODES } from 'node:http';
import { createServer } from 'node:net';
import { bind } from '../../../lib/runtime/bind.ts';
import type { Identity } from '../../../lib/runtime/certificates.ts';
import { SetupError, messageOf } from '../../../lib/runtime/errors.ts';
import { listenError, type ListenTarget } from '../../../lib/runtime/listen-error.ts';
import { MESSAGE_TOO_BIG } from '../../../lib/protocol/close-causes.ts';
import { BaseSocket, GOING_AWAY, SHUTDOWN_GRACE_MS, SHUTDOWN_REASON } from './base-socket.ts';
import { httpAnswer } from './http-answer.ts';
import type { RequestHeaders, Transport, TransportOptions } from './transport.ts';
import type { UwsApp, UwsModule, UwsWebSocket } from './uws-module.ts';

const SENT = 1;
const DROPPED = 2;
const CUT_OFF = 1006;

/** Every method checks `closeCode` first, because those of a closed uWS socket throw. */
class UwsSocket extends BaseSocket {
  /** Whether anything may be buffered. While nothing is, a send is a single native call. */
  private backedUp = false;

  constructor(
    private readonly ws: UwsWebSocket,
    headers: RequestHeaders,
    private readonly maxBufferedBytes: number,
  ) {
    super(Buffer.from(ws.getRemoteAddressAsText()).toString(), headers);
  }

  send(bytes: Uint8Array): boolean {
    if (this.closeCode !== undefined) return false;
    if (this.backedUp && this.ws.getBufferedAmount() > this.maxBufferedBytes) return false;
    const outcome = this.ws.send(bytes, true);
    this.backedUp = outcome !== SENT;
    return outcome !== DROPPED;
  }

  bufferedBytes(): number {
    return this.closeCode === undefined && this.backedUp ? this.ws.getBufferedAmount() : 0;
  }

  protected end(code: number, reason: Uint8Array): void {
    this.ws.end(code, reason);
  }
}

export async function listenUws(uws: UwsModule, options: TransportOptions): Promise<Transport> {
  const target: ListenTarget = { host: options.host, port: options.port, portFlag: '--port' };
  const address = await probe(target);
  const { tls } = options;
  const app = tls ? tlsApp(uws, tls) : uws.App();
  const sockets = new Set<UwsSocket>();
  let closing = false;

  app.ws<{ headers: RequestHeaders; socket?: UwsSocket }>('/*', {
    compression: uws.DISABLED,
    // The gateway times silent clients out, under either engine.
    idleTimeout: 0,
    sendPingsAutomatically: false,
    maxPayloadLength: options.maxMessageBytes,
    // No limit here, or uWS would drop the close frame of a full socket too. `send` enforces ours.
    maxBackpressure: 0,
    // Synchronously, because a deferred upgrade has closed fresh sockets.
    upgrade(response, request, context) {
      const forwarded: string[] = [];
      request.forEach((name, value) => name === 'x-forwarded-for' && forwarded.push(value));
      const headers = {
        origin: request.getHeader('origin') || undefined,
        forwardedFor: forwarded.join(', ') || undefined,
      };
      const header = (name: string): string => request.getHeader(`sec-websocket-${name}`);
      response.upgrade({ headers }, header('key'), header('protocol'), header('extensions'), context);
    },
    ping: (ws) => ws.socket?.control(),
    pong: (ws) => ws.socket?.control(),
    open(ws) {
      if (closing) return ws.close();
      ws.socket = new UwsSocket(ws, ws.headers, options.maxBufferedBytes);
      sockets.add(ws.socket);
      ws.socket.start(options.accept);
    },
    message: (ws, message) => ws.socket?.receive(new Uint8Array(message)),
    close({ socket }, code, reason) {
      if (!socket) return;
      sockets.delete(socket);
      // uWS cuts the connection without a close frame, and says why only in words.
      socket.closed(code === CUT_OFF && /too big/.test(Buffer.from(reason).toString()) ? MESSAGE_TOO_BIG : code);
    },
  });
  app.any('/*', (response, request) => {
    const method = request.getMethod();
    const query = request.getQuery();
    const url = request.getUrl() + (query ? `?${query}` : '');
    const { status, headers, body } = httpAnswer(method, url, options, request.getHeader('range'));
    response.writeStatus(`${status} ${STATUS_CODES[status]}`);
    for (const [name, value] of Object.entries(headers)) response.writeHeader(name, value);
    if (method !== 'head') return response.end(body);
    // Given the length itself, uWS would wait for that many bytes.
    response.writeHeader('content-length', `${Buffer.byteLength(body)}`);
    response.endWithoutBody();
  });

  const listener = await new Promise<object | false>((resolve) =>
    app.listen(address, options.port, uws.LIBUS_LISTEN_EXCLUSIVE_PORT, resolve),
  );
  if (!listener) throw listenError(new Error('uWebSockets.js could not bind it'), target);

  return {
    engine: 'uws',
    port: uws.us_socket_local_port(listener),
    async close() {
      if (closing) return;
      closing = true;
      uws.us_listen_socket_close(listener);
      for (const socket of sockets) socket.close(GOING_AWAY, SHUTDOWN_REASON);
      // uWS does not say when an ended socket has drained, so whatever lingers is cut later.
      setTimeout(() => app.close(), SHUTDOWN_GRACE_MS).unref();
    },
  };
}

/** uWS reads the files again by itself, with a stricter library than Node's, and gives no reason when it fails. */
function tlsApp(uws: UwsModule, { cert, certFile, key, keyFile }: Identity): UwsApp {
  for (const [flag, file, pem] of [
    ['--tls-cert', certFile, cert],
    ['--tls-key', keyFile, key],
  ] as const) {
    // In the middle of a chain, it would leave that certificate out without a word.
    if (!pem.includes('\ufeff-----BEGIN')) continue;
    throw new SetupError(
      `${flag}: ${file} has a byte order mark (BOM), which uWebSockets.js can't read. ` +
        'Save it as UTF-8 without one, or pass --engine ws.',
    );
  }
  try {
    return uws.SSLApp({ cert_file_name: certFile, key_file_name: keyFile });
  } catch (error) {
    throw new SetupError(
      `uWebSockets.js can't use the certificate in ${certFile} with the key in ${keyFile} (${messageOf(error)}). ` +
        'Give it ordinary files, and an RSA or ECDSA key, or pass --engine ws.',
    );
  }
}

/**
 * Lets Node bind first, and returns the address that it chose. uWS gives no reason for a failed listen, and
 * resolves a name such as "localhost" in another order.
 */
async function probe(target: ListenTarget): Promise<string> {
  const server = createServer((socket) => socket.destroy());
  const { address } = await bind(server, target);
  await new Promise((resolve) => server.close(resolve));
  return address;
}
