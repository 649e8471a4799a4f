import { WireError } from '../model/bits.ts';
import type { Identity, Target } from '../model/identity.ts';
import type { AnyEntity } from '../model/state.ts';
import type { Welcome } from '../protocol/protocol.ts';
import type { Cancel } from '../runtime/clock.ts';
import { type Schema, schemaOf } from '../schema/schema.ts';
import type { SpaceName } from '../schema/spaces.ts';
import { isRecord } from '../schema/spec.ts';
import { isId } from '../schema/values.ts';
import { Connection } from './connection.ts';
import { Credentials } from './credentials.ts';
import type { DrawnEvents } from './drawn.ts';
import { Emitter } from './emitter.ts';
import { ShardlessError } from './errors.ts';
import { withConditions } from './network.ts';
import { Play, type PlayEvents } from './play.ts';
import type { Move } from './prediction.ts';
import type { ClientStats, ConnectOptions, NetworkConditions, Platform, Status } from './types.ts';
import type { WatchedEvents } from './watched.ts';

const DEFAULT_TIMEOUT_MS = 10_000;
const EVENT_NAMES = ['snapshot', 'enter', 'change', 'leave', 'space', 'schema', 'status'];
const WATCHED_EVENT_NAMES = ['enter', 'change', 'leave'];
const DRAWN_EVENT_NAMES = ['enter', 'leave'];

type EventListener = (payload: unknown, from: Identity) => void;

interface Events extends PlayEvents {
  status(status: Status, error?: ShardlessError): void;
}

/** What `connect` resolves to. `Client` is its public type. */
export class ClientSession {
  status: Status = 'reconnecting';
  player = '';
  readonly network: NetworkConditions;
  readonly drawn = {
    on: <Name extends keyof DrawnEvents>(name: Name, listener: DrawnEvents[Name]): (() => void) => {
      checkName('drawn', name, DRAWN_EVENT_NAMES);
      return this.play.presentation.drawn.on(name, this.untilClosed(listener));
    },
    onEvent: (name: string, listener: EventListener): (() => void) =>
      this.play.presentation.drawn.onEvent(this.play.model.events.get(name).name, this.untilClosed(listener)),
  };
  readonly watched = {
    get: (target: Target | null): AnyEntity | undefined => this.play.watched.get(target),
    [Symbol.iterator]: (): Iterator<AnyEntity> =>
      Array.from(this.play.watched.entries.values(), ({ entity }) => entity).values(),
    on: <Name extends keyof WatchedEvents>(name: Name, listener: WatchedEvents[Name]): (() => void) => {
      checkName('watched', name, WATCHED_EVENT_NAMES);
      const guarded = this.untilClosed(listener);
      if (name === 'enter') for (const entity of this.watched) (guarded as WatchedEvents['enter'])(entity);
      return this.play.watched.events.on(name, guarded);
    },
  };
  private readonly events = new Emitter<Events>();
  private readonly connection: Connection;
  private play!: Play;
  private connecting: { resolve(): void; reject(error: Error): void; cancelTimeout: Cancel; unreached: number } | null =
    null;
  private lastError: ShardlessError | undefined;
  private closing: Promise<void> | undefined;
  /** The game has called `close`. */
  private muted = false;

  constructor(
    private readonly urls: readonly string[],
    private readonly options: ConnectOptions,
    private readonly platform: Platform,
  ) {
    const { clock, random } = platform;
    const { token, params, guest } = options;
    const credentials = new Credentials(token, guest);
    const { latencyMs = 0, loss = 0, jitterMs = 0, duplicates = 0, bytesPerSecond = 0 } = options.network ?? {};
    this.network = { latencyMs, loss, jitterMs, duplicates, bytesPerSecond };
    const { open, openChannel } = withConditions(platform, this.network);
    this.connection = new Connection(
      {
        urls,
        open,
        openChannel: options.udp === false ? undefined : openChannel,
        clock,
        random,
        credentials,
        params,
        version: options.schema?.spec.version,
        conditions: this.network,
      },
      {
        welcomed: (welcome) => this.welcomed(welcome),
        message: (bytes) => this.play.receive(bytes),
        lost: (error, final, opened) => this.lost(error, final, opened),
      },
    );
  }

  /** Resolves with the first snapshot that holds all of the avatar. */
  start(): Promise<void> {
    const { connection } = this;
    const { timeoutMs = DEFAULT_TIMEOUT_MS } = this.options;
    return new Promise((resolve, reject) => {
      const cancelTimeout = this.platform.clock.after(timeoutMs, () => {
        // A large map is arriving.
        if (connection.ready && this.play.replica.tick >= 0) return;
        let cause = this.lastError?.reason ?? 'no answer';
        if (connection.awaitsToken) cause = 'the token function does not answer';
        if (connection.ready) cause = 'no zone has taken the avatar';
        void this.end(new ShardlessError('busy', `not connected after ${timeoutMs} ms: ${cause}`));
      });
      this.connecting = { resolve, reject, cancelTimeout, unreached: 0 };
      void connection.start();
    });
  }

