import type { Claim, Reply } from '../../../lib/cluster/link/link.ts';
import { Allowance } from '../../../lib/runtime/allowance.ts';
import { WireError } from '../../../lib/model/bits.ts';
import { CLOSE_CAUSES, type CloseCause, isCloseCause, MESSAGE_TOO_BIG } from '../../../lib/protocol/close-causes.ts';
import { decodeCommand, stampEvent } from '../../../lib/protocol/commands.ts';
import { inputWindow } from '../../../lib/protocol/inputs.ts';
import {
  decodeJson,
  decodeSignal,
  encodeJson,
  encodeSignal,
  MAX_MESSAGE_BYTES,
  MESSAGE_ALLOWANCE,
  messageCost,
  TO_CLIENT,
  TO_GATEWAY,
} from '../../../lib/protocol/protocol.ts';
import { acceptPeer } from '../../../lib/protocol/udp.ts';
import { decodeUpdate } from '../../../lib/protocol/update.ts';
import type { Environment } from '../environment.ts';
import { Refusal } from './identity.ts';
import { logIn, repeatLogin, type Ticket } from './login.ts';
import { SnapshotStream } from '../snapshots/stream.ts';
import type { ClientSocket, SocketHandler } from '../transport/transport.ts';
import { UdpPath } from '../transport/udp-path.ts';
import { Upstream } from './upstream.ts';
import type { World } from '../snapshots/world.ts';
import type { ZoneLink } from '../links/zone-link.ts';

/** What may wait for one client in this process. Only events and answers can pile up, and beyond it the socket closes. */
export const MAX_BUFFERED_BYTES = 1024 * 1024;
const UPDATES_PER_TICK = 5;
/** An offer of UDP costs the gateway a key pair and a handshake, and the client this much of its allowance. */
const OFFER_COST = 500;
const HELLO_MS = 10_000;
/** The SDK pings every second, even in a hidden tab. */
const SILENT_MS = 30_000;
/** Longer than a failover, after which the avatar's new zone gets in touch by itself. It doubles with each try. */
const LOST_AVATAR_MS = 3000;
const LOST_AVATAR_MAX_MS = 30_000;

/** One client's socket, from its hello to its close. */
export class Session implements SocketHandler {
  readonly snapshots: SnapshotStream;
  readonly upstream: Upstream;
  /** The zone whose frames count, and the tick at which it took the avatar. */
  link: ZoneLink | null = null;
  since = -1;
  /** The claim that it was last served under, unless that region has said that it is being handed over. */
  claim: Claim | null = null;
  /** Set once the client has been welcomed. */
  ticket: Ticket | null = null;
  /** When it was last asked to go to another gateway. */
  redirectedAt = -Infinity;
  private readonly allowance: Allowance;
  private greeted = false;
  private open = true;
  private heardAt: number;
  private servedAt = 0;
  private patienceMs = LOST_AVATAR_MS;
  /** A zone can answer a login before the store's own answer arrives. */
  private early: Reply[] = [];

  constructor(
    private readonly environment: Environment,
    private readonly world: World,
    readonly seat: number,
    private readonly socket: ClientSocket,
    private readonly onClosed: () => void,
  ) {
    const { perSecond, burst } = MESSAGE_ALLOWANCE;
    this.allowance = new Allowance(perSecond + UPDATES_PER_TICK * world.model.spec.world.tickRate, burst);
    this.snapshots = new SnapshotStream(world, socket, seat, environment.tally, environment.budgetBytes, (bytes) =>
      this.sendReliably(bytes),
    );
    this.upstream = new Upstream(seat, inputWindow(world.model));
    this.heardAt = environment.clock.now();
  }

  /** `udp` is the path that it came by, if not the WebSocket. */
  message(bytes: Uint8Array, udp?: UdpPath): void {
    if (!this.open) return;
    const now = this.environment.clock.now();
    this.environment.tally.receivedBytes += bytes.length;
    if (bytes.length > MAX_MESSAGE_BYTES) return this.close('oversized');
    if (!this.allowance.take(messageCost(bytes.length), now)) return this.close('flood');
    try {
      if (this.ticket) this.play(bytes, now, udp);
      else if (bytes[0] === TO_GATEWAY.hello && !this.greeted) void this.greet(decodeJson(bytes));
      else throw new WireError('a client sends one hello, and then waits for the welcome');
    } catch (error) {
      if (!(error instanceof WireError)) throw error;
      this.close('malformed', error.message);
    }
  }

  control(): void {
    if (!this.allowance.take(1, this.environment.clock.now())) this.close('flood');
    else if (this.socket.bufferedBytes() > MAX_BUFFERED_BYTES) this.close('overflow');
  }

  closed(code?: number): void {
    if (!this.open) return;
    this.open = false;
    if (code === MESSAGE_TOO_BIG) this.environment.tally.metrics.refusals.inc({ reason: 'oversized' });
    this.snapshots.udp?.channel.close();
    this.onClosed();
    // Its zone finds out with its next frame, which names a seat that is no longer there.
    this.environment.sessions.delete(this.seat);
  }

  close(cause: CloseCause, reason = ''): void {
    if (!this.open) return;
    this.closed();
    dismiss(this.environment, this.socket, cause, reason);
  }

  /** For what must not be lost. If the socket can't take it, it is closed, and the client knows to catch up. */
  sendReliably(bytes: Uint8Array): void {
    if (!this.open) return;
    if (this.socket.send(bytes)) this.environment.tally.sentBytes += bytes.length;
    else this.close('overflow');
  }

