import type { Id } from './fields.ts';
import type { Schema } from './schema.ts';
import type * as T from './types.ts';

declare const rejection: unique symbol;

/** What `ctx.reject` returns, so that any rule can `return ctx.reject(…)`. */
export interface Rejection {
  readonly [rejection]: true;
}

declare const asked: unique symbol;

/** What `ctx.ask` returns, and the rule must return in its turn. The target's reply is then the rule's own. */
export interface Asked<Reply> {
  readonly [asked]: Reply;
}

/** What becomes of a message to an avatar that is logged out: it waits, comes back, or is handled all the same. */
export type Offline = 'wait' | 'return' | 'wake';

/** Rules are synchronous, and no promise fits this type. */
type Done = void | undefined | Rejection | Id;

export interface Player {
  /** The token's `sub`, or a name that starts with `guest-`. */
  readonly id: string;
  /** The token's claims. Empty for a guest. */
  readonly claims: Readonly<Record<string, unknown>>;
}

export interface LookBack {
  /** A tick in the last half second, perhaps between two. An older one is taken as the oldest. */
  readonly atTick?: number;
}

/** What every rule can do, whether or not its entity has a place. */
export interface CommonCtx<S extends Schema> {
  readonly tick: number;
  /** The tick's length in seconds. */
  readonly dt: number;
  /** Uniform in [0, 1). Seeded in a test world. */
  random(): number;
  /** Drops everything that this call did. Return right after it. */
  reject(reason: string): Rejection;

  /** Arrives once, next tick at the earliest, or comes back to `returned`. */
  send<Name extends T.NameIn<S, 'messages'>>(
    to: T.Target<S>,
    name: Name,
    payload: T.Sent<S, 'messages', Name>,
    options?: { readonly afterTicks?: number; readonly offline?: Offline },
  ): void;
  /** Sends a message whose handler gives this rule's answer. A command or a message handler must return it. */
  ask<Name extends T.NameIn<S, 'messages'>>(
    to: T.Target<S>,
    name: Name,
    payload: T.Sent<S, 'messages', Name>,
    options?: { readonly offline?: Offline },
  ): Asked<T.Reply<S, Name>>;
  /** By default in `ctx.space`, or from a keyed entity in the main space. It never opens an instance. */
  spawn<K extends T.SpawnKind<S>>(kind: K, fields: T.SpawnFields<S, K>, space?: T.Destination<S>): Id;
  /** Tells the back end, in the same commit as this call's writes. */
  output<Name extends T.NameIn<S, 'outputs'>>(name: Name, payload: T.Sent<S, 'outputs', Name>): void;
}

interface Emits<S extends Schema, To> {
  /** Tells clients. `nearby` is at once, and the others follow the commit. `self` and `everyone` are reliable. */
  emit<Name extends T.NameIn<S, 'events'>>(
    name: Name,
    payload: T.Sent<S, 'events', Name>,
    options: { readonly to: To },
  ): void;
}

export interface BaseCtx<S extends Schema> extends CommonCtx<S>, Emits<S, 'self' | 'nearby' | 'watchers' | 'everyone'> {
  /** The space that `self` is in. Like `x` and `y`, it changes as soon as `teleport` is called. */
  readonly space: T.Space<S>;
  /** Puts `self` elsewhere, and is never drawn as a move. The first to arrive in an instance opens it. */
  teleport(x: number, y: number, space?: T.Destination<S>): void;
  /** Closes the instance in which this call began, once this tick's rules have run. */
  closeSpace(): void;
  /** Another entity within the interest radius, as of the last tick. */
  get(id: Id | null, options?: LookBack): T.View<S> | undefined;
  /** The other entities within `radius` (at most the interest radius), as of the last tick, nearest first. */
  nearby<K extends T.Kind<S> = T.Kind<S>>(radius: number, kind?: K, options?: LookBack): T.View<S, K>[];
}

export interface KeyedCtx<S extends Schema> extends CommonCtx<S>, Emits<S, 'watchers' | 'everyone'> {
  /** Resets `self` to its defaults when this call ends, and cancels its timers. */
  despawn(): void;
}

export interface AvatarCtx<S extends Schema> extends BaseCtx<S> {
  /** Shows the target to this player whenever its `canWatch` allows, until the session ends. At most 256. */
  watch(target: T.Target<S>): void;
  unwatch(target: T.Target<S>): void;
  readonly input: T.Input<S>;
  readonly player: Player;
  /** The tick, perhaps fractional, that the player was looking at. Pass it as `atTick`. */
  readonly viewTick: number;
  /** Closes the player's connection and stores the avatar. */
  kick(reason: string): void;
}

export interface CreatureCtx<S extends Schema> extends BaseCtx<S> {
  /** Removes `self` when this call ends. */
  despawn(): void;
}

type PlacedCtx<S extends Schema, K> = [K] extends [T.AvatarKind<S>]
  ? AvatarCtx<S>
  : [K] extends [T.SpawnKind<S>]
    ? CreatureCtx<S>
    : BaseCtx<S>;

/** What a rule can do besides changing `self`. With no kind, what every kind that has a place can do. */
export type Ctx<S extends Schema, K extends T.AnyKind<S> | T.Placed = T.Placed> = [K] extends [T.Placed]
  ? PlacedCtx<S, T.Kind<S>>
  : [T.KeyedKind<S>] extends [never]
    ? PlacedCtx<S, K>
    : [K] extends [T.Kind<S>]
      ? PlacedCtx<S, K>
      : [K] extends [T.KeyedKind<S>]
        ? KeyedCtx<S>
        : CommonCtx<S>;

