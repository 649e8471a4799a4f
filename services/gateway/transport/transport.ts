import type { Identity } from '../../../lib/runtime/certificates.ts';
import type { UdpAnswer, UdpPeer } from '../../../lib/protocol/udp.ts';

/** The Origin and X-Forwarded-For headers of a WebSocket's request. Several of the latter are joined by commas. */
export interface RequestHeaders {
  readonly origin?: string;
  readonly forwardedFor?: string;
}

/** One client's WebSocket. Every method is safe to call after it has closed. */
export interface ClientSocket extends RequestHeaders {
  /** The peer's IP address. */
  readonly address: string;
  /** Sends one binary message, and copies it. False means that it was dropped, with the socket perhaps still open. */
  send(bytes: Uint8Array): boolean;
  /** Bytes that wait in this process. What the kernel holds is not counted. */
  bufferedBytes(): number;
  /** Closes after what was sent before. `reason` is at most 123 bytes. */
  close(code: number, reason: string): void;
}

export interface SocketHandler {
  /** `bytes` is valid only during the call. Text messages arrive as their UTF-8 bytes. */
  message(bytes: Uint8Array): void;
  /** A WebSocket ping or pong has come. The engine answers pings by itself. */
  control?(): void;
  /** Called exactly once, perhaps from inside `close`. The code is 1009 after a message that was too long. */
  closed(code: number): void;
}

export type AcceptSocket = (socket: ClientSocket) => SocketHandler;

/** One client's data channel. Every method is safe to call after it has closed. */
export interface DatagramChannel {
  /** What the client needs to connect to it. */
  readonly answer: UdpAnswer;
  /** Copies the message. False means that the channel has closed. */
  send(bytes: Uint8Array): boolean;
  close(): void;
}

export interface ChannelEvents {
  message(bytes: Uint8Array): void;
}

export type OpenDatagrams = (offer: UdpPeer, events: ChannelEvents) => DatagramChannel;

export interface Page {
  contentType: string;
  body: string | Uint8Array;
}

export interface TransportOptions {
  host: string;
  /** 0 picks a free port. */
  port: number;
  /** A longer message closes the socket. */
  maxMessageBytes: number;
  /** Beyond this many buffered bytes, `send` drops its message. */
  maxBufferedBytes: number;
  tls?: Identity;
  accept: AcceptSocket;
  /** Answers a plain HTTP GET. Undefined is a 404. */
  page(path: string): Page | undefined;
  /** For load balancers that check the port that they forward to. */
  isReady?(): boolean;
}

export type Engine = 'uws' | 'ws';

export interface Transport {
  readonly engine: Engine;
  readonly port: number;
  /** Stops listening and closes every socket. */
  close(): Promise<void>;
}
