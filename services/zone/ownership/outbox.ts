import type { Commit, LogName, Post } from '../../../lib/store/store.ts';
import type { CloseCause } from '../../../lib/protocol/close-causes.ts';
import type { AddressedReply } from '../interest/gateway-links.ts';

export type Contents = Pick<
  Commit,
  'spawned' | 'despawned' | 'departures' | 'logouts' | 'refused' | 'posts' | 'appends'
>;

/** What a region has for the rest of the world. It all goes out with the next commit, or not at all. */
export class Outbox {
  /** When it holds this much, rules that would add to it throw. */
  readonly limit = 100_000;
  contents = empty();
  /** For gateways, once the commit is stored. */
  replies: AddressedReply[] = [];

  get size(): number {
    const { spawned, despawned, departures, logouts, refused, posts, appends } = this.contents;
    const entities = spawned.length + despawned.length + departures.length + logouts.length + refused.length;
    return entities + posts.length + appends.length + this.replies.length;
  }

  post(post: Post): void {
    this.contents.posts.push(post);
  }

  append(log: LogName, entry: string): void {
    this.contents.appends.push({ log, entry });
  }

  refuse({ id, player }: { id: number; player: string }): void {
    this.contents.refused.push({ id, player });
  }

  close({ gateway, seat }: { gateway: string; seat: number }, closeCause: CloseCause, closeReason = ''): void {
    if (seat !== 0)
      this.replies.push({ gateway, reply: { seat, answers: [], events: [], tick: 0, closeCause, closeReason } });
  }

  take(): { contents: Contents; replies: AddressedReply[] } {
    const { contents, replies } = this;
    this.contents = empty();
    this.replies = [];
    return { contents, replies };
  }
}

function empty(): Contents {
  return { spawned: [], despawned: [], departures: [], logouts: [], refused: [], posts: [], appends: [] };
}
