import type { WatchLeaveReason } from '../protocol/watch.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Random } from '../runtime/random.ts';
import type { Id } from '../schema/fields.ts';
import type { Schema } from '../schema/schema.ts';
import type * as T from '../schema/types.ts';
import type { OpenChannel } from './data-channel.ts';
import type { ShardlessError } from './errors.ts';
import type { LeaveReason } from './replica.ts';
import type { OpenSocket } from './socket.ts';

/* eslint-disable-next-line @typescript-eslint/no-explicit-any -- Without a schema, nothing is known of the fields. */
type Untyped = Record<string, any>;
type UntypedEntity = {
  readonly id: Id;
  readonly kind: string;
  readonly x: number;
  readonly y: number;
} & Readonly<Untyped>;

/** `Typed` for a client that was given a schema, and `Otherwise` for one that takes the server's. */
type If<S, Typed, Otherwise> = Schema extends S ? Otherwise : Typed;

export type ClientEntity<S extends Schema> = If<S, T.View<S>, UntypedEntity>;
export type ClientSelf<S extends Schema> = If<
  S,
  Readonly<T.Entity<S, T.AvatarKind<S>, 'everyone' | 'owner' | 'shared'>>,
  UntypedEntity
>;

type FieldName<S extends Schema, E = ClientEntity<S> | ClientSelf<S>> = E extends unknown
  ? Exclude<keyof E, 'id' | 'kind' | 'x' | 'y' | 'z'> & string
  : never;

/** By map field: the keys that were set or deleted. */
type ChangedKeys<E> = {
  readonly [Name in E extends unknown ? MapName<E> : never]?: (E extends Record<Name, { keys(): Iterable<infer K> }>
    ? K
    : never)[];
};
type MapName<E> = { [Name in keyof E]: E[Name] extends ReadonlyMap<unknown, unknown> ? Name : never }[keyof E];
type KeysOf<S, E> = If<S, ChangedKeys<E>, Readonly<Record<string, (number | string)[] | undefined>>>;

type WatchedEntity<S extends Schema> = If<S, T.Watched<S>, Readonly<Untyped>>;

export interface WatchedEvents<S extends Schema> {
  /** Also called at once for those that are shown already. */
  enter(entity: WatchedEntity<S>): void;
  change(entity: WatchedEntity<S>, fields: FieldName<S, WatchedEntity<S>>[], keys: KeysOf<S, WatchedEntity<S>>): void;
  leave(entity: WatchedEntity<S>, reason: WatchLeaveReason): void;
}

/** What the avatar's rules watch, and the targets allow. Its entities are updated in place. */
export interface ClientWatched<S extends Schema> extends Iterable<WatchedEntity<S>> {
  get<To extends If<S, T.Target<S>, T.Target | { kind: string; key: string }>>(
    target: To,
  ): If<S, T.Watched<S, KindAt<S, To>>, Readonly<Untyped>> | undefined;
  /** Returns the function that unsubscribes. */
  on<Name extends keyof WatchedEvents<S>>(name: Name, listener: WatchedEvents<S>[Name]): () => void;
}

type KindAt<S, To> = To extends { kind: infer K extends T.KeyedKind<S> }
  ? K
  : To extends { player: string }
    ? T.AvatarKind<S>
    : T.Kind<S>;

type ClientSpace<S extends Schema> = If<S, T.Space<S>, { readonly name: string; readonly key: string | null }>;

export type Status = 'connected' | 'reconnecting' | 'closed';

export interface ClientEvents<S extends Schema> {
  /** A snapshot has been applied, and its leaves, enters and changes have been reported. */
  snapshot(tick: number): void;
  /** Also called at once for the entities already in view. */
  enter(entity: ClientEntity<S>): void;
  /** Declared fields only. Read `x` and `y` when you draw. */
  change(entity: ClientEntity<S>, fields: FieldName<S>[], keys: KeysOf<S, ClientEntity<S> | ClientSelf<S>>): void;
  leave(entity: ClientEntity<S>, reason: LeaveReason): void;
  /** The avatar is in another space. It comes after the old view's leaves, and before the new one's enters. */
  space(space: ClientSpace<S>): void;
  /** The world has been patched under this client. It is `outdated` if the world now has what its own schema lacks. */
  schema(change: { readonly outdated: boolean }): void;
  /** There is no error for 'connected', or after `close()`. */
  status(status: Status, error?: ShardlessError): void;
}

export interface DrawnEvents<S extends Schema> {
  /** `sample()` holds it for the first time, as this very object. Also called at once for those that it holds already. */
  enter(entity: ClientEntity<S>): void;
  /** `sample()` no longer holds it. */
  leave(entity: ClientEntity<S>, reason: LeaveReason): void;
}

