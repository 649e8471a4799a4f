import type { WatchNews, WatchRequest } from '../../../lib/cluster/link/link.ts';
import { homeOf } from '../../../lib/cluster/targets.ts';
import { isKeyAddress, type KeyAddress, nameOf, type Target } from '../../../lib/model/identity.ts';
import type { Model } from '../../../lib/model/model.ts';
import { Agenda } from '../../../lib/runtime/agenda.ts';
import type { Cancel, Clock } from '../../../lib/runtime/clock.ts';
import { isInstance } from '../../../lib/schema/spaces.ts';
import type { Store, Whereabouts } from '../../../lib/store/store.ts';
import type { StoreFailures } from '../metrics/store-failures.ts';
import { type Listener, Subscription, type WatchUplink } from './subscription.ts';

const FIRST_RETRY_MS = 25;
const LAST_RETRY_MS = 800;
/** A login rings a bell, so a player who is offline is looked for only in case that was lost. */
const LAST_OFFLINE_RETRY_MS = 20_000;
/** An id that has never been shown may be of a spawn that is not committed yet. These tries take about five seconds. */
const MISSING_TRIES = 11;
const LOCATES_PER_CALL = 2000;

export interface SubscriptionParts {
  model: Model;
  store: Pick<Store, 'locate' | 'listen'>;
  clock: Clock;
  failures: StoreFailures;
  /** The owner of a region, if it can be dialled. */
  uplinkTo(region: number, zoneId?: string): WatchUplink | null;
}

/** What a gateway's clients watch. It finds each target's zone, and again whenever the target or its region moves. */
export class Subscriptions {
  private readonly byName = new Map<string, Subscription>();
  private readonly byNumber = new Map<number, Subscription>();
  /** Those that no zone has been asked for, by the time of their next try. */
  private readonly waiting = new Agenda<Subscription>();
  private readonly unsent = new Set<Subscription>();
  /** For the avatars that are offline. */
  private readonly bells = new Map<Subscription, Cancel>();
  private lastNumber = 0;
  private lastHandle = 0;
  private locating = false;

  constructor(private readonly parts: SubscriptionParts) {}

  get size(): number {
    return this.byName.size;
  }

  /** Returns what `leave` takes. */
  join(name: string, listener: Listener, resumes: boolean): [Subscription, number] {
    let subscription = this.byName.get(name);
    if (!subscription) {
      this.byName.set(name, (subscription = new Subscription(++this.lastHandle, name, this.parts.model)));
      this.waiting.set(subscription, 0);
    }
    const number = ++this.lastNumber;
    subscription.listeners.set(number, listener);
    if (resumes) subscription.resuming.add(number);
    this.requestOf(subscription)?.joins.push({ number, player: listener.player, resumes });
    // Its listener must have a verdict, even if that is only that the target is away.
    if (this.bells.has(subscription)) this.waiting.set(subscription, 0);
    return [subscription, number];
  }

  leave(subscription: Subscription, number: number): void {
    const request = this.requestOf(subscription);
    subscription.listeners.delete(number);
    subscription.resuming.delete(number);
    request?.leaves.push(number);
    if (subscription.listeners.size > 0) return;
    if (request) request.close = true;
    this.byName.delete(subscription.name);
    this.byNumber.delete(subscription.asked?.number ?? 0);
    this.waiting.set(subscription, Infinity);
    this.stopListening(subscription);
  }

  hear(news: WatchNews): void {
    const subscription = this.byNumber.get(news.subscription);
    if (!subscription) return;
    if (news.exit !== 'lost') subscription.failures = 0;
    subscription.hear(news);
    if (news.exit === '') return;
    this.detach(subscription);
    if (news.exit === 'moved') {
      subscription.region = isInstance(news.nextRegion) ? null : news.nextRegion;
      return this.retry(subscription, 0);
    }
    if (news.exit === 'offline' || news.exit === 'despawned') subscription.denyAll(news.exit);
    this.retry(subscription);
  }

  isAsking(zone: WatchUplink): boolean {
    return [...this.byNumber.values()].some(({ asked }) => asked?.zone === zone);
  }

