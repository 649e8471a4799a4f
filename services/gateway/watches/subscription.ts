import type { WatchNews, WatchRequest } from '../../../lib/cluster/link/link.ts';
import { BitReader, WireError } from '../../../lib/model/bits.ts';
import { writeRecordChanges } from '../../../lib/model/editors.ts';
import { type Identity, type Target, targetNamed } from '../../../lib/model/identity.ts';
import type { KindModel, Model } from '../../../lib/model/model.ts';
import {
  encodeWatchEnter,
  encodeWatchWrapper,
  startWatchMessage,
  WATCH,
  type WatchLeaveReason,
} from '../../../lib/protocol/watch.ts';
import type { Values } from '../../../lib/schema/spec.ts';
import { sameValues } from '../../../lib/schema/values.ts';

/** The next uplink to one zone. */
export interface WatchUplink {
  addWatchRequest(request: WatchRequest): void;
}

/** One client's watch, as a subscription sees it. */
export interface Listener {
  /** The second argument of `canWatch`, in JSON. */
  readonly player: string;
  allow(subscription: Subscription): void;
  deny(subscription: Subscription, reason: WatchLeaveReason): void;
  /** A change or an event. It goes on only if the client is being shown the target. */
  pass(subscription: Subscription, message: Uint8Array): void;
}

/** All of one gateway's watches of one target. A change is decoded and encoded here once, however many they are. */
export class Subscription {
  readonly target: Target;
  /** By the number that the zone knows each by. */
  readonly listeners = new Map<number, Listener>();
  /** Null for a player whose avatar has not been found yet. */
  identity: Identity | null;
  /** The region to ask, if that is known. */
  region: number | null = null;
  /** Its owner when it was last looked up, if it is an instance. */
  zoneId: string | undefined;
  /** The zone that has been asked, under which number, and what is still to be sent to it. */
  asked: { zone: WatchUplink; number: number; request: WatchRequest | null } | null = null;
  /** How often in a row it has been looked for in vain. */
  failures = 0;
  /** Listeners whose clients have come from another gateway, until a zone has had its say. */
  readonly resuming = new Set<number>();
  /** That of the last moment whose event has been passed on. */
  stamp = 0;
  private state: { kind: KindModel; values: Values } | null = null;
  private enterMessage: Uint8Array | null = null;

  constructor(
    /** What clients know it by. */
    readonly handle: number,
    readonly name: string,
    private readonly model: Model,
  ) {
    this.target = targetNamed(name);
    this.identity = this.player === undefined ? (this.target as Identity) : null;
  }

  get player(): string | undefined {
    return typeof this.target === 'object' && 'player' in this.target ? this.target.player : undefined;
  }

  /** For a client that is being shown the target from now on. */
  enter(): Uint8Array {
    const { identity, player, stamp } = this;
    return (this.enterMessage ??= encodeWatchEnter(this.model, this.handle, {
      identity: identity!,
      player,
      stamp,
      ...this.state!,
    }));
  }

  denyAll(reason: WatchLeaveReason): void {
    for (const listener of [...this.listeners.values()]) listener.deny(this, reason);
  }

  /** Takes all of it but its exit. Throws a `WireError` if it can't be read. */
  hear({ stamp, refused, whole, changes, allowed, missed, event }: WatchNews): void {
    const { listeners } = this;
    for (const number of refused) listeners.get(number)?.deny(this, 'refused');
    if (whole.length + changes.length > 0) this.takeState(whole, changes);
    this.noteStamp(event.length > 0 ? stamp - 1 : stamp);
    for (const number of allowed) listeners.get(number)?.allow(this);
    for (const each of missed) {
      const message = encodeWatchWrapper(this.handle, WATCH.event, each.stamp, each.event);
      for (const number of each.watchers) listeners.get(number)?.pass(this, message);
    }
    if (event.length > 0) this.passToAll(encodeWatchWrapper(this.handle, WATCH.event, stamp, event));
    this.noteStamp(stamp);
    for (const number of [...refused, ...allowed]) this.resuming.delete(number);
  }

  private noteStamp(stamp: number): void {
    if (stamp <= this.stamp) return;
    this.stamp = stamp;
    this.enterMessage = null;
  }

  private takeState(whole: Uint8Array, changes: Uint8Array): void {
    const old = this.state;
    const source = new BitReader(whole.length > 0 ? whole : changes);
    const kind = whole.length > 0 ? this.model.kinds.list[source.wide()] : old?.kind;
    if (!kind) throw new WireError('the news of a watch has no kind');
    const values = whole.length > 0 ? kind.watched.read(source) : kind.watched.readChanges(source, old!.values);
    this.state = { kind, values };
    this.enterMessage = null;
    if (!old || sameValues(old.values, values)) return;
    const out = startWatchMessage(this.handle, WATCH.change);
    writeRecordChanges(out, kind.watched, old.values, values);
    this.passToAll(out.finish());
  }

  private passToAll(message: Uint8Array): void {
    for (const listener of this.listeners.values()) listener.pass(this, message);
  }
}
