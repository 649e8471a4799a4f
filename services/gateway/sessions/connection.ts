import { CLOSE_CAUSES, type CloseCause, MESSAGE_TOO_BIG } from '../../../lib/protocol/close-causes.ts';
import { encodeJson, TO_CLIENT } from '../../../lib/protocol/protocol.ts';
import type { UdpPeer } from '../../../lib/protocol/udp.ts';
import type { Logger } from '../../../lib/runtime/logger.ts';
import type { Tally } from '../metrics/tally.ts';
import type { ChannelEvents, ClientSocket } from '../transport/transport.ts';
import type { UdpPath } from '../transport/udp-path.ts';
import { Refusal } from './identity.ts';

/** A client's WebSocket and UDP path, and the ways in which they end. */
export class Connection {
  private ended = false;

  constructor(
    readonly socket: ClientSocket,
    readonly udp: UdpPath,
    private readonly tally: Tally,
    private readonly logger: Logger,
    private readonly onClosed: () => void,
  ) {}

  get open(): boolean {
    return !this.ended;
  }

  /** For what must not be lost. If the socket can't take it, it is closed, and the client knows to catch up. */
  sendReliably(bytes: Uint8Array): void {
    if (this.ended) return;
    if (this.socket.send(bytes)) this.tally.noteSent(bytes.length);
    else this.close('overflow');
  }

  /** Answers by the way that the question came. */
  reply(bytes: Uint8Array, byUdp: boolean): void {
    if (!byUdp) this.sendReliably(bytes);
    else if (this.udp.reply(bytes)) this.tally.noteSent(bytes.length);
  }

  /** A new offer replaces the last. If it can't be answered, the client stays on the WebSocket. */
  answerOffer(offer: UdpPeer, events: ChannelEvents): void {
    try {
      this.sendReliably(encodeJson(TO_CLIENT.udp, this.udp.open(offer, events)));
    } catch (error) {
      this.logger.warn({ err: error }, 'could not open a data channel');
    }
  }

  /** Closes over what a login threw. */
  refuse(error: unknown): void {
    if (error instanceof Refusal) return this.close(error.closeCause, error.message);
    this.logger.error({ err: error }, 'a login failed');
    this.close('unavailable');
  }

  close(cause: CloseCause, reason = ''): void {
    if (this.ended) return;
    this.closed();
    dismiss(this.socket, cause, reason, this.tally, this.logger);
  }

  closed(code?: number): void {
    if (this.ended) return;
    this.ended = true;
    if (code === MESSAGE_TOO_BIG) this.tally.metrics.refusals.inc({ reason: 'oversized' });
    this.udp.close();
    this.onClosed();
  }
}

/** Says why, and closes. The close code names the cause too, in case the message can't be sent. */
export function dismiss(socket: ClientSocket, cause: CloseCause, reason: string, tally: Tally, logger: Logger): void {
  const goodbye = encodeJson(TO_CLIENT.goodbye, { cause, reason });
  if (socket.send(goodbye)) tally.noteSent(goodbye.length);
  if (cause !== 'moved') tally.metrics.refusals.inc({ reason: cause });
  logger.debug({ cause, reason, address: socket.address }, 'closed a client');
  socket.close(CLOSE_CAUSES[cause].status, cause);
}
