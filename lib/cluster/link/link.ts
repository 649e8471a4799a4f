import type { Downlink, Uplink } from '../../../proto/generated/link.ts';

export type * from '../../../proto/generated/link.ts';

/** One end of an ordered, reliable stream between a gateway and a zone. */
export interface LinkEnd<Outgoing> {
  /** Does nothing once closed. The link may keep the message's byte arrays, so the caller must not reuse them. */
  send(message: Outgoing): void;
  /** How many sent messages have not yet left this process. */
  backlog(): number;
  /** What was sent before is still delivered, if the peer is there. */
  close(): void;
}

/** Never called from inside `send`, `close` or `dial`. */
export interface LinkHandler<Incoming> {
  message(message: Incoming): void;
  /** Called exactly once, whichever end closed, and also when a dial fails. A link never reconnects. */
  closed(reason: string): void;
}

export type AcceptLink = (gatewayId: string, end: LinkEnd<Downlink>) => LinkHandler<Uplink>;

export type DialLink = (address: string, gatewayId: string, handler: LinkHandler<Downlink>) => LinkEnd<Uplink>;

export interface LinkServer {
  /** What a gateway dials. */
  readonly address: string;
  /** Closes every link too. */
  close(): Promise<void>;
}
