import { History, type Applied } from '../lib/client/history.ts';
import { BitWriter } from '../lib/model/bits.ts';
import type { Model } from '../lib/model/model.ts';
import type { NumberedInput } from '../lib/protocol/inputs.ts';
import {
  decodeJson,
  encodeJson,
  PROTOCOL_VERSION,
  quietTicks,
  TO_CLIENT,
  TO_GATEWAY,
} from '../lib/protocol/protocol.ts';
import { isSnapshot } from '../lib/protocol/snapshot.ts';
import { encodeUpdate } from '../lib/protocol/update.ts';
import type { Random } from '../lib/runtime/random.ts';
import { sameValues } from '../lib/schema/values.ts';
import type { AcceptSocket, ClientSocket, SocketHandler } from '../services/gateway/transport/transport.ts';
import type { Walker } from './workloads.ts';

/** An update that is held for two ticks makes the next ACKed baseline three ticks old. */
const DELAY_TICKS = 2;
/** A client runs a little ahead, so that its inputs are there in time. */
const LEAD_INPUTS = 1;

const out = new BitWriter();

/** What lies between the players and their gateways. */
export interface Path {
  /** The share of snapshots and of updates that is lost. With any, clients behave as on UDP. */
  loss: number;
  random: Random;
}

/** A socket with next to nothing behind it. Only a sampled one decodes: the others can ACK from the first byte. */
class Line implements ClientSocket {
  readonly address = '127.0.0.1';
  readonly handler: SocketHandler;
  /** Of this tick's snapshot, or 0. */
  firstByte = 0;
  received: Uint8Array | null = null;
  /** The payload bytes that it has been sent since they were last taken, and its largest snapshot. */
  bytes = 0;
  largest = 0;
  acked: number[] = [];
  readonly updates: (Uint8Array | null)[] = [];

  constructor(
    private readonly player: Player,
    accept: AcceptSocket,
    readonly history: History | null,
  ) {
    this.handler = accept(this);
  }

  send(bytes: Uint8Array): boolean {
    this.bytes += bytes.length;
    this.player.recording?.push(bytes.slice());
    if (isSnapshot(bytes)) {
      this.largest = Math.max(this.largest, bytes.length);
      this.firstByte = bytes[0];
      if (this.history) this.received = bytes.slice();
    } else if (bytes[0] === TO_CLIENT.welcome) this.player.session ??= decodeJson(bytes).session as number;
    else if (bytes[0] === TO_CLIENT.redirect) this.player.redirectedTo = Number(decodeJson(bytes).url);
    return true;
  }

  bufferedBytes(): number {
    return 0;
  }

  close(_code: number, reason: string): void {
    if (reason !== 'moved') throw new Error(`the gateway closed a player: ${reason}`);
  }
}

/** Steers as its walker does, and sends updates when the SDK would. It starts on the gateways in turn, and follows redirects. */
export class Player {
  /** Everything that it was sent, welcomes too, and all that it sent. */
  bytes = 0;
  upstreamBytes = 0;
  largest = 0;
  /** The last snapshot, if this player decodes. */
  latest: Applied | null = null;
  /** If set, it gets every message that the player is sent. */
  recording: Uint8Array[] | undefined;
  session: number | undefined;
  redirectedTo: number | null = null;
  private line: Line;
  private next: Line | null = null;
  private readonly inputs: NumberedInput[] = [];
  private changedInput = 0;
  private said = { input: 0, quiet: false };

  constructor(
    readonly index: number,
    private readonly model: Model,
    private readonly gateways: readonly AcceptSocket[],
    readonly decodes: boolean,
    private readonly path: Path,
  ) {
    this.line = this.dial(index % gateways.length);
  }

  /** Takes in this tick's snapshot, and returns the update that reaches the gateway now, if any. */
  prepare(tick: number, walker: Walker): Uint8Array | null {
    if (this.next?.firstByte) [this.line, this.next, this.said] = [this.next, null, { input: 0, quiet: false }];
    if (this.redirectedTo !== null) this.next = this.dial(this.redirectedTo);
    this.redirectedTo = null;

    const { line } = this;
    this.bytes += line.bytes;
    this.largest = Math.max(this.largest, line.largest);
    if (line.firstByte !== 0 && !this.isLost()) {
      if (line.received) this.latest = line.history!.apply(line.received, this.inputs.at(-1)?.number ?? 0);
      const partial = (line.firstByte & 3) === 3;
      line.acked = [tick, ...(partial ? line.acked.slice(0, 4 * DELAY_TICKS) : [])];
    }
    line.received = null;
    line.firstByte = line.bytes = 0;
    if (line.acked.length === 0) return null;

    for (let count = this.inputs.length === 0 ? 1 + LEAD_INPUTS : 1; count > 0; count--) this.steer(tick, walker);
    const update = line.updates.push(this.update()) > DELAY_TICKS ? line.updates.shift()! : null;
    return update && !this.isLost() ? update : null;
  }

  deliver(update: Uint8Array): void {
    this.line.handler.message(update);
  }

  private isLost(): boolean {
    return this.path.loss > 0 && this.path.random() < this.path.loss;
  }

  private steer(viewTick: number, { heading, state }: Walker): void {
    const last = this.inputs.at(-1);
    const number = (last?.number ?? 0) + 1;
    const values = this.model.input.accept({ heading, walking: state !== 0 });
    const same = last !== undefined && sameValues(values, last.values);
    if (!same) this.changedInput = number;
    // Those that the round trip has left unacknowledged.
    if (this.inputs.push({ number, viewTick, values: same ? last.values : values }) > DELAY_TICKS + LEAD_INPUTS + 2)
      this.inputs.shift();
  }

  private update(): Uint8Array | null {
    const { inputs, said, model, changedInput } = this;
    const [latest, lossless] = [inputs.at(-1)!.number, this.path.loss === 0];
    if (said.quiet && changedInput <= said.input && latest - said.input < quietTicks(model)) return null;
    const quiet = lossless && changedInput < latest;
    this.said = { input: latest, quiet };
    const ack = { ticks: this.line.acked, heldMs: 0, probed: 0 };
    const update = encodeUpdate(out, model, { ack, predicting: false, inputs, lossless, quiet }, PROTOCOL_VERSION);
    this.upstreamBytes += update.length;
    return update;
  }

  private dial(gateway: number): Line {
    const line = new Line(
      this,
      this.gateways[gateway],
      this.decodes ? new History(this.model, PROTOCOL_VERSION) : null,
    );
    const hello = {
      protocol: PROTOCOL_VERSION,
      lossless: this.path.loss === 0,
      token: String(this.index),
      session: this.session,
    };
    line.handler.message(encodeJson(TO_GATEWAY.hello, hello));
    return line;
  }
}
