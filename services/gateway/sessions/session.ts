import type { LoginDetails } from '../../../lib/cluster/entries.ts';
import { PATIENCE } from '../../../lib/cluster/link/input-rows.ts';
import type { Reply } from '../../../lib/cluster/link/link.ts';
import { WireError } from '../../../lib/model/bits.ts';
import { isCloseCause } from '../../../lib/protocol/close-causes.ts';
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
  openMessage,
  TO_CLIENT,
  TO_GATEWAY,
} from '../../../lib/protocol/protocol.ts';
import { decodeUpdate, readAck } from '../../../lib/protocol/update.ts';
import { Allowance } from '../../../lib/runtime/allowance.ts';
import type { Clock } from '../../../lib/runtime/clock.ts';
import { beyondProtocol1 } from '../../../lib/schema/spec.ts';
import type { Tally } from '../metrics/tally.ts';
import type { SnapshotStream } from '../snapshots/stream.ts';
import type { World } from '../snapshots/world.ts';
import type { SocketHandler } from '../transport/transport.ts';
import type { Subscriptions } from '../watches/subscriptions.ts';
import { type WatchOutlet, WatchStream } from '../watches/watch-stream.ts';
import { Attachment } from './attachment.ts';
import type { Connection } from './connection.ts';
import { Refusal } from './identity.ts';
import type { Logins } from './login.ts';
import { acceptOffer, needsProtocol2, protocolOf } from './shapes.ts';
import type { Ticket } from './tickets.ts';
import { Upstream } from './upstream.ts';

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

/** By seat. */
export type Sessions = ReadonlyMap<number, Session>;

/** What a session has of the world's schema. */
export interface Setting {
  readonly world: World;
  readonly subscriptions: Subscriptions;
  readonly snapshots: SnapshotStream;
}

/** One client's side of the protocol, from its hello to its close. */
export class Session implements SocketHandler {
  readonly upstream: Upstream;
  attachment: Attachment;
  snapshots: SnapshotStream;
  /** Null until its avatar watches something. */
  watches: WatchStream | null = null;
  /** Set once the client has been welcomed. */
  private ticket: Ticket | null = null;
  private redirectedAt = -Infinity;
  private readonly allowance: Allowance;
  private greeted = false;
  private protocol = 1;
  private resumes = false;
  private heardAt: number;
  private servedAt = 0;
  private patienceMs = LOST_AVATAR_MS;
  /** A zone can answer a login before the store's own answer arrives. */
  private readonly early: Reply[] = [];
  private world: World;
  private subscriptions: Subscriptions;
  /** The patches that the client has been told of, and has not confirmed. Its commands meanwhile are of an old schema. */
  private unconfirmed = 0;
  /** The last snapshot before the latest patch. An update that knows of no later one may be of the old schema. */
  private patchedAfter: number | null = null;

  constructor(
    private readonly seat: number,
    readonly connection: Connection,
    { world, subscriptions, snapshots }: Setting,
    private readonly logins: Logins,
    private readonly clock: Clock,
    private readonly tally: Tally,
  ) {
    const { perSecond, burst } = MESSAGE_ALLOWANCE;
    this.world = world;
    this.subscriptions = subscriptions;
    this.snapshots = snapshots;
    this.allowance = new Allowance(perSecond + UPDATES_PER_TICK * world.model.spec.world.tickRate, burst);
    this.upstream = new Upstream(seat, inputWindow(world.model));
    this.attachment = new Attachment(this.upstream, snapshots.view);
    this.heardAt = clock.now();
  }

  get welcomed(): boolean {
    return this.ticket !== null;
  }

  /** When it was last asked to go to another gateway. */
  get lastRedirectAt(): number {
    return this.redirectedAt;
  }

  message(bytes: Uint8Array, byUdp = false): void {
    const { connection } = this;
    if (!connection.open) return;
    const now = this.clock.now();
    this.tally.noteReceived(bytes.length);
    if (bytes.length > MAX_MESSAGE_BYTES) return connection.close('oversized');
    if (!this.allowance.take(messageCost(bytes.length), now)) return connection.close('flood');
    try {
      if (this.ticket) this.play(bytes, now, byUdp);
      else if (bytes[0] === TO_GATEWAY.hello && !this.greeted) void this.greet(decodeJson(bytes));
      else throw new WireError('a client sends one hello, and then waits for the welcome');
    } catch (error) {
      if (!(error instanceof WireError)) throw error;
      connection.close('malformed', error.message);
    }
  }

