import { History, type Applied } from '../lib/client/history.ts';
import { BitWriter } from '../lib/wire/bits.ts';
import type { Model } from '../lib/wire/model.ts';
import { PROTOCOL_VERSION, TO_GATEWAY, encodeJson } from '../lib/wire/protocol.ts';
import { isSnapshot } from '../lib/wire/snapshot.ts';
import { encodeUpdate } from '../lib/wire/update.ts';
import type { AcceptSocket, ClientSocket, SocketHandler } from '../services/gateway/transport/transport.ts';

/** An ACK that is held for two ticks makes the next baseline three ticks old. */
const ACK_DELAY_TICKS = 2;

const out = new BitWriter();

/**
 * A socket with next to nothing behind it. It counts bytes and ACKs late. Only a sampled one decodes: the others know
 * from the header's bits what to ACK.
 */
export class Player implements ClientSocket {
  readonly address = '127.0.0.1';
  bytes = 0;
  largest = 0;
  /** The last snapshot, if this player decodes. */
  latest: Applied | null = null;
  private readonly handler: SocketHandler;
  private readonly history: History | null;
  private received: Uint8Array | null = null;
  private firstByte = 0;
  private chain: number[] = [];
  private readonly acks: number[][] = [];

  constructor(
    readonly index: number,
    private readonly model: Model,
    accept: AcceptSocket,
    readonly decodes: boolean,
  ) {
    this.history = decodes ? new History(model) : null;
    this.handler = accept(this);
    this.handler.message(encodeJson(TO_GATEWAY.hello, { protocol: PROTOCOL_VERSION, token: String(index) }));
  }

  send(bytes: Uint8Array): boolean {
    if (!isSnapshot(bytes)) return true;
    this.bytes += bytes.length;
    this.largest = Math.max(this.largest, bytes.length);
    this.firstByte = bytes[0];
    if (this.history) this.received = bytes.slice();
    return true;
  }

  bufferedBytes(): number {
    return 0;
  }

  close(_code: number, reason: string): void {
    throw new Error(`the gateway closed a player: ${reason}`);
  }

  /** Takes in this tick's snapshot, and returns the update that is due, if any. */
  prepare(tick: number): Uint8Array | null {
    if (this.received) this.latest = this.history!.apply(this.received, 0);
    this.received = null;
    const partial = (this.firstByte & 2) !== 0;
    if (this.firstByte !== 0) this.chain = [tick, ...(partial ? this.chain.slice(0, 2 * ACK_DELAY_TICKS) : [])];
    this.firstByte = 0;
    if (this.acks.push(this.chain) <= ACK_DELAY_TICKS) return null;
    const ack = { ticks: this.acks.shift()!, heldMs: 0, probed: 0 };
    return encodeUpdate(out, this.model, { ack, predicting: false, inputs: [] });
  }

  deliver(update: Uint8Array): void {
    this.handler.message(update);
  }
}
