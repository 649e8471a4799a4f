import type { Cancel, Clock } from '../runtime/clock.ts';
import { messageOf } from '../runtime/errors.ts';
import type { Random } from '../runtime/random.ts';
import { WireError } from '../wire/bits.ts';
import { CLOSE_CAUSES, causeOfStatus, isCloseCause } from '../wire/close-causes.ts';
import * as protocol from '../wire/protocol.ts';
import { isSnapshot } from '../wire/snapshot.ts';
import type { OpenChannel } from './data-channel.ts';
import { ShardlessError } from './errors.ts';
import { socketUrl, type OpenSocket, type Socket } from './socket.ts';
import { UdpPath } from './udp.ts';

const PING_MS = 1000;
/** A socket that has brought nothing, not even a pong, in this many pings is taken for dead. */
const MAX_UNANSWERED_PINGS = 5;
/** While UDP works, the gateway is alive, and the socket is more likely stalled by loss than dead. */
const MAX_UNANSWERED_PINGS_ON_UDP = 20;
const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 5000;
const REDIRECT_MS = 5000;

/** The socket that a redirect has opened, and what it has brought so far. */
interface NextSocket {
  readonly socket: Socket;
  readonly url: string;
  readonly held: Uint8Array[];
  readonly cancelTimeout: Cancel;
}

export interface ConnectionOptions {
  urls: readonly string[];
  open: OpenSocket;
  openChannel?: OpenChannel;
  clock: Clock;
  random: Random;
  token?: string | (() => string | Promise<string>);
  guest: string;
  params?: unknown;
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
  roundTripMs = 0;
  /** The present socket has been welcomed. */
  ready = false;
  private socket: Socket | null = null;
  private udp: UdpPath | null = null;
  private url = '';
  private next: NextSocket | null = null;
  private session: number | undefined;
  private turn: number;
  private failures = 0;
  private ended = false;
  private cancelTimer: Cancel | null = null;
  private pingedAt = 0;
  private unansweredPings = 0;
  private whenClosed: (() => void) | null = null;

  constructor(
    private readonly options: ConnectionOptions,
    private readonly events: ConnectionEvents,
  ) {
    this.turn = Math.floor(options.random() * options.urls.length);
  }

  async start(): Promise<void> {
    let token: string | undefined;
    try {
      token = await this.freshToken();
    } catch (error) {
      // The studio's login service may be down for a moment, which must not end a session that was running.
      const failure = new ShardlessError('unauthorized', `the token function failed: ${messageOf(error)}`);
      return this.lose(failure, this.session === undefined, true);
    }
    if (this.ended) return;
    this.socket = this.dial((this.url = this.nextUrl()), token);
    this.unansweredPings = 0;
    this.cancelTimer = this.options.clock.after(PING_MS, () => this.keepAlive());
  }

  get transport(): 'websocket' | 'udp' {
    return this.udp?.works(this.roundTripMs) ? 'udp' : 'websocket';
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
      const cancel = socket ? this.options.clock.after(PING_MS, resolve) : resolve();
      this.whenClosed = () => {
        cancel?.();
        resolve();
      };
      this.drop();
    });
  }

  private async freshToken(): Promise<string | undefined> {
    const { token } = this.options;
    return typeof token === 'function' ? token() : token;
  }

  private nextUrl(): string {
    return this.options.urls[this.turn++ % this.options.urls.length];
  }

  private dial(url: string, token: string | undefined): Socket {
    const { guest, params, open } = this.options;
    const hello = {
      protocol: protocol.PROTOCOL_VERSION,
      token,
      guest: token === undefined ? guest : undefined,
      params,
    };
    let opened = false;
    const socket = open(url, {
      opened: () => {
        opened = true;
        socket.send(protocol.encodeJson(protocol.TO_GATEWAY.hello, { ...hello, session: this.session }));
      },
      message: (bytes) => {
        if (socket === this.next?.socket) return this.hold(this.next, bytes);
        if (socket !== this.socket) return;
        this.unansweredPings = 0;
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
    try {
      const token = await this.freshToken();
      if (this.socket !== from || this.next) return;
      let target = url === undefined ? this.nextUrl() : socketUrl(url);
      if (target === this.url && url === undefined) target = this.nextUrl();
      const socket = this.dial(target, token);
      this.next = {
        socket,
        url: target,
        held: [],
        cancelTimeout: this.options.clock.after(REDIRECT_MS, () => this.abandonNext()),
      };
    } catch {
      // The gateway asks again later.
    }
  }

  private hold(next: NextSocket, bytes: Uint8Array): void {
    if (bytes[0] === protocol.TO_CLIENT.goodbye) return this.abandonNext();
    next.held.push(bytes);
    if (isSnapshot(bytes)) this.switchTo(next);
  }

  private switchTo({ socket, url, held, cancelTimeout }: NextSocket): void {
    cancelTimeout();
    this.next = null;
    this.closeUdp();
    this.socket?.close();
    this.socket = socket;
    this.unansweredPings = 0;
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
    const { clock } = this.options;
    this.bytesReceived += bytes.length;
    try {
      if (bytes[0] === protocol.TO_CLIENT.goodbye)
        this.dismissed(protocol.decodeJson(bytes) as unknown as protocol.Goodbye);
      else if (bytes[0] === protocol.TO_CLIENT.welcome)
        this.welcomed(protocol.decodeJson(bytes) as unknown as protocol.Welcome);
      else if (bytes[0] === protocol.TO_CLIENT.redirect) void this.follow(protocol.decodeJson(bytes));
      else if (bytes[0] === protocol.TO_CLIENT.udp) this.udp?.answered(bytes);
      else if (bytes[0] === protocol.TO_CLIENT.pong) {
        const sample = clock.now() - protocol.decodeSignal(bytes) / 1000;
        this.roundTripMs = this.roundTripMs === 0 ? sample : (this.roundTripMs + sample) / 2;
      } else if (this.ready) this.events.message(bytes);
    } catch (error) {
      if (error instanceof ShardlessError) return this.lose(error, true, true);
      if (!(error instanceof WireError)) throw error;
      this.lose(new ShardlessError('invalid', `the server is no gateway, or is broken: ${error.message}`), true, true);
    }
    // A hidden tab's timers are slow, but its messages are not.
    if (this.ready && clock.now() - this.pingedAt > 2 * PING_MS) this.ping();
  }

  private welcomed(welcome: protocol.Welcome): void {
    this.session = welcome.session;
    this.ready = true;
    this.events.welcomed(welcome);
    this.ping();
    const { openChannel, clock } = this.options;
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

  private keepAlive(): void {
    if (++this.unansweredPings > (this.transport === 'udp' ? MAX_UNANSWERED_PINGS_ON_UDP : MAX_UNANSWERED_PINGS)) {
      return this.lose(new ShardlessError('failed', 'the gateway does not answer'), false, true);
    }
    if (this.ready) this.ping();
    this.cancelTimer = this.options.clock.after(PING_MS, () => this.keepAlive());
  }

  private ping(): void {
    this.pingedAt = this.options.clock.now();
    this.send(protocol.encodePing(this.pingedAt));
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
    this.abandonNext();
    this.closeUdp();
    socket?.close();
  }
}