  control(): void {
    const { connection } = this;
    if (!this.allowance.take(1, this.clock.now())) connection.close('flood');
    else if (connection.socket.bufferedBytes() > MAX_BUFFERED_BYTES) connection.close('overflow');
  }

  closed(code: number): void {
    this.connection.closed(code);
  }

  redirect(url: string | undefined, reason: string): void {
    this.redirectedAt = this.clock.now();
    this.tally.metrics.redirects.inc({ reason });
    this.connection.sendReliably(encodeJson(TO_CLIENT.redirect, { url }));
  }

  /** The world's schema has changed. It is as if the client had connected again, but on the same socket. */
  patch({ world, subscriptions, snapshots }: Setting): void {
    if (this.greeted && this.protocol === 1) return this.connection.close('schema');
    const after = Math.max(0, this.snapshots.sentTick);
    snapshots.succeed(this.snapshots);
    this.resumes ||= this.watches !== null;
    this.watches?.close();
    [this.world, this.subscriptions, this.snapshots, this.watches] = [world, subscriptions, snapshots, null];
    this.attachment = new Attachment(this.upstream, snapshots.view, this.attachment.region);
    this.upstream.restart();
    // The zone that has the avatar says all of this again, but for why it has refused it.
    this.early.splice(
      0,
      Infinity,
      ...this.early.flatMap((reply) =>
        reply.closeCause ? { ...reply, answers: [], lateAnswers: [], events: [] } : [],
      ),
    );
    if (!this.ticket) return;
    this.unconfirmed++;
    this.patchedAfter = after;
    this.connection.sendReliably(encodeJson(TO_CLIENT.schema, { ...world.told, after }));
  }

  /** A frame has had a row for it, which says up to which input the avatar has got. */
  noteServed(appliedInput: number, now: number): void {
    this.upstream.noteApplied(appliedInput);
    this.servedAt = now;
    this.patienceMs = LOST_AVATAR_MS;
  }

  reply(reply: Reply): void {
    const { connection, upstream } = this;
    if (!this.ticket) return void this.early.push(reply);
    for (const { number, message } of reply.events) {
      if (upstream.noteEvent(number)) connection.sendReliably(stampEvent(message, reply.tick));
    }
    if (this.protocol === 1 && reply.answers.some(({ message }) => message[0] === TO_CLIENT.asked))
      this.refuseProtocol1('asks');
    if (this.protocol === 1 && reply.watches) this.refuseProtocol1('watching');
    for (const { number, message } of reply.answers) {
      if (!upstream.noteAnswer(number)) continue;
      if (message[0] === TO_CLIENT.asked) upstream.addAsk(number, false);
      connection.sendReliably(message);
    }
    for (const { number, message } of this.protocol > 1 ? reply.lateAnswers : []) {
      upstream.noteLateAnswer(number);
      connection.sendReliably(message);
    }
    if (reply.watches && connection.open)
      (this.watches ??= this.openWatches(this.ticket)).setWatches(reply.watches.targets, reply.tick);
    if (isCloseCause(reply.closeCause)) connection.close(reply.closeCause, reply.closeReason);
  }

  /** Once a tick. */
  check(now: number): void {
    const { ticket } = this;
    if (now - this.heardAt > (ticket ? SILENT_MS : HELLO_MS)) return this.connection.close(ticket ? 'silent' : 'late');
    if (!ticket || now - this.servedAt < this.patienceMs) return;
    this.servedAt = now;
    this.patienceMs = Math.min(2 * this.patienceMs, LOST_AVATAR_MAX_MS);
    void this.findAvatar(ticket);
  }

  private refuseProtocol1(feature: string): void {
    this.connection.refuse(needsProtocol2(feature));
  }

  private openWatches({ id: avatar, login }: Ticket): WatchStream {
    const { connection, upstream, tally } = this;
    const { player: id, claims } = JSON.parse(login.details) as LoginDetails;
    const outlet: WatchOutlet = {
      send: (bytes) => connection.sendReliably(bytes),
      end: (target) => upstream.endWatch(target),
      overflow() {
        tally.metrics.overflows.inc({ queue: 'watch' });
        connection.close('overflow');
      },
    };
    return new WatchStream(this.subscriptions, outlet, JSON.stringify({ id, claims, avatar }), this.resumes);
  }

