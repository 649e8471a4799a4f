import { answerArguments, type Argument, postArguments, postListArguments, quote } from './codec.ts';
import type { Partitions } from './partitions.ts';
import type { ScriptRunner } from './script-runner.ts';
import type { ScriptName } from './script.ts';
import type { EvictedPlayer, FoundEntity, NamePage, StaffStore, StoredAnswer } from './staff-store.ts';
import type { LogName, Post, Store } from './store.ts';

/** An entity is met within this many steps, unless it keeps moving or a shard is down. */
const MAX_STEPS = 1000;

/** The staff's part of the store. It follows an entity from partition to partition. */
export class StaffScripts implements StaffStore {
  constructor(readonly runner: ScriptRunner) {}

  get partitions(): Partitions {
    return this.runner.partitions;
  }

  async ask(post: Post, ticket: string, key?: string): ReturnType<StaffStore['ask']> {
    const [outcome, first] = await this.send(post, ticket, key);
    return outcome === 'posted' || outcome === 'repeat' ? { ticket: first } : outcome;
  }

  async readAnswer(ticket: string): ReturnType<StaffStore['readAnswer']> {
    const text = await this.runner.run<string | null>(
      this.partitions.ofTicket(ticket),
      'read-answer',
      [ticket],
      'durable',
    );
    return text === null ? null : text.startsWith('?') ? 'pending' : { text };
  }

  async readEntity(name: string, home?: number): Promise<FoundEntity | null> {
    type Reply = [string[], string[], string?] | null;
    const id = home === undefined ? await this.idOf(name) : null;
    let reply: Reply = null;
    if (home !== undefined)
      reply = await this.runner.run<Reply>(this.partitions.ofRegion(home), 'read-entity', [name, home]);
    else if (id !== null) [reply] = await this.follow<Reply>(id, 'read-entity', [id, '']);
    return (
      reply && { records: reply[0], arriving: reply[1], id: reply[2] === undefined ? undefined : Number(reply[2]) }
    );
  }

  async listNames(of: 'keyed' | 'players', start: string, from: string): Promise<NamePage> {
    const [cursor, names] = await this.scanAll<[string, 1 | null]>(
      this.partitions.all,
      'list-names',
      [of, start],
      from,
    );
    return { cursor, names: names.map(([name, awake]) => ({ name, isAwake: awake === 1 })) };
  }

  scan(hash: string, cursor: string): Promise<[string, string[]]> {
    const { partitions } = this;
    const own = hash.startsWith('rows:') ? [partitions.ofRegion(Number(hash.slice(5)))] : partitions.all;
    return this.scanAll(hash === 'regions' ? [0] : own, 'scan', [hash], cursor);
  }

  async readLists(lists: readonly string[]): Promise<string[][]> {
    const all = await this.everywhere<string[][]>('read-lists', [lists.length, ...lists]);
    return lists.map((_, i) => all.flatMap((each) => each[i]));
  }

  async readHistory(name: string, home?: number): Promise<{ nowMs: number; entries: string[] }> {
    const { partitions } = this;
    const id = home === undefined ? await this.idOf(name) : null;
    const partition = home === undefined ? partitions.ofId(id ?? 0) : partitions.ofRegion(home);
    const [nowMs, entries] = await this.runner.run<[number, string[]]>(partition, 'read-history', [id ?? name]);
    return { nowMs, entries };
  }

  async evict(player: string): ReturnType<StaffStore['evict']> {
    type Reply = [string | null, string[]] | 'awake' | 'shelved';
    const [name, home] = [quote(player), this.partitions.ofPlayer(player)];
    const id = await this.idOf(name);
    const [reply, partition] =
      id === null
        ? [await this.runner.run<Reply>(home, 'evict', [name, '']), home]
        : await this.follow<Reply>(id, 'evict', [name, id]);
    return typeof reply === 'string' ? reply : { id, partition, avatar: reply[0], mailbox: reply[1] };
  }

  async remove(player: string, found: EvictedPlayer, posts: Post[], answers: StoredAnswer[]): Promise<boolean> {
    const { partitions, runner } = this;
    const { id, partition, avatar, mailbox } = found;
    const list = [quote(player), partitions.ofPlayer(player), id ?? '', avatar ?? '', mailbox.length];
    const isDone = await runner.run(
      partition,
      'remove',
      [...list, ...postListArguments(posts, partitions), ...answerArguments(answers)],
      'durable',
    );
    if (partitions.count > 1) await runner.relay.flush(partition);
    return isDone === 1;
  }

  async editLog(log: LogName, position: number, old: string, entry: string, posts: Post[] = []): Promise<boolean> {
    return (
      (await this.runner.run(
        0,
        'edit-log',
        [log, position, old, entry, ...postListArguments(posts, this.partitions)],
        'durable',
      )) === 1
    );
  }

  /** Its key is kept where the way to its target starts, which is the same for every repeat. */
  protected send(post: Post, ticket: string, key?: string): Promise<[Awaited<ReturnType<Store['post']>>, string]> {
    const { partitions } = this;
    return this.runner.run(
      partitions.ofTarget(post.to),
      'post',
      [...postArguments(post, partitions), quote(key), ticket],
      'durable',
    );
  }

  protected everywhere<Reply>(name: ScriptName, list?: Argument[]): Promise<Reply[]> {
    return Promise.all(this.partitions.all.map((partition) => this.runner.run<Reply>(partition, name, list)));
  }

  /** Takes an id, or a player's name in JSON. */
  protected async idOf(name: string): Promise<number | null> {
    const id = name.startsWith('"')
      ? await this.runner.run<string | null>(this.partitions.ofName(name), 'read-player', [name])
      : name;
    return id === null ? null : Number(id);
  }

  /** Runs a script that answers with another partition's number until it has come to where the entity is. */
  private async follow<Reply>(id: number, name: ScriptName, list: Argument[]): Promise<[Reply, partition: number]> {
    const { runner } = this;
    const path = [this.partitions.ofId(id)];
    for (let steps = 0; steps < MAX_STEPS; steps++) {
      const reply = await runner.run<Reply | number>(path.at(-1)!, name, list);
      if (typeof reply !== 'number') return [reply, path.at(-1)!];
      // Going round means that it waits in some queue on the way.
      if (path.includes(reply)) await Promise.all(path.splice(0).map((partition) => runner.relay.flush(partition)));
      path.push(reply);
    }
    throw new Error(`the entity ${id} is between partitions, and their queues do not move`);
  }

  /** A cursor is a place in `partitions`, a space, and Redis's own. */
  private async scanAll<Item>(
    partitions: number[],
    name: ScriptName,
    list: Argument[],
    from: string,
  ): Promise<[string, Item[]]> {
    const [place, own = '0'] = from.split(' ');
    const [next, items] = await this.runner.run<[string, Item[]]>(partitions[Number(place)], name, [...list, own]);
    return [next !== '0' ? `${place} ${next}` : `${(Number(place) + 1) % partitions.length}`, items];
  }
}
