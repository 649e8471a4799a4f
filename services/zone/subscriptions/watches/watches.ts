import type { Downlink, LinkEnd, WatchNews, WatchRequest } from '../../../../lib/cluster/link/link.ts';
import { type Identity, nameOf, targetNamed } from '../../../../lib/model/identity.ts';
import { NO_INDEX } from '../../../../lib/runtime/id-index.ts';
import { Downlink as DownlinkCodec } from '../../../../proto/generated/link.ts';
import type { Exit, Moment } from '../../region/moments.ts';
import type { Region } from '../../region/region.ts';
import type { Steps, Work } from '../../rules/game-call.ts';
import type { Rulebook } from '../../rules/rulebook.ts';
import type { Watchdog } from '../../rules/watchdog.ts';
import type { Troubles } from '../../telemetry/troubles.ts';
import { Journal } from './journal.ts';
import { Permission, type Watcher } from './permission.ts';
import { newsFor, type Subscription, WatchedTarget } from './watched-target.ts';

/** How long a region is given to get an entity that is said to be on its way to it. */
const ARRIVAL_MS = 1000;
const LOST: Exit = { reason: 'lost' };

/** A region, as those who watch its entities see it. */
export interface WatchHost {
  readonly region: Region;
  /** Its commits no longer count, or it has sent its last. */
  readonly hasEnded: boolean;
  readonly courier: { readonly stale: boolean };
}

export interface WatchHosts {
  readonly running: ReadonlyMap<number, WatchHost>;
  wake(region: number): void;
}

type Gateway = LinkEnd<Downlink>;

interface Peer {
  readonly requests: WatchRequest[];
  readonly news: WatchNews[];
  readonly subscriptions: Map<number, { subscription: Subscription; target: WatchedTarget; host: WatchHost }>;
}

/** The targets that gateways watch in this zone. It is soft state: a gateway asks again whenever it has to. */
export class Watches {
  private readonly peers = new Map<Gateway, Peer>();
  /** By host, and then by name. */
  private readonly targets = new Map<WatchHost, Map<string, WatchedTarget>>();
  /** Those that are not in their region yet, and the tick at which to give them up. */
  private readonly sought = new Map<WatchedTarget, { host: WatchHost; until: number }>();
  private readonly joined = new Map<WatchedTarget, WatchHost>();
  private readonly released: { host: WatchHost; moments: readonly Moment[]; isLast: boolean }[] = [];
  private readonly journal: Journal;

  constructor(
    private readonly rulebook: Rulebook,
    private readonly watchdog: Watchdog,
    private readonly troubles: Troubles,
  ) {
    this.journal = new Journal(rulebook.model);
  }

  request(gateway: Gateway, requests: readonly WatchRequest[]): void {
    if (!this.peers.has(gateway)) this.peers.set(gateway, { requests: [], news: [], subscriptions: new Map() });
    for (const request of requests) this.peers.get(gateway)!.requests.push(request);
  }

  /** Its link has closed. */
  forget(gateway: Gateway): void {
    const peer = this.peers.get(gateway);
    for (const subscription of peer?.subscriptions.keys() ?? []) this.close(peer!, subscription);
    this.peers.delete(gateway);
  }

  /** The players who are shown an entity of this region. */
  watchersOf(host: WatchHost, name: string): string[] {
    const subscriptions = [...(this.targets.get(host)?.get(name)?.subscriptions ?? [])];
    return subscriptions.flatMap(({ watchers }) =>
      [...watchers.values()].flatMap(({ allowed, player }) => (allowed ? (player as { id: string }).id : [])),
    );
  }

  /** A commit is stored. */
  release(host: WatchHost, moments: readonly Moment[], isLast: boolean): void {
    if (moments.length > 0 || isLast) this.released.push({ host, moments, isLast });
  }

  /** Before a tick's regions are chosen. */
  receive(hosts: WatchHosts, tick: number): void {
    for (const peer of this.peers.values())
      for (const request of peer.requests.splice(0)) this.take(peer, request, hosts, tick);
    for (const [target, { host }] of this.sought) {
      if (host.hasEnded || host.region.watch(target.identity) === NO_INDEX) continue;
      this.sought.delete(target);
      hosts.wake(host.region.index);
    }
  }

  /** Tells each gateway what has been committed since the last tick. */
  *sendNews(tick: number): Steps {
    this.journal.expire(tick);
    if (this.targets.size + this.released.length > 0 && !(yield* this.watchdog.run(this.work(tick), 'many'))) {
      for (const host of this.targets.keys()) this.endAll(host, LOST);
    }
    let count = 0;
    for (const targets of this.targets.values()) count += targets.size;
    this.troubles.metrics.watchedTargets.set(count);
    for (const [gateway, { news }] of this.peers) {
      if (news.length === 0) continue;
      const downlink = { frame: undefined, replies: [], watches: news.splice(0) };
      this.troubles.metrics.watchBytes.inc(DownlinkCodec.encode(downlink).finish().length);
      gateway.send(downlink);
    }
  }