  get self(): AnyEntity {
    return this.play.replica.self;
  }

  get entities(): ReadonlyMap<number, AnyEntity> {
    return this.play.replica.entities;
  }

  get space(): SpaceName {
    return this.play.replica.space;
  }

  get tick(): number {
    return this.play.replica.tick;
  }

  get schema(): Schema {
    return this.options.schema ?? schemaOf(this.play.model.spec);
  }

  get stats(): ClientStats {
    const { roundTripMs, bytesReceived, transport } = this.connection;
    return {
      roundTripMs,
      bytesReceived,
      ...this.play.counts,
      corrections: this.play.presentation.corrections,
      transport,
    };
  }

  on<Name extends keyof Events>(name: Name, listener: Events[Name]): () => void {
    checkName('client', name, EVENT_NAMES);
    if (name === 'status') {
      // An earlier listener may have closed the client, and this one must not hear of what was before that.
      return this.events.on('status', (status, error) => {
        if (status === this.status) (listener as Events['status'])(status, error);
      });
    }
    const guarded = this.untilClosed(listener);
    if (name === 'enter') for (const entity of this.play.replica.announced()) (guarded as Events['enter'])(entity);
    return this.events.on(name, guarded);
  }

  onEvent(name: string, listener: EventListener): () => void {
    return this.play.gameEvents.on(this.play.model.events.get(name).name, this.untilClosed(listener));
  }

  setInput(input: unknown): void {
    this.play.inputs.set(input);
    this.play.presentation.inputsChanged();
  }

  predict(move: Move): void {
    if (typeof move !== 'function')
      throw new TypeError('predict takes the function (self, input, dt) that the server runs.');
    this.play.presentation.predict(move);
  }

  sample(): ReadonlyMap<number, AnyEntity> {
    return this.play.presentation.sample();
  }

  async command(name: string, payload?: unknown): Promise<unknown> {
    if (this.status === 'closed') throw this.lastError ?? new ShardlessError('failed', 'the client is closed');
    return this.play.command(name, payload);
  }

  close(): Promise<void> {
    this.muted = true;
    return this.end(undefined);
  }

  private untilClosed<Listener extends (...parameters: never[]) => void>(listener: Listener): Listener {
    return ((...parameters) => void (this.muted || listener(...parameters))) as Listener;
  }

  private welcomed(welcome: Welcome): void {
    const { self, player, schema } = welcome;
    if (!isId(self) || !isRecord(schema)) throw new WireError('its welcome has no avatar or no schema');
    const { connection, events, platform, options } = this;
    this.play ??= new Play(
      welcome,
      options.schema?.spec,
      connection,
      platform.clock,
      events as Emitter<PlayEvents>,
      () => this.resumed(),
    );
    this.play.resume(welcome);
    this.player = player;
  }

  private resumed(): void {
    this.connection.noteProgress();
    this.connecting?.cancelTimeout();
    this.connecting?.resolve();
    this.connecting = null;
    this.setStatus('connected', undefined);
  }

  private lost(error: ShardlessError, final: boolean, opened: boolean): void {
    this.play?.pause();
    // When nothing listens at any address, waiting would only hide the mistake.
    const hopeless = this.connecting !== null && !opened && ++this.connecting.unreached >= this.urls.length;
    if (final || hopeless) void this.end(error);
    else this.setStatus('reconnecting', error);
  }

  private end(error: ShardlessError | undefined): Promise<void> {
    if (this.closing) return this.closing;
    this.closing = this.connection.close();
    const cause = error ?? new ShardlessError('failed', 'the client is closed');
    this.play?.pause();
    this.play?.gameEvents.close();
    this.play?.commands.abandon(cause);
    this.connecting?.cancelTimeout();
    this.connecting?.reject(cause);
    this.setStatus('closed', error);
    return this.closing;
  }

  private setStatus(status: Status, error: ShardlessError | undefined): void {
    if (this.status === 'closed') return;
    this.lastError = error;
    if (status === this.status) return;
    this.status = status;
    this.events.emit('status', status, error);
  }
}

function checkName(owner: string, name: string, names: string[]): void {
  if (names.includes(name)) return;
  throw new TypeError(`There is no ${owner} event "${name}". Use ${names.join(', ')}, or onEvent for the game's.`);
}
