import { History, type Applied } from '../lib/client/history.ts';
import { BitWriter } from '../lib/model/bits.ts';
import type { Model } from '../lib/model/model.ts';
import { PROTOCOL_VERSION, TO_CLIENT, TO_GATEWAY, decodeJson, encodeJson } from '../lib/protocol/protocol.ts';
import { isSnapshot } from '../lib/protocol/snapshot.ts';
import { encodeUpdate } from '../lib/protocol/update.ts';
import type { AcceptSocket, ClientSocket, SocketHandler } from '../services/gateway/transport/transport.ts';

/** An ACK that is held for two ticks makes the next baseline three ticks old. */
const ACK_DELAY_TICKS = 2;

const out = new BitWriter();

/** A socket with next to nothing behind it. Only a sampled one decodes: the others can ACK from the first byte. */
class Line implements ClientSocket {
  readonly address = '127.0.0.1';
  readonly handler: SocketHandler;
  /** Of this tick's snapshot, or 0. */
  firstByte = 0;
  received: Uint8Array | null = null;
  chain: number[] = [];
  readonly acks: number[][] = [];

  constructor(
    private readonly player: Player,
    accept: AcceptSocket,
    readonly history: History | null,
  ) {
    this.handler = accept(this);
  }

  send(bytes: Uint8Array): boolean {
    const { player } = this;
    player.bytes += bytes.length;
    if (isSnapshot(bytes)) {
      player.largest = Math.max(player.largest, bytes.length);
      this.firstByte = bytes[0];
      if (this.history) this.received = bytes.slice();
    } else if (bytes[0] === TO_CLIENT.welcome) player.session ??= decodeJson(bytes).session as number;
    else if (bytes[0] === TO_CLIENT.redirect) player.redirectedTo = Number(decodeJson(bytes).url);
    return true;
  }

  bufferedBytes(): number {
    return 0;
  }

  close(_code: number, reason: string): void {
    if (reason !== 'moved') throw new Error(`the gateway closed a player: ${reason}`);
  }
}

/** Counts bytes, ACKs late, and follows redirects. It starts on the gateways in turn. */
export class Player {
  /** Everything that it was sent, welcomes too. */
  bytes = 0;
  largest = 0;
  /** The last snapshot, if this player decodes. */
  latest: Applied | null = null;
  session: number | undefined;
  redirectedTo: number | null = null;
  private line: Line;
  private next: Line | null = null;

  constructor(
    readonly index: number,
    private readonly model: Model,
    private readonly gateways: readonly AcceptSocket[],
    readonly decodes: boolean,
  ) {
    this.line = this.dial(index % gateways.length);
  }

  /** Takes in this tick's snapshot, and returns the update that is due, if any. */
  prepare(tick: number): Uint8Array | null {
    if (this.next?.firstByte) [this.line, this.next] = [this.next, null];
    if (this.redirectedTo !== null) this.next = this.dial(this.redirectedTo);
    this.redirectedTo = null;

    const { line } = this;
    if (line.received) this.latest = line.history!.apply(line.received, 0);
    const partial = (line.firstByte & 2) !== 0;
    if (line.firstByte !== 0) line.chain = [tick, ...(partial ? line.chain.slice(0, 2 * ACK_DELAY_TICKS) : [])];
    line.received = null;
    line.firstByte = 0;
    const ticks = line.acks.push(line.chain) > ACK_DELAY_TICKS ? line.acks.shift()! : [];
    if (ticks.length === 0) return null;
    const ack = { ticks, heldMs: 0, probed: 0 };
    return encodeUpdate(out, this.model, { ack, predicting: false, inputs: [] });
  }

  deliver(update: Uint8Array): void {
    this.line.handler.message(update);
  }

  private dial(gateway: number): Line {
    const line = new Line(this, this.gateways[gateway], this.decodes ? new History(this.model) : null);
    const hello = { protocol: PROTOCOL_VERSION, token: String(this.index), session: this.session };
    line.handler.message(encodeJson(TO_GATEWAY.hello, hello));
    return line;
  }
}