/** What a command or a message handler returns. */
type Answer<S extends Schema, In extends 'results' | 'replies', Name> =
  Name extends T.NameIn<S, In> ? T.Sent<S, In, Name> | Asked<T.Sent<S, In, Name>> | Rejection : Done | Asked<unknown>;

type Rule<S extends Schema, K extends T.Kind<S>> = (self: T.Self<S, K>, ctx: Ctx<S, K>) => Done;

interface CommonRules<S extends Schema, K extends T.AnyKind<S>> {
  /** `ctx.from` is the sender, or null for the back end. `ctx.fromPlayer` is null unless that is an avatar. */
  readonly messages?: {
    readonly [Name in T.NameIn<S, 'messages'>]?: (
      self: T.Self<S, K>,
      payload: T.Received<S, 'messages', Name>,
      ctx: Ctx<S, K> & { readonly from: T.Sender<S> | null; readonly fromPlayer: string | null },
    ) => Answer<S, 'replies', Name>;
  };
  /**
   * Gets back what could not be delivered. `ctx.reason` is 'missing', 'offline', 'full', 'unhandled', 'failed' or a
   * rejection's.
   */
  readonly returned?: {
    readonly [Name in T.NameIn<S, 'messages'>]?: (
      self: T.Self<S, K>,
      payload: T.Received<S, 'messages', Name>,
      ctx: Ctx<S, K> & { readonly to: T.Target<S>; readonly reason: string },
    ) => Done;
  };
  /** Whether a player who watches it is shown it. It must depend on its arguments alone. Default: nobody is. */
  readonly canWatch?: (self: Readonly<T.Whole<S, K>>, player: Player & { readonly avatar: Id }) => boolean;
}

interface KindRules<S extends Schema, K extends T.Kind<S>> extends CommonRules<S, K> {
  readonly tick?: Rule<S, K>;
  /** Its last call before its instance closes. Then it despawns, or an avatar goes back, unless it has teleported out. */
  readonly closing?: Rule<S, K>;
  /** Hides the entity from a player. It must depend on its arguments alone. */
  readonly visibleTo?: (entity: T.View<S, K>, viewer: T.View<S, T.AvatarKind<S>>) => boolean;
  /** This kind's weight when a snapshot can't hold every change. Default 1. */
  readonly priority?: number;
}

interface AvatarRules<S extends Schema, K extends T.Kind<S>> extends KindRules<S, K> {
  readonly commands?: {
    readonly [Name in T.NameIn<S, 'commands'>]?: (
      self: T.Self<S, K>,
      payload: T.Received<S, 'commands', Name>,
      ctx: Ctx<S, K>,
    ) => Answer<S, 'results', Name>;
  };
  /** A session begins. */
  readonly connected?: Rule<S, K>;
  /** A session ends: its grace period ran out, or it was kicked or replaced. */
  readonly disconnected?: Rule<S, K>;
}

/** The rules of one kind of entity. */
export type Rules<S extends Schema, K extends T.AnyKind<S>> = [K] extends [T.AvatarKind<S>]
  ? AvatarRules<S, K>
  : [T.KeyedKind<S>] extends [never]
    ? KindRules<S, K & T.Kind<S>>
    : [K] extends [T.Kind<S>]
      ? KindRules<S, K>
      : CommonRules<S, K>;

export interface Region<S extends Schema> {
  readonly space: T.Space<S>;
  readonly bounds: { readonly x: number; readonly y: number; readonly width: number; readonly height: number };
  /** Uniform in [0, 1). */
  random(): number;
  spawn<K extends T.SpawnKind<S>>(kind: K, fields: T.SpawnFields<S, K>): Id;
}

/** Something stored under an earlier version of the schema. */
/* eslint-disable @typescript-eslint/no-explicit-any -- Only the game knows what its old versions stored. */
export type OldRow =
  | { type: 'entity'; readonly id: Id; kind: string; x: number; y: number; z?: number; fields: Record<string, any> }
  | { type: 'keyed'; readonly kind: string; readonly key: string; fields: Record<string, any> }
  | { type: 'message'; name: string; payload: Record<string, any> }
  | { type: 'reply'; name: string; payload: Record<string, any> };
/* eslint-enable @typescript-eslint/no-explicit-any */

type Unless<Names, Type> = [Names] extends [never] ? Type : never;

/** Only the sorts of row that a game's schema has. */
type OldRowOf<S> = Exclude<OldRow, { type: Unless<T.KeyedKind<S>, 'keyed'> | Unless<T.NameIn<S, 'replies'>, 'reply'> }>;

export interface GameRules<S extends Schema> {
  /** Runs once in each region's life, in every space. An instance is one region. */
  readonly populate?: (region: Region<S>) => Done;
  /** Runs at a player's first login. The avatar starts in the middle of the world. */
  readonly join?: (
    self: T.Self<S, T.AvatarKind<S>>,
    ctx: Omit<AvatarCtx<S>, 'kick'> & { readonly params: T.Params<S> },
  ) => Done;
  readonly entities?: { readonly [K in T.Kind<S>]?: Rules<S, K> };
  readonly keyed?: { readonly [K in T.KeyedKind<S>]?: Rules<S, K> };
  /** Brings a row of version `from` up to date: change it, return another, or return null to delete it. */
  readonly migrate?: (row: OldRowOf<S>, from: number) => OldRowOf<S> | null | undefined | void;
  /** Runs once in each region that was last run under version `from`. */
  readonly upgrade?: (region: Region<S>, from: number) => Done;
}
