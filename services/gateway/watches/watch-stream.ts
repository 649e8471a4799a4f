import { nameOf } from '../../../lib/model/identity.ts';
import {
  encodeWatchNames,
  encodeWatchWrapper,
  openWatchMessage,
  startWatchMessage,
  WATCH,
  WATCH_LEAVE_REASONS,
  type WatchLeaveReason,
} from '../../../lib/protocol/watch.ts';
import { isBulk } from '../snapshots/bulk.ts';
import type { Listener, Subscription } from './subscription.ts';
import type { Subscriptions } from './subscriptions.ts';

/** Messages that wait behind a large one. Beyond it the socket closes, and the client starts afresh. */
const MAX_QUEUED = 10_000;

/** How a watch stream reaches its client and its avatar. */
export interface WatchOutlet {
  send(bytes: Uint8Array): void;
  overflow(): void;
  /** The target has despawned, so the avatar should stop watching it. */
  end(target: string): void;
}

interface Queue {
  /** The first has been sent up to `offset`. */
  readonly messages: { handle: number; bytes: Uint8Array }[];
  offset: number;
}

/** What one client watches, and which of that it is being shown. */
export class WatchStream implements Listener {
  /** By name. */
  private readonly watches = new Map<string, [Subscription, number]>();
  private listTick = -1;
  private readonly allowed = new Set<Subscription>();
  /** An avatar may be watched both by its id and as a player, and is then shown through only one of the two. */
  private readonly shown = new Set<Subscription>();
  /** The watches that the client may still show from another connection, until each is first denied. */
  private readonly inherited = new Set<Subscription>();
  /** By the name of its identity: a target whose messages wait behind a large one. The others' go past it. */
  private readonly queues = new Map<string, Queue>();
  private queued = 0;

  constructor(
    private readonly subscriptions: Subscriptions,
    private readonly outlet: WatchOutlet,
    readonly player: string,
    /** The client may still show what it watched through another connection. */
    private readonly resumes: boolean,
  ) {}

  get size(): number {
    return this.watches.size;
  }

  get hasBulk(): boolean {
    return this.queued > 0;
  }

  /** Takes all that the avatar watches at a tick. Those from two zones can come in the wrong order. */
  setWatches(names: readonly string[], tick: number): void {
    if (tick < this.listTick) return;
    const resumes = this.listTick < 0 && this.resumes;
    const wanted = new Set(names);
    this.listTick = tick;
    for (const name of names) {
      if (this.watches.has(name)) continue;
      const watch = this.subscriptions.join(name, this, resumes);
      this.watches.set(name, watch);
      if (resumes) this.inherited.add(watch[0]);
    }
    for (const [name, [subscription]] of this.watches) if (!wanted.has(name)) this.deny(subscription, 'unwatched');
    if (resumes) this.outlet.send(encodeWatchNames(WATCH.rollCall, names));
  }

  allow(subscription: Subscription): void {
    if (this.allowed.has(subscription)) return;
    const twin = this.twinOf(subscription, this.shown);
    this.allowed.add(subscription);
    if (!twin || subscription.player !== undefined) this.show(subscription, twin);
  }

  deny(subscription: Subscription, reason: WatchLeaveReason): void {
    this.allowed.delete(subscription);
    const twin = reason === 'unwatched' && this.twinOf(subscription, this.allowed);
    if (twin && this.shown.has(subscription)) this.show(twin, subscription);
    else if (this.shown.has(subscription)) {
      const out = startWatchMessage(subscription.handle, WATCH.leave);
      out.bits(WATCH_LEAVE_REASONS.indexOf(reason), 2);
      this.dropQueue(subscription);
      this.pass(subscription, out.finish());
      this.shown.delete(subscription);
    }
    const watch = this.watches.get(subscription.name);
    if (watch && (reason === 'unwatched' || reason === 'despawned')) {
      this.watches.delete(subscription.name);
      this.subscriptions.leave(...watch);
      if (reason === 'despawned') this.outlet.end(subscription.name);
    }
    if (this.inherited.delete(subscription)) this.outlet.send(encodeWatchNames(WATCH.absent, [subscription.name]));
  }

  pass(subscription: Subscription, bytes: Uint8Array): void {
    if (!this.shown.has(subscription)) return;
    const name = this.queued > 0 || isBulk(bytes) ? nameOf(subscription.identity!) : '';
    if (isBulk(bytes) && !this.queues.has(name)) this.queues.set(name, { messages: [], offset: 0 });
    const queue = this.queues.get(name);
    if (!queue) return this.outlet.send(bytes);
    queue.messages.push({ handle: subscription.handle, bytes });
    if (++this.queued > MAX_QUEUED) this.outlet.overflow();
  }

  /** Sends about this much of what waits. */
  sendBulk(allowanceBytes: number): void {
    let room = allowanceBytes;
    for (const [name, queue] of this.queues) {
      while (room > 0 && queue.messages.length > 0) {
        const [{ handle, bytes }] = queue.messages;
        const part = isBulk(bytes) ? bytes.subarray(queue.offset, queue.offset + room) : bytes;
        const left = bytes.length - (queue.offset += part.length);
        room -= part.length;
        this.outlet.send(isBulk(bytes) ? encodeWatchWrapper(handle, WATCH.part, left, part) : bytes);
        if (left > 0) return;
        queue.messages.shift();
        queue.offset = 0;
        this.queued--;
      }
      if (queue.messages.length === 0) this.queues.delete(name);
    }
  }

  close(): void {
    for (const watch of this.watches.values()) this.subscriptions.leave(...watch);
    this.watches.clear();
    this.shown.clear();
  }

  private show(subscription: Subscription, instead: Subscription | undefined): void {
    if (instead) this.shown.delete(instead);
    this.shown.add(subscription);
    this.pass(subscription, subscription.enter());
  }

  private twinOf({ identity }: Subscription, among: ReadonlySet<Subscription>): Subscription | undefined {
    return typeof identity === 'number' ? [...among].find((other) => other.identity === identity) : undefined;
  }

  /** Of what waits for a target that is leaving, only the events are still of use. */
  private dropQueue({ identity }: Subscription): void {
    const messages = this.queues.get(nameOf(identity!))?.messages ?? [];
    this.queues.delete(nameOf(identity!));
    this.queued -= messages.length;
    for (const { bytes } of messages) if (openWatchMessage(bytes).operation === WATCH.event) this.outlet.send(bytes);
  }
}
