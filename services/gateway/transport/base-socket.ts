import { canonicalAddress } from '../../../lib/runtime/address.ts';
import type { AcceptSocket, ClientSocket, RequestHeaders, SocketHandler } from './transport.ts';

export const GOING_AWAY = 1001;
export const SHUTDOWN_REASON = 'the gateway is closing';

/** How long a transport that is closing lets its peers take their last messages. */
export const SHUTDOWN_GRACE_MS = 1000;

/** A control frame holds 125 bytes, and the code takes two. */
const MAX_REASON_BYTES = 123;

/** A socket's life, which is the same under every engine. */
export abstract class BaseSocket implements ClientSocket {
  readonly address: string;
  readonly origin: string | undefined;
  readonly forwardedFor: string | undefined;
  /** Set once the socket has closed. */
  protected closeCode: number | undefined = undefined;
  private handler: SocketHandler | undefined = undefined;

  constructor(address: string, headers: RequestHeaders) {
    this.address = canonicalAddress(address);
    this.origin = headers.origin;
    this.forwardedFor = headers.forwardedFor;
  }

  abstract send(bytes: Uint8Array): boolean;
  abstract bufferedBytes(): number;
  protected abstract end(code: number, reason: Uint8Array): void;

  start(accept: AcceptSocket): void {
    const handler = accept(this);
    // `accept` may have closed the socket before there was a handler to tell.
    if (this.closeCode === undefined) this.handler = handler;
    else handler.closed(this.closeCode);
  }

  receive(bytes: Uint8Array): void {
    this.handler?.message(bytes);
  }

  control(): void {
    this.handler?.control?.();
  }

  close(code: number, reason: string): void {
    if (this.closeCode !== undefined) return;
    // Cut between characters: a peer fails the connection over broken UTF-8.
    const bytes = new Uint8Array(MAX_REASON_BYTES);
    this.end(code, bytes.subarray(0, new TextEncoder().encodeInto(reason, bytes).written));
    this.closed(code);
  }

  /** Only the first call counts. */
  closed(code: number): void {
    const { handler } = this;
    this.closeCode ??= code;
    this.handler = undefined;
    handler?.closed(code);
  }
}
