import type { WatchNews } from '../../../../lib/cluster/link/link.ts';
import { BitWriter } from '../../../../lib/model/bits.ts';
import { writeRecordChanges } from '../../../../lib/model/editors.ts';
import type { Identity } from '../../../../lib/model/identity.ts';
import type { Values } from '../../../../lib/schema/spec.ts';
import { sameValues } from '../../../../lib/schema/values.ts';
import type { Exit, Moment } from '../../region/moments.ts';
import type { Work } from '../../rules/game-call.ts';
import type { Permission, Watcher } from './permission.ts';

const NO_BYTES = new Uint8Array(0);

/** One gateway's watchers of one target. */
export interface Subscription {
  readonly number: number;
  /** The last stamp that the gateway had heard when it opened this, or 0. */
  readonly since: number;
  readonly watchers: Map<number, Watcher>;
  /** Those that have had no verdict yet. */
  readonly joiners: Set<Watcher>;
  allowedCount: number;
  /** The watched fields as the gateway has them. */
  sent: Values | null;
  send(news: WatchNews): void;
}

export function newsFor(subscription: number, stamp: number, exit?: Exit): WatchNews {
  const verdicts = { refused: [], allowed: [], missed: [] };
  const ending = { exit: exit?.reason ?? '', nextRegion: exit?.region ?? 0 };
  return { subscription, stamp, ...verdicts, whole: NO_BYTES, changes: NO_BYTES, event: NO_BYTES, ...ending };
}

/** An entity that is watched, while it is in one region. It turns its moments into each gateway's news. */
export class WatchedTarget {
  readonly subscriptions = new Set<Subscription>();
  /** Null until the region's first commit since it was watched. */
  latest: Moment | null = null;
  private values: Values = [];
  /** The last thing that was encoded, since every gateway wants the same as a rule. */
  private encoded: { from: Values | null; to: Values; bytes: Uint8Array } | null = null;

  constructor(
    readonly identity: Identity,
    private readonly permission: Permission,
  ) {}

  /** `earlier` are the journal's moments. */
  *advance(moment: Moment, earlier: readonly Moment[]): Work {
    const { kind, values } = moment.state;
    const changed = this.latest && this.permission.changesBetween(this.latest.state, moment.state);
    const watched = kind.watched.names.map((name) => values[kind.all.names.indexOf(name)]);
    if (!this.latest || !sameValues(this.values, watched)) this.values = watched;
    this.latest = moment;
    for (const subscription of this.subscriptions) {
      const news = newsFor(subscription.number, moment.stamp, moment.exit);
      if (changed?.size) {
        for (const watcher of subscription.watchers.values()) {
          if (watcher.reads.some((read) => changed.has(read))) yield* this.judge(subscription, watcher, news);
        }
      }
      yield* this.admit(subscription, earlier, news);
      if (moment.event && subscription.allowedCount > 0) news.event = moment.event;
      if (moment.lastWords) addLastWords(subscription, moment, news);
      this.send(subscription, news);
    }
  }

  /** Gives those who have joined since the latest moment their verdicts. */
  *welcome(earlier: readonly Moment[]): Work {
    for (const subscription of this.subscriptions) {
      if (!this.latest || subscription.joiners.size === 0) continue;
      const news = newsFor(subscription.number, this.latest.stamp);
      yield* this.admit(subscription, earlier, news);
      this.send(subscription, news);
    }
  }

  private *admit(subscription: Subscription, earlier: readonly Moment[], news: WatchNews): Work {
    const { joiners } = subscription;
    if (joiners.size === 0) return;
    for (const watcher of joiners) yield* this.judge(subscription, watcher, news);
    const owed = [...joiners].filter(({ allowed, since }) => allowed && since < Infinity);
    joiners.clear();
    for (const moment of owed.length > 0 ? earlier : []) {
      const { stamp, event } = moment;
      const watchers: number[] = [];
      for (const { number, player, since } of event ? owed : []) {
        if (stamp > since && (yield* this.permission.check(moment, player)).allowed) watchers.push(number);
      }
      if (watchers.length > 0) news.missed.push({ stamp, event: event!, watchers });
    }
  }

  private *judge(subscription: Subscription, watcher: Watcher, news: WatchNews): Work {
    const { allowed, reads } = yield* this.permission.check(this.latest!, watcher.player);
    watcher.reads = reads;
    if (allowed === watcher.allowed) return;
    subscription.allowedCount += Number(allowed) - Number(watcher.allowed);
    watcher.allowed = allowed;
    (allowed ? news.allowed : news.refused).push(watcher.number);
  }

  private send(subscription: Subscription, news: WatchNews): void {
    const { sent, allowedCount } = subscription;
    subscription.sent = allowedCount > 0 ? this.values : null;
    if (allowedCount > 0 && sent !== this.values) news[sent ? 'changes' : 'whole'] = this.encodeFrom(sent);
    const parts = [news.refused, news.allowed, news.whole, news.changes, news.missed, news.event, news.exit];
    if (parts.some(({ length }) => length > 0)) subscription.send(news);
  }

  private encodeFrom(from: Values | null): Uint8Array {
    const { values, encoded } = this;
    if (encoded?.from === from && encoded.to === values) return encoded.bytes;
    const { kind } = this.latest!.state;
    const out = new BitWriter();
    if (from) writeRecordChanges(out, kind.watched, from, values);
    else {
      out.wide(kind.index);
      kind.watched.write(out, values);
    }
    return (this.encoded = { from, to: values, bytes: out.finish() }).bytes;
  }
}

function addLastWords({ watchers }: Subscription, { stamp, lastWords }: Moment, news: WatchNews): void {
  const newcomers = new Set(news.allowed);
  const heirs = [...watchers.values()].flatMap(({ number, allowed }) =>
    allowed && !newcomers.has(number) ? number : [],
  );
  if (heirs.length > 0)
    for (const [i, event] of lastWords!.entries())
      news.missed.push({ stamp: stamp - lastWords!.length + 1 + i, event, watchers: heirs });
}
