import { WireError } from '../model/bits.ts';
import { causeOfStatus, CLOSE_CAUSES, isCloseCause } from '../protocol/close-causes.ts';
import * as protocol from '../protocol/protocol.ts';
import type { Cancel, Clock } from '../runtime/clock.ts';
import type { Random } from '../runtime/random.ts';
import { socketUrl } from './address.ts';
import type { Credentials, Proof } from './credentials.ts';
import type { OpenChannel } from './data-channel.ts';
import { ShardlessError } from './errors.ts';
import { Heartbeat } from './heartbeat.ts';
import { NextSocket } from './next-socket.ts';
import type { OpenSocket, Socket } from './socket.ts';
import type { NetworkConditions } from './types.ts';
import { UdpPath } from './udp.ts';

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 5000;
/** A reconnect whose token function takes longer calls it again. Whichever call answers first is used. */
const TOKEN_MS = 5000;
const CLOSE_MS = 1000;

export interface ConnectionOptions {
  urls: readonly string[];
  open: OpenSocket;
  openChannel?: OpenChannel;
  clock: Clock;
  random: Random;
  credentials: Credentials;
  params?: unknown;
  version?: number;
  conditions: NetworkConditions;
}

export interface ConnectionEvents {
  /** Throws a `ShardlessError` to refuse the gateway. */
  welcomed(welcome: protocol.Welcome): void;
  message(bytes: Uint8Array): void;
  /** Unless it is `final`, another try follows. `opened` is false if no gateway was reached. */
  lost(error: ShardlessError, final: boolean, opened: boolean): void;
}

/** One session's socket. It connects again, to any of its gateways, until it is closed or refused for good. */
export class Connection {
  bytesReceived = 0;
  /** The present socket has been welcomed. */
  ready = false;
  /** The token function has been called, and no call has answered since. */
  awaitsToken = false;
  private readonly heartbeat: Heartbeat;
  private socket: Socket | null = null;
  private udp: UdpPath | null = null;
  private url = '';
  private next: NextSocket | null = null;
  private session: number | undefined;
  private turn: number;
  private failures = 0;
  private ended = false;
  private cancelTimer: Cancel | null = null;
  private dials = 0;
  private whenClosed: (() => void) | null = null;

  constructor(
    private readonly options: ConnectionOptions,
    private readonly events: ConnectionEvents,
  ) {
    this.turn = Math.floor(options.random() * options.urls.length);
    this.heartbeat = new Heartbeat(options.clock, this, () =>
      this.lose(new ShardlessError('failed', 'the gateway does not answer'), false, true),
    );
  }

  async start(): Promise<void> {
    const { dials, session } = this;
    const { clock, credentials } = this.options;
    let overdue = false;
    // The first call may be waiting for a person to sign in, and has all of `connect`'s time.
    if (session !== undefined) {
      this.cancelTimer = clock.after(TOKEN_MS, () => {
        overdue = true;
        this.lose(new ShardlessError('unauthorized', 'the token function does not answer'), false, true);
      });
    }
    this.awaitsToken = true;
    const token = await credentials.fresh().catch((error: ShardlessError) => error);
    if (this.ended || dials !== this.dials) return;
    // The studio's login service may be down for a moment, which must not end a session that was running.
    if (token instanceof ShardlessError) return overdue ? undefined : this.lose(token, session === undefined, true);
    this.awaitsToken = false;
    this.dials++;
    this.cancelTimer?.();
    let proof: Proof;
    try {
      proof = credentials.proof(token);
    } catch (error) {
      return this.lose(error as ShardlessError, true, true);
    }
    this.socket = this.dial((this.url = this.nextUrl()), proof);
    this.heartbeat.heard();
    this.heartbeat.start();
  }

  get roundTripMs(): number {
    return this.heartbeat.roundTripMs;
  }

  get transport(): 'websocket' | 'udp' {
    return this.udp?.works(this.roundTripMs) ? 'udp' : 'websocket';
  }

  /** Whether what is sent now, either way, will arrive, once and in order. */
  get isLossless(): boolean {
    const { loss, jitterMs, duplicates } = this.options.conditions;
    return !(loss > 0 || jitterMs > 0 || duplicates > 0) && this.transport === 'websocket';
  }

  send(bytes: Uint8Array): void {
    if (this.ready) this.socket!.send(bytes);
  }

  sendUpdate(bytes: Uint8Array): void {
    if (!this.udp?.send(bytes, this.roundTripMs)) this.send(bytes);
  }

  /** The session works again, so the next loss is retried promptly. */
  noteProgress(): void {
    this.failures = 0;
  }

  /** Resolves when the socket has closed, or has had a second to. */
  close(): Promise<void> {
    const { socket } = this;
    this.ended = true;
    return new Promise((resolve) => {
      const cancel = socket ? this.options.clock.after(CLOSE_MS, resolve) : resolve();
      this.whenClosed = () => {
        cancel?.();
        resolve();
      };
      this.drop();
    });
  }

  private nextUrl(): string {
    return this.options.urls[this.turn++ % this.options.urls.length];
  }