  private *work(tick: number): Work {
    const { journal } = this;
    for (const { host, moments, isLast } of this.released.splice(0)) {
      for (const moment of moments) {
        const key = journalKey(host, moment.identity);
        const target = this.targets.get(host)?.get(nameOf(moment.identity));
        if (target) yield* this.advance(host, target, moment);
        if (moment.event || moment.exit) journal.add(key, moment, tick);
      }
      if (isLast) this.endAll(host, { reason: 'moved', region: host.region.index });
    }
    for (const [target, host] of this.joined) yield* target.welcome(journal.of(journalKey(host, target.identity)));
    this.joined.clear();
    for (const [target, { host, until }] of this.sought) {
      // It has been here and gone, since its watchers last heard of it.
      const last = journal.of(journalKey(host, target.identity)).at(-1);
      const isNews = ({ since }: Subscription): boolean => since > 0 && since < last!.stamp;
      if (last?.exit && [...target.subscriptions].every(isNews)) yield* this.advance(host, target, last);
      else if (tick >= until) this.end(host, target, LOST);
    }
    for (const host of this.targets.keys()) if (host.courier.stale) this.endAll(host, LOST);
  }

  private *advance(host: WatchHost, target: WatchedTarget, moment: Moment): Work {
    if (moment.exit?.reason === 'lost') return this.end(host, target, LOST);
    yield* target.advance(moment, this.journal.of(journalKey(host, target.identity)));
    if (moment.exit) this.end(host, target);
  }

  private take(peer: Peer, request: WatchRequest, hosts: WatchHosts, tick: number): void {
    if (request.close) return this.close(peer, request.subscription);
    if (request.target !== '') this.open(peer, request, hosts, tick);
    const known = peer.subscriptions.get(request.subscription);
    if (!known) return;
    const { subscription, target, host } = known;
    for (const { number, player, resumes } of request.joins) {
      const since = resumes ? 0 : (request.target !== '' && request.since) || Infinity;
      const watcher = { number, player: Object.freeze(JSON.parse(player) as object), allowed: null, reads: [], since };
      subscription.watchers.set(number, watcher);
      subscription.joiners.add(watcher);
      this.joined.set(target, host);
    }
    for (const number of request.leaves) {
      const watcher = subscription.watchers.get(number);
      if (watcher?.allowed) subscription.allowedCount--;
      subscription.watchers.delete(number);
      subscription.joiners.delete(watcher!);
    }
  }

  private open(
    peer: Peer,
    { subscription: number, target: name, region, since }: WatchRequest,
    hosts: WatchHosts,
    tick: number,
  ): void {
    const host = hosts.running.get(region);
    if (!host || host.hasEnded) return void peer.news.push(newsFor(number, 0, LOST));
    const targets = this.targets.get(host) ?? new Map<string, WatchedTarget>();
    let target = targets.get(name);
    if (!target) {
      target = new WatchedTarget(targetNamed(name) as Identity, new Permission(this.rulebook, this.troubles));
      this.targets.set(host, targets.set(name, target));
      this.sought.set(target, { host, until: tick + this.rulebook.model.ticksIn(ARRIVAL_MS) });
    }
    const send = (news: WatchNews): void => {
      peer.news.push(news);
      if (news.exit !== '') peer.subscriptions.delete(number);
    };
    const subscription = {
      number,
      since,
      watchers: new Map(),
      joiners: new Set<Watcher>(),
      allowedCount: 0,
      sent: null,
      send,
    };
    target.subscriptions.add(subscription);
    peer.subscriptions.set(number, { subscription, target, host });
  }

  private close(peer: Peer, number: number): void {
    const known = peer.subscriptions.get(number);
    peer.subscriptions.delete(number);
    known?.target.subscriptions.delete(known.subscription);
    if (known?.target.subscriptions.size === 0) this.end(known.host, known.target);
  }

  private endAll(host: WatchHost, exit: Exit): void {
    for (const target of this.targets.get(host)?.values() ?? []) this.end(host, target, exit);
  }

  /** With no `exit`, its gateways have been told. */
  private end(host: WatchHost, target: WatchedTarget, exit?: Exit): void {
    const targets = this.targets.get(host);
    if (exit)
      for (const { number, send } of target.subscriptions) send(newsFor(number, target.latest?.stamp ?? 0, exit));
    target.subscriptions.clear();
    targets?.delete(nameOf(target.identity));
    if (targets?.size === 0) this.targets.delete(host);
    this.sought.delete(target);
    host.region.unwatch(target.identity);
  }
}

function journalKey({ region }: WatchHost, identity: Identity): string {
  return `${region.index} ${nameOf(identity)}`;
}
