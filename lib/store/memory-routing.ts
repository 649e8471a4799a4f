import { dropBefore, endOf, queueIn, type MemoryData } from './memory-data.ts';
import { ENTRY, LIMITS, type Bell, type LogName, type Post } from './store.ts';

/** Files entries in the in-memory store's inboxes, mailboxes and logs. */
export class MemoryRouting {
  constructor(
    private readonly data: MemoryData,
    private readonly ring: (bell: Bell) => void,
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

  route(post: Post): void {
    if (post.kind === 'session') return this.routeSession(post);
    const failure = this.routeLetter(post);
    if (!failure) return;
    if (post.kind === 'return') return this.append('dead', post.body);
    const rest = post.body === '{}' ? '}' : `,${post.body.slice(1)}`;
    this.route({ kind: 'return', to: post.sender ?? null, body: `{"returned":"${failure}"${rest}` });
  }

  append(name: LogName, entry: string): void {
    const log = queueIn(this.data.logs, name);
    log.entries.push(entry);
    const limit = name === 'dead' ? LIMITS.deadLetters : name === 'broadcasts' ? LIMITS.broadcasts : LIMITS.outputs;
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

  private routeLetter(post: Post): 'missing' | 'full' | undefined {
    const place = this.locate(post);
    if (place === undefined) return 'missing';
    const mayRefuse = post.kind === 'message';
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
