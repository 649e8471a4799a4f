import type { CloseCause } from '../../../lib/protocol/close-causes.ts';
import type { Reply } from '../../../proto/generated/link.ts';
import type { Commit } from '../../../lib/store/store.ts';
import type { Avatar } from './avatar.ts';

/** When an outbox holds this much, rules that would add to it throw. */
export const MAX_OUTBOX = 100_000;

export type Sendings = Pick<
  Required<Commit>,
  | 'spawned'
  | 'despawned'
  | 'departures'
  | 'logouts'
  | 'refused'
  | 'sleeps'
  | 'alarms'
  | 'wakes'
  | 'posts'
  | 'appends'
  | 'answers'
>;

export interface AddressedReply {
  gateway: string;
  reply: Reply;
}

/** What a region has for the rest of the world. It all goes out with the next commit, or not at all. */
export class Outbox {
  size = 0;
  private sendings = nothing();
  /** For gateways, once the commit is stored. */
  private replies: AddressedReply[] = [];
  /** Those whose answers and events are read when the commit is made. */
  private readonly replying = new Set<Avatar>();

  get isUrgent(): boolean {
    return this.size > 0 || this.replying.size > 0;
  }

  add<List extends keyof Sendings>(list: List, item: Sendings[List][number]): void {
    (this.sendings[list] as unknown[]).push(item);
    this.size++;
  }

  bury(letter: object): void {
    this.add('appends', { log: 'dead', entry: JSON.stringify(letter) });
  }

  replyLater(avatar: Avatar): void {
    this.replying.add(avatar);
  }

  /** Takes an avatar's answers and events, if it has any. They are shown by the snapshot of `tick`. */
  replyNow(avatar: Avatar, tick: number): void {
    if (!this.replying.delete(avatar) || avatar.record.seat === 0) return;
    this.replies.push({ gateway: avatar.record.gateway, reply: avatar.takeReply(tick) });
    this.size++;
  }

  close({ gateway, seat }: { gateway: string; seat: number }, closeCause: CloseCause, closeReason = ''): void {
    if (seat === 0) return;
    this.replies.push({
      gateway,
      reply: { seat, answers: [], lateAnswers: [], events: [], watches: undefined, tick: 0, closeCause, closeReason },
    });
    this.size++;
  }

  take(tick: number): Sendings & { replies: AddressedReply[] } {
    for (const avatar of this.replying) this.replyNow(avatar, tick);
    const taken = { ...this.sendings, replies: this.replies };
    this.sendings = nothing();
    this.replies = [];
    this.size = 0;
    return taken;
  }
}

export function nothing(): Sendings {
  return {
    spawned: [],
    despawned: [],
    departures: [],
    logouts: [],
    refused: [],
    sleeps: [],
    alarms: [],
    wakes: [],
    posts: [],
    appends: [],
    answers: [],
  };
}