  private dial(url: string, proof: Proof): Socket {
    const { params, version, open } = this.options;
    let opened = false;
    const socket = open(url, {
      opened: () => {
        opened = true;
        if (socket !== this.socket && socket !== this.next?.socket) return;
        const hello = {
          protocol: 1,
          upTo: protocol.PROTOCOL_VERSION,
          lossless: this.isLossless,
          ...proof,
          params,
          session: this.session,
          version,
        };
        socket.send(protocol.encodeJson(protocol.TO_GATEWAY.hello, hello));
      },
      message: (bytes) => {
        if (socket === this.next?.socket) return this.next.hold(bytes);
        if (socket !== this.socket) return;
        this.heartbeat.heard();
        this.receive(bytes);
      },
      closed: (status, detail) => {
        this.whenClosed?.();
        if (socket === this.next?.socket) this.abandonNext();
        if (socket !== this.socket) return;
        const cause = causeOfStatus(status);
        if (cause) return this.dismissed({ cause, reason: '' });
        const problem = opened ? `the connection to ${url} was lost` : `could not connect to ${url}`;
        this.lose(new ShardlessError('failed', detail ? `${problem} (${detail})` : problem), false, opened);
      },
    });
    return socket;
  }

  /** Opens a second socket, and plays on the first until the second has a snapshot. If it fails, nothing changes. */
  private async follow({ url }: protocol.Redirect): Promise<void> {
    const from = this.socket;
    const { clock, credentials } = this.options;
    try {
      const proof = credentials.proof(await credentials.fresh());
      if (this.socket !== from || this.next) return;
      let target = url === undefined ? this.nextUrl() : socketUrl(url);
      if (target === this.url && url === undefined) target = this.nextUrl();
      this.next = new NextSocket(this.dial(target, proof), target, clock, credentials, (works) =>
        works ? this.switchTo(this.next!) : this.abandonNext(),
      );
    } catch {
      // The gateway asks again later.
    }
  }

  private switchTo({ socket, url, held, cancelTimeout }: NextSocket): void {
    cancelTimeout();
    this.next = null;
    this.closeUdp();
    this.socket?.close();
    this.socket = socket;
    this.heartbeat.heard();
    this.url = url;
    this.ready = false;
    for (const bytes of held) if (this.socket === socket) this.receive(bytes);
  }

  private abandonNext(): void {
    this.next?.cancelTimeout();
    this.next?.socket.close();
    this.next = null;
  }

  private receive(bytes: Uint8Array): void {
    this.bytesReceived += bytes.length;
    try {
      if (bytes[0] === protocol.TO_CLIENT.goodbye)
        this.dismissed(protocol.decodeJson(bytes) as unknown as protocol.Goodbye);
      else if (bytes[0] === protocol.TO_CLIENT.welcome)
        this.welcomed(protocol.decodeJson(bytes) as unknown as protocol.Welcome);
      else if (bytes[0] === protocol.TO_CLIENT.redirect) void this.follow(protocol.decodeJson(bytes));
      else if (bytes[0] === protocol.TO_CLIENT.udp) this.udp?.answered(bytes);
      else if (bytes[0] === protocol.TO_CLIENT.pong) this.heartbeat.pong(bytes);
      else if (this.ready) this.events.message(bytes);
    } catch (error) {
      if (error instanceof ShardlessError) return this.lose(error, true, true);
      if (!(error instanceof WireError)) throw error;
      this.lose(new ShardlessError('invalid', `the server is no gateway, or is broken: ${error.message}`), true, true);
    }
    this.heartbeat.pingIfOverdue();
  }

  private welcomed(welcome: protocol.Welcome): void {
    const { openChannel, clock, credentials } = this.options;
    credentials.check(welcome.player);
    credentials.player = welcome.player;
    this.session = welcome.session;
    this.ready = true;
    this.events.welcomed(welcome);
    this.heartbeat.ping();
    if (!welcome.udp || !openChannel) return;
    const tickMs = 1000 / welcome.schema.world.tickRate;
    this.udp ??= new UdpPath(openChannel, this.socket!, clock, tickMs, (bytes) => this.receive(bytes));
  }

  private closeUdp(): void {
    this.udp?.close();
    this.udp = null;
  }

  private dismissed({ cause, reason }: protocol.Goodbye): void {
    if (cause === 'moved' && this.next) return this.switchTo(this.next);
    if (!isCloseCause(cause)) return this.lose(new ShardlessError('failed', `${cause}: ${reason}`), false, true);
    const { error, retry, text } = CLOSE_CAUSES[cause];
    const fromGame = cause === 'rejected' || cause === 'kicked';
    this.lose(new ShardlessError(error, reason ? (fromGame ? reason : `${text}: ${reason}`) : text), !retry, true);
  }

  private lose(error: ShardlessError, final: boolean, opened: boolean): void {
    if (this.ended) return;
    const { clock, random, urls } = this.options;
    this.ended = final;
    this.drop();
    if (!final) {
      // Jitter keeps a dead gateway's clients from arriving at the next one all at once.
      const rounds = Math.floor(this.failures++ / urls.length);
      const delayMs = Math.min(LAST_RETRY_MS, FIRST_RETRY_MS * 2 ** rounds) * (0.2 + 0.8 * random());
      this.cancelTimer = clock.after(delayMs, () => void this.start());
    }
    this.events.lost(error, final, opened);
  }

  private drop(): void {
    const { socket } = this;
    this.socket = null;
    this.ready = false;
    this.cancelTimer?.();
    this.heartbeat.stop?.();
    this.abandonNext();
    this.closeUdp();
    socket?.close();
  }
}
