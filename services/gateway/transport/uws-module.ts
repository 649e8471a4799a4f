import { createRequire } from 'node:module';
import { messageOf, SetupError } from '../../../lib/runtime/errors.ts';
import { HEADER_LIMIT_VARIABLE, maxHeaderBytes } from './header-limit.ts';

// The part of uWebSockets.js that the gateway uses, declared here because the package is optional.

export interface UwsWebSocket {
  send(message: Uint8Array, isBinary: boolean): number;
  getBufferedAmount(): number;
  getRemoteAddressAsText(): ArrayBuffer;
  end(code: number, reason: Uint8Array): void;
  close(): void;
}

interface UwsResponse {
  writeStatus(status: string): void;
  writeHeader(name: string, value: string): void;
  end(body: string | Uint8Array): void;
  endWithoutBody(): void;
  upgrade(userData: object, key: string, protocol: string, extensions: string, context: object): void;
}

interface UwsRequest {
  getMethod(): string;
  getUrl(): string;
  getQuery(): string | undefined;
  getHeader(name: string): string;
  forEach(visit: (name: string, value: string) => void): void;
}

interface UwsBehavior<Socket> {
  compression: number;
  idleTimeout: number;
  sendPingsAutomatically: boolean;
  maxPayloadLength: number;
  maxBackpressure: number;
  upgrade?(response: UwsResponse, request: UwsRequest, context: object): void;
  ping?(ws: Socket): void;
  pong?(ws: Socket): void;
  open(ws: Socket): void;
  message(ws: Socket, message: ArrayBuffer): void;
  close(ws: Socket, code: number, reason: ArrayBuffer): void;
}

export interface UwsApp {
  ws<UserData>(pattern: string, behavior: UwsBehavior<UwsWebSocket & UserData>): void;
  any(pattern: string, handler: (response: UwsResponse, request: UwsRequest) => void): void;
  listen(host: string, port: number, flags: number, done: (listener: object | false) => void): void;
  /** Cuts every connection. */
  close(): void;
}

export interface UwsModule {
  App(): UwsApp;
  SSLApp(files: { cert_file_name: string; key_file_name: string }): UwsApp;
  DISABLED: number;
  LIBUS_LISTEN_EXCLUSIVE_PORT: number;
  us_socket_local_port(listener: object): number;
  us_listen_socket_close(listener: object): void;
}

/** The module, or an error that says how to get it. */
export function loadUws(): UwsModule | SetupError {
  const require = createRequire(import.meta.url);
  const { platform, arch, versions } = process;
  const candidates = ['uWebSockets.js'];
  if (versions.node.startsWith('20.')) {
    // The binary itself: the package's entry point swaps in a partial imitation when it can't load this.
    candidates.push(`@trufflesuite/uws-js-unofficial/binaries/uws_${platform}_${arch}_${versions.modules}.node`);
  }

  process.env[HEADER_LIMIT_VARIABLE] = String(maxHeaderBytes());
  let firstFailure: unknown;
  for (const candidate of candidates) {
    try {
      return require(candidate) as UwsModule;
    } catch (error) {
      firstFailure ??= error;
    }
  }
  const why = messageOf(firstFailure).split('\nRequire stack')[0].replace(/\s+/g, ' ');
  return new SetupError(
    `The uws engine can't load: ${why}. Install it with "npm install uNetworking/uWebSockets.js#v20.67.0 --allow-git=root" ` +
      '(it needs Node 22, 24 or 26, and on Linux glibc 2.38), or pass --engine ws.',
    { cause: firstFailure },
  );
}