  private play(bytes: Uint8Array, now: number, byUdp: boolean): void {
    const { model } = this.world;
    const { connection, snapshots } = this;
    this.heardAt = now;
    if (byUdp) connection.udp.noteHeard(now);
    if (bytes[0] === TO_GATEWAY.update) {
      if (this.patchedAfter !== null && this.predatesPatch(bytes, this.patchedAfter)) return;
      const update = decodeUpdate(bytes, model, this.protocol);
      const patience = update.quiet ? PATIENCE.quiet : this.protocol > 1 ? PATIENCE.protocol2 : PATIENCE.protocol1;
      snapshots.acknowledge(update, byUdp, now);
      connection.udp.noteUpdate(byUdp);
      if (!this.upstream.addInputs(update.inputs, patience)) this.tally.metrics.overflows.inc({ queue: 'inputs' });
    } else if (bytes[0] === TO_GATEWAY.ping) connection.reply(encodeSignal(TO_CLIENT.pong, decodeSignal(bytes)), byUdp);
    else if (byUdp) throw new WireError('only updates and pings may come by UDP');
    else if (bytes[0] === TO_GATEWAY.schema && this.unconfirmed > 0) this.unconfirmed--;
    else if (bytes[0] === TO_GATEWAY.command) {
      if (this.unconfirmed > 0) return;
      if (!this.upstream.addCommand(decodeCommand(bytes, model).number, bytes)) connection.close('commands');
    } else if (bytes[0] === TO_GATEWAY.remind && this.protocol > 1) {
      if (!this.upstream.addAsk(decodeSignal(bytes), true)) connection.close('commands');
    } else if (bytes[0] === TO_GATEWAY.udp) this.takeOffer(bytes, now);
    else throw new WireError('a message has an unknown type');
  }

  private predatesPatch(update: Uint8Array, after: number): boolean {
    const { ticks, probed } = readAck(openMessage(update), this.world.model);
    return Math.max(ticks[0] ?? 0, probed) <= after;
  }

  private takeOffer(bytes: Uint8Array, now: number): void {
    const { connection } = this;
    const offer = acceptOffer(decodeJson(bytes));
    if (!connection.udp.offered) throw new WireError('this gateway has no UDP port');
    if (!this.allowance.take(OFFER_COST, now)) return connection.close('flood');
    connection.answerOffer(offer, { message: (datagram) => this.message(datagram, true) });
  }

  private async greet(hello: Record<string, unknown>): Promise<void> {
    const { connection } = this;
    this.greeted = true;
    try {
      this.protocol = protocolOf(hello);
      const feature = this.protocol === 1 && beyondProtocol1(this.world.clientSpec);
      if (feature) throw needsProtocol2(feature);
      this.resumes = hello.session !== undefined;
      this.ticket = await this.logins.logIn(this.world, this.seat, connection, hello);
    } catch (error) {
      return connection.refuse(error);
    }
    if (!this.ticket) return;
    const { id, session, login } = this.ticket;
    const protocol = this.protocol > 1 ? this.protocol : undefined;
    this.snapshots.follow(id, this.protocol, hello.lossless === true);
    this.heardAt = this.servedAt = this.clock.now();
    const udp = connection.udp.offered || undefined;
    const told = protocol ? this.world.told : { schema: this.world.clientSpec };
    const welcome = { protocol, self: id, player: login.player, session, ...told, udp };
    connection.sendReliably(encodeJson(TO_CLIENT.welcome, { ...welcome, maxInputs: this.upstream.maxInputs }));
    for (const reply of this.early.splice(0)) this.reply(reply);
  }

  private async findAvatar(ticket: Ticket): Promise<void> {
    try {
      const { id } = await this.logins.repeat(ticket);
      if (id !== ticket.id) this.connection.close('unavailable', 'the store has another avatar for this player');
    } catch (error) {
      if (!(error instanceof Refusal && error.closeCause === 'unavailable')) this.connection.refuse(error);
    }
  }
}