/** Listeners that are timed to the drawing. They are called from inside `sample()`. */
export interface ClientDrawn<S extends Schema> {
  /** Returns the function that unsubscribes. */
  on<Name extends keyof DrawnEvents<S>>(name: Name, listener: DrawnEvents<S>[Name]): () => void;
  /** When the drawing reaches the event's tick. One that it has not reached within 5 s is dropped. */
  onEvent: Client<S>['onEvent'];
}

export interface ClientStats {
  readonly roundTripMs: number;
  /** Payload bytes, without the transport's headers. */
  readonly bytesReceived: number;
  readonly snapshots: number;
  readonly fullSnapshots: number;
  /** Ticks for which no snapshot was applied. */
  readonly lostSnapshots: number;
  /** The age of the baseline of the latest delta. */
  readonly baselineAgeTicks: number;
  /** How often the server put the predicted avatar right by more than the precision. */
  readonly corrections: number;
  /** What carries snapshots, ACKs and inputs just now. */
  readonly transport: 'websocket' | 'udp';
}

export interface ConnectOptions<S extends Schema = Schema> {
  /** Gives the client its types. If it differs from the server's, `connect` rejects, unless that has an `oldestClient`. */
  schema?: S;
  /** A JWT whose `sub` is the player, or a function that returns a fresh one for each connection. */
  token?: string | (() => string | Promise<string>);
  /** Without a token: a secret of 16 characters or more that stands for this guest. Default: a new one. */
  guest?: string;
  /** For `join`, at the player's first login. */
  params?: If<S, Partial<T.Params<S>>, Untyped>;
  /** How long `connect` tries. Default 10,000. */
  timeoutMs?: number;
  /** Cancels the attempt: `connect` rejects with its reason. It does nothing once `connect` has resolved. */
  signal?: AbortSignal;
  /** False keeps the client on the WebSocket, even if the gateway offers UDP. */
  udp?: boolean;
  network?: Partial<NetworkConditions>;
  /** @internal */
  platform?: Platform;
}

/** A worse network than the real one, for trying a game out. Changes take effect at once. */
export interface NetworkConditions {
  /** Added to the round trip, half each way. */
  latencyMs: number;
  /** The share of snapshots, ACKs and inputs that is dropped, each way. */
  loss: number;
  /** Each of those is delayed by up to this much more, which reorders them. */
  jitterMs: number;
  /** The share of them that arrives twice. */
  duplicates: number;
  /** What the link to the client can carry. The rest waits in a queue without an end. 0 is no limit. */
  bytesPerSecond: number;
}

/** @internal */
export interface Platform {
  open: OpenSocket;
  openChannel?: OpenChannel;
  clock: Clock;
  random: Random;
}

export interface Client<S extends Schema = Schema> {
  /** The player's avatar, with its owner-only and shared fields. */
  readonly self: ClientSelf<S>;
  /** Everything in view at `tick`, `self` included. The map and its entities are updated in place. */
  readonly entities: ReadonlyMap<Id, ClientEntity<S>>;
  readonly tick: number;
  /** Where `self` and `entities` are. */
  readonly space: ClientSpace<S>;
  /** The player's id. */
  readonly player: string;
  readonly status: Status;
  readonly stats: ClientStats;
  readonly network: NetworkConditions;
  /** What the server said of its schema. */
  readonly schema: S;
  readonly drawn: ClientDrawn<S>;
  readonly watched: ClientWatched<S>;

  /** Returns the function that unsubscribes. */
  on<Name extends keyof ClientEvents<S>>(name: Name, listener: ClientEvents<S>[Name]): () => void;
  onEvent<Name extends If<S, T.NameIn<S, 'events'>, string>>(
    name: Name,
    listener: (
      payload: Name extends T.NameIn<S, 'events'> ? T.Received<S, 'events', Name> : Untyped,
      from: T.Sender<S>,
    ) => void,
  ): () => void;
  /** Each field is held until it is set again. */
  setInput(input: If<S, Partial<T.Input<S>>, Untyped>): void;
  /** Runs the server's own movement function on the avatar, ahead of the server. It can't use `.server()` fields. */
  predict(
    move: (self: If<S, T.Self<S, T.AvatarKind<S>>, Untyped>, input: If<S, T.Input<S>, Untyped>, dt: number) => unknown,
  ): void;
  /** The entities to draw now: the others interpolated, and the avatar predicted. Each call updates the same map. */
  sample(): ReadonlyMap<Id, ClientEntity<S>>;
  /** Resolves when the command's effect is committed and `self` shows it. Rejects with a `ShardlessError`. */
  command<Name extends If<S, T.NameIn<S, 'commands'>, string>>(
    name: Name,
    ...payload: T.PayloadArgument<Name extends T.NameIn<S, 'commands'> ? T.Sent<S, 'commands', Name> : Untyped>
  ): Promise<If<S, T.Result<S, Name>, Untyped | undefined>>;
  /** Once it has returned, no listener is called again, except for 'status'. */
  close(): Promise<void>;
}
