import { dropBefore, endOf, queueIn, type MemoryData } from './memory-data.ts';
import { ENTRY, LIMITS, type Bell, type LogName, type Post } from './store.ts';

/** Files entries in the in-memory store's inboxes, mailboxes and logs. */
export class MemoryRouting {
  constructor(
    private readonly data: MemoryData,
    private readonly ring: (bell: Bell) => void,
    private readonly wallClockMs: () => number,
  ) {}

  admit(id: number, region: number, row: string): void {
    this.data.directory.set(id, region);
    this.deliver(region, ENTRY.entity + row);
  }

  /** Notes where an avatar now lives, and passes on the mail that waited for it. */
  settle(id: number, player: string, region: number, firstEntry: string): void {
    this.data.directory.set(id, region);
    this.deliver(region, firstEntry);
    for (const entry of this.data.mailboxes.get(player) ?? []) this.deliver(region, entry);
    this.data.mailboxes.delete(player);
  }

  /** A letter with no sender was accepted from the back end, and has no way back. */
  route(post: Post): void {
    if (post.kind === 'session') return this.routeSession(post);
    const failure = this.routeLetter(post, post.kind === 'message' && post.sender !== undefined);
    if (!failure) return;
    if (post.kind === 'return') this.bury(post.body);
    else this.giveBack(post, failure);
  }

  giveBack(post: Post, returned: string): void {
    const body = withKeys({ returned }, post.body);
    if (this.routeLetter({ kind: 'return', to: post.sender ?? null, body }, false)) this.bury(body);
  }

  append(name: LogName, entry: string): void {
    if (name === 'dead') return this.bury(entry);
    const log = queueIn(this.data.logs, name);
    log.entries.push(entry);
    const limit = name === 'broadcasts' ? LIMITS.broadcasts : LIMITS.outputs;
    if (log.entries.length > limit) {
      if (name.startsWith('output:') && this.consumedByAll(name) <= log.start) this.data.droppedOutputs++;
      dropBefore(log, endOf(log) - limit);
    }
    this.ring(`log:${name}`);
  }

  /** The position that every group has reached, or 0 if there is no group. */
  consumedByAll(name: LogName): number {
    const groups = [...(this.data.groups.get(name)?.values() ?? [])];
    return groups.length === 0 ? 0 : Math.min(...groups.map((group) => group.cursor));
  }

  /** The oldest dead letter moves to the log of its name, where only its like can push it out. */
  private bury(letter: string): void {
    const log = queueIn(this.data.logs, 'dead');
    const stamped = withKeys({ number: endOf(log) + 1, time: Math.floor(this.wallClockMs()) }, letter);
    this.ring('log:dead');
    if (log.entries.push(stamped) <= LIMITS.deadLetters) return;
    const [oldest] = log.entries;
    dropBefore(log, log.start + 1);
    const older = queueIn(this.data.logs, `dead:${(JSON.parse(oldest) as { name?: string }).name ?? ''}`);
    older.entries.push(oldest);
    dropBefore(older, endOf(older) - LIMITS.deadLetters);
  }

  private routeSession({ to, body }: Post): void {
    if (typeof to !== 'number') return;
    let place = this.data.directory.get(to);
    if (typeof place === 'object') {
      const avatar = this.data.avatars.get(place.player);
      if (!avatar) return;
      const { region, row } = avatar;
      this.data.avatars.delete(place.player);
      this.settle(to, place.player, region, ENTRY.entity + row);
      place = region;
    }
    if (place !== undefined) this.deliver(place, ENTRY.session + body);
  }

  routeLetter(post: Post, mayRefuse: boolean): 'missing' | 'full' | undefined {
    const place = this.locate(post);
    if (place === undefined) return 'missing';

    if (typeof place === 'number') {
      if (mayRefuse && queueIn(this.data.inboxes, place).entries.length >= LIMITS.inboxEntries) return 'full';
      this.deliver(place, ENTRY.letter + post.body);
    } else {
      const mailbox = this.data.mailboxes.get(place.player) ?? [];
      if (mayRefuse && mailbox.length >= LIMITS.mailboxEntries) return 'full';
      mailbox.push(ENTRY.letter + post.body);
      this.data.mailboxes.set(place.player, mailbox);
    }
    return undefined;
  }

  private locate({ to, sender, seenIn }: Post): number | { player: string } | undefined {
    if (to === null) return undefined;
    if (typeof to === 'number') return this.data.directory.get(to) ?? seenIn;
    const known = this.data.players.get(to.player);
    if (known) return this.data.directory.get(known.id);
    return sender === undefined ? to : undefined;
  }

  private deliver(region: number, entry: string): void {
    queueIn(this.data.inboxes, region).entries.push(entry);
    this.ring(`inbox:${region}`);
  }
}

function withKeys(first: object, json: string): string {
  return JSON.stringify(first).slice(0, -1) + (json === '{}' ? '}' : `,${json.slice(1)}`);
}