  /** The link to a zone has closed. */
  forget(zone: WatchUplink): void {
    for (const subscription of this.byNumber.values()) {
      if (subscription.asked?.zone !== zone) continue;
      this.detach(subscription);
      this.retry(subscription);
    }
  }

  /** Once a tick, before the uplinks go. */
  flush(now: number): void {
    const { model, uplinkTo } = this.parts;
    const unknown: Subscription[] = [];
    for (let subscription; unknown.length < LOCATES_PER_CALL && (subscription = this.waiting.takeDue(now));) {
      const { target } = subscription;
      const region = isKeyAddress(target) ? homeOf(target, model) : subscription.region;
      const zone = region === null ? null : uplinkTo(region, subscription.zoneId);
      if (zone) this.open(subscription, zone, region!);
      else if (region === null) unknown.push(subscription);
      else {
        subscription.region = null;
        this.retry(subscription);
      }
    }
    if (this.locating) for (const subscription of unknown) this.waiting.set(subscription, 0);
    else if (unknown.length > 0) void this.locate(unknown);
    for (const { asked } of this.unsent) {
      if (asked?.request) asked.zone.addWatchRequest(asked.request);
      if (asked) asked.request = null;
    }
    this.unsent.clear();
  }

  private open(subscription: Subscription, zone: WatchUplink, region: number): void {
    const { listeners, resuming, identity, stamp } = subscription;
    subscription.asked = { zone, number: ++this.lastNumber, request: null };
    this.byNumber.set(this.lastNumber, subscription);
    const joins = Array.from(listeners, ([number, { player }]) => ({ number, player, resumes: resuming.has(number) }));
    Object.assign(this.requestOf(subscription)!, { target: nameOf(identity!), region, since: stamp, joins });
  }

  private requestOf(subscription: Subscription): WatchRequest | undefined {
    const { asked } = subscription;
    if (!asked) return undefined;
    this.unsent.add(subscription);
    return (asked.request ??= {
      subscription: asked.number,
      target: '',
      region: 0,
      since: 0,
      joins: [],
      leaves: [],
      close: false,
    });
  }

  private detach(subscription: Subscription): void {
    this.byNumber.delete(subscription.asked?.number ?? 0);
    subscription.asked = subscription.region = null;
  }

  private retry(subscription: Subscription, mostMs = LAST_RETRY_MS): void {
    if (subscription.listeners.size === 0) return;
    this.waiting.set(
      subscription,
      this.parts.clock.now() + Math.min(mostMs, FIRST_RETRY_MS * 2 ** subscription.failures++),
    );
  }

  private async locate(subscriptions: readonly Subscription[]): Promise<void> {
    const { store, failures } = this.parts;
    this.locating = true;
    const targets = subscriptions.map(({ target }) => target as Exclude<Target, KeyAddress>);
    const found = await store.locate(targets).catch((error: unknown) => void failures.report('locate', error));
    this.locating = false;
    for (const [i, subscription] of subscriptions.entries()) {
      if (subscription.listeners.size === 0 || subscription.asked) continue;
      if (found && !found[i].isMoving) this.place(subscription, found[i]);
      else this.retry(subscription);
    }
  }

  private place(subscription: Subscription, { id, region, zoneId, player }: Whereabouts): void {
    const offline = player ?? subscription.player;
    if (region !== undefined) {
      if (subscription.identity !== id) subscription.denyAll('offline');
      subscription.identity = id!;
      subscription.region = region;
      subscription.zoneId = zoneId;
      if (this.bells.has(subscription)) subscription.failures = 0;
      this.stopListening(subscription);
      this.waiting.set(subscription, 0);
    } else if (offline !== undefined) {
      const onLogin = (): void => {
        subscription.failures = 0;
        this.waiting.set(subscription, 0);
      };
      if (!this.bells.has(subscription))
        this.bells.set(subscription, this.parts.store.listen(`login:${nameOf({ player: offline })}`, onLogin));
      subscription.denyAll('offline');
      this.retry(subscription, LAST_OFFLINE_RETRY_MS);
    } else if (subscription.stamp > 0 || subscription.failures >= MISSING_TRIES) subscription.denyAll('despawned');
    else this.retry(subscription);
  }

  private stopListening(subscription: Subscription): void {
    this.bells.get(subscription)?.();
    this.bells.delete(subscription);
  }
}