  redirect(url: string | undefined, reason: string): void {
    this.redirectedAt = this.environment.clock.now();
    this.environment.tally.metrics.redirects.inc({ reason });
    this.sendReliably(encodeJson(TO_CLIENT.redirect, { url }));
  }

  noteServed(now: number): void {
    this.servedAt = now;
    this.patienceMs = LOST_AVATAR_MS;
  }

  reply(reply: Reply): void {
    if (!this.ticket) return void this.early.push(reply);
    for (const { number, message } of reply.events) {
      // A zone of the first release names no tick.
      const tick = reply.tick || this.snapshots.stampFor(this.ticket.id, 0);
      if (this.upstream.noteEvent(number)) this.sendReliably(stampEvent(message, tick));
    }
    for (const { number, message } of reply.answers) if (this.upstream.noteAnswer(number)) this.sendReliably(message);
    if (isCloseCause(reply.closeCause)) this.close(reply.closeCause, reply.closeReason);
  }

  /** Once a tick. */
  check(now: number): void {
    if (now - this.heardAt > (this.ticket ? SILENT_MS : HELLO_MS)) return this.close(this.ticket ? 'silent' : 'late');
    if (!this.ticket || now - this.servedAt < this.patienceMs) return;
    this.servedAt = now;
    this.patienceMs = Math.min(2 * this.patienceMs, LOST_AVATAR_MAX_MS);
    void this.findAvatar(this.ticket);
  }

  private play(bytes: Uint8Array, now: number, udp: UdpPath | undefined): void {
    const { model } = this.world;
    const { tally } = this.environment;
    const { snapshots } = this;
    this.heardAt = now;
    if (udp) udp.heardAt = now;
    if (bytes[0] === TO_GATEWAY.update) {
      const { ack, predicting, inputs } = decodeUpdate(bytes, model);
      snapshots.acknowledge(ack, now);
      snapshots.predicting = predicting;
      if (snapshots.udp) snapshots.udp.chosen = udp !== undefined;
      if (!this.upstream.addInputs(inputs)) tally.metrics.overflows.inc({ queue: 'inputs' });
    } else if (bytes[0] === TO_GATEWAY.ping) {
      const pong = encodeSignal(TO_CLIENT.pong, decodeSignal(bytes));
      if (!udp) this.sendReliably(pong);
      else if (udp.channel.send(pong)) tally.sentBytes += pong.length;
    } else if (udp) throw new WireError('only updates and pings may come by UDP');
    else if (bytes[0] === TO_GATEWAY.command) {
      if (!this.upstream.addCommand(decodeCommand(bytes, model).number, bytes)) this.close('commands');
    } else if (bytes[0] === TO_GATEWAY.udp) this.answerOffer(bytes, now);
    else throw new WireError('a message has an unknown type');
  }

  /** A new offer replaces the last. If it can't be answered, the client stays on the WebSocket. */
  private answerOffer(bytes: Uint8Array, now: number): void {
    const { openDatagrams, logger } = this.environment;
    const offer = acceptPeer(decodeJson(bytes));
    if (!openDatagrams) throw new WireError('this gateway has no UDP port');
    if (!this.allowance.take(OFFER_COST, now)) return this.close('flood');
    this.snapshots.udp?.channel.close();
    this.snapshots.udp = null;
    try {
      const channel = openDatagrams(offer, { message: (datagram) => this.message(datagram, udp) });
      const udp: UdpPath = (this.snapshots.udp = new UdpPath(channel, this.world.model.tickMs));
      this.sendReliably(encodeJson(TO_CLIENT.udp, channel.answer));
    } catch (error) {
      logger.warn({ err: error }, 'could not open a data channel');
    }
  }

  private async greet(hello: Record<string, unknown>): Promise<void> {
    this.greeted = true;
    try {
      this.ticket = await logIn(this.environment, this.world, this.seat, this.socket, hello, () => this.open);
    } catch (error) {
      return this.refuse(error);
    }
    if (!this.ticket) return;
    const { id, session, login } = this.ticket;
    this.snapshots.selfId = id;
    this.heardAt = this.servedAt = this.environment.clock.now();
    const udp = this.environment.openDatagrams && true;
    const welcome = { self: id, player: login.player, session, schema: this.world.clientSpec, udp };
    this.sendReliably(encodeJson(TO_CLIENT.welcome, { ...welcome, maxInputs: this.upstream.maxInputs }));
    for (const reply of this.early.splice(0)) this.reply(reply);
  }

  private async findAvatar(ticket: Ticket): Promise<void> {
    try {
      const { id } = await repeatLogin(this.environment, ticket);
      if (id !== ticket.id) this.close('unavailable', 'the store has another avatar for this player');
    } catch (error) {
      if (!(error instanceof Refusal && error.closeCause === 'unavailable')) this.refuse(error);
    }
  }

  private refuse(error: unknown): void {
    if (error instanceof Refusal) return this.close(error.closeCause, error.message);
    this.environment.logger.error({ err: error }, 'a login failed');
    this.close('unavailable');
  }
}

/** Says why, and closes. The close code names the cause too, in case the message can't be sent. */
export function dismiss({ tally, logger }: Environment, socket: ClientSocket, cause: CloseCause, reason: string): void {
  const goodbye = encodeJson(TO_CLIENT.goodbye, { cause, reason });
  if (socket.send(goodbye)) tally.sentBytes += goodbye.length;
  if (cause !== 'moved') tally.metrics.refusals.inc({ reason: cause });
  logger.debug({ cause, reason, address: socket.address }, 'closed a client');
  socket.close(CLOSE_CAUSES[cause].status, cause);
}
