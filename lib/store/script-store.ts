import type { Cancel } from '../runtime/clock.ts';
import * as codec from './codec.ts';
import { type Script, type ScriptName, scriptNamed } from './script.ts';
import type { EvictedPlayer, FoundEntity, NamePage, StoredAnswer } from './staff-store.ts';
import type * as S from './store.ts';

/** Where the scripts run. */
export interface ScriptHost {
  run(script: Script, list: codec.Argument[]): Promise<unknown>;
  listen(bell: S.Bell, listener: () => void): Cancel;
  close(): Promise<void>;
}

/** The store. Each method is one script, and all that it decides is written there. */
export class ScriptStore implements S.Store {
  constructor(private readonly host: ScriptHost) {}

  upgrade(): Promise<'current' | 'upgraded' | 'in-use'> {
    return this.run('upgrade');
  }

  async readSchema(): Promise<S.SchemaRecord | null> {
    const [hash, text] = await this.run<(string | null)[]>('read-schema');
    return text === null ? null : { hash: codec.unquote(hash)!, text };
  }

  writeSchema(record: S.SchemaRecord, replacing: string | null): Promise<'written' | 'conflict' | 'in-use'> {
    return this.run('write-schema', [...codec.schemaArguments(record), codec.quote(replacing)]);
  }

  async writePatch(patch: string, replacing: string | null): Promise<boolean> {
    return (await this.run('write-patch', [replacing ?? '', patch])) === 1;
  }

  async cutOver({ record, patch, untilMs, plan, heirs, successors }: S.Cutover): Promise<boolean> {
    const zones = [heirs.length, ...heirs.flat(), successors.length, ...successors];
    return (
      (await this.run('cut-over', [...codec.schemaArguments(record), patch, untilMs, codec.quote(plan), ...zones])) ===
      1
    );
  }

  async listInstances(zoneId: string, first: number): Promise<[number, string][]> {
    const listed = await this.run<[string, string][]>('list-instances', [zoneId, first]);
    return listed.map(([id, name]) => [Number(id), name]);
  }

  async beat(beat: S.Beat): Promise<S.BeatReply> {
    return codec.parseBeat(await this.run('beat', codec.beatArguments(beat)), beat.known);
  }

  async look(): Promise<S.ClusterState> {
    return codec.parseReport(await this.run('look'));
  }

  async leave(memberId: string): Promise<void> {
    await this.run('leave', [memberId]);
  }

  reserveIds(count: number): Promise<number> {
    return this.run('reserve-ids', [count]);
  }

  async load(read: S.RegionRead): Promise<S.RegionPage | 'refused' | 'lost'> {
    const { region, zoneId, token, claims, mark, lastMark, count, cursor } = read;
    const list = [region, zoneId, token, claims ? 1 : 0, mark, lastMark, count, cursor.scan ?? '', cursor.journal];
    const reply = await this.run<codec.LoadReply | 'refused' | 'lost'>('load', [...list, read.insists ? 1 : 0]);
    return typeof reply === 'string' ? reply : codec.parseLoad(reply);
  }

  async commit(commit: S.Commit): Promise<{ inboxEnd: number } | 'stale'> {
    const reply = await this.run<number | 'stale'>('commit', codec.commitArguments(commit));
    return reply === 'stale' ? reply : { inboxEnd: reply };
  }

  readInbox({ region, epoch, cursor, mark, lastMark }: S.InboxRead): Promise<string[] | 'stale'> {
    return this.run('read-inbox', [region, epoch, cursor, mark, lastMark]);
  }

  async hasPlayer(player: string): Promise<boolean> {
    return (await this.run('has-player', [codec.quote(player)])) === 1;
  }

  async login(login: S.Login): ReturnType<S.Store['login']> {
    const { player, newId, newRegion, details } = login;
    const list = [codec.quote(player), newId, newRegion, login.session ?? '', login.connection ?? '', details];
    const reply = await this.run<[string, number, number] | 'replaced' | 'shelved'>('login', list);
    return typeof reply === 'string' ? reply : { id: Number(reply[0]), session: reply[1], connection: reply[2] };
  }

  async post(post: S.Post, key?: string): ReturnType<S.Store['post']> {
    return (await this.send(post, '', key))[0];
  }

  async ask(post: S.Post, ticket: string, key?: string): ReturnType<S.Store['ask']> {
    const [outcome, first] = await this.send(post, ticket, key);
    return outcome === 'posted' || outcome === 'repeat' ? { ticket: first } : outcome;
  }

  async readAnswer(ticket: string): ReturnType<S.Store['readAnswer']> {
    const text = await this.run<string | null>('read-answer', [ticket]);
    return text === null ? null : text.startsWith('?') ? 'pending' : { text };
  }

  async readEntity(name: string, home?: number): Promise<FoundEntity | null> {
    const reply = await this.run<[string[], string[], string?] | null>('read-entity', [name, home ?? '']);
    return (
      reply && { records: reply[0], arriving: reply[1], id: reply[2] === undefined ? undefined : Number(reply[2]) }
    );
  }

  async listNames(of: 'keyed' | 'players', start: string, from: string): Promise<NamePage> {
    const [cursor, names] = await this.run<[string, [string, 1 | null][]]>('list-names', [of, start, from]);
    return { cursor, names: names.map(([name, awake]) => ({ name, isAwake: awake === 1 })) };
  }

  scan(hash: string, cursor: string): Promise<[string, string[]]> {
    return this.run('scan', [hash, cursor]);
  }

  readLists(lists: readonly string[]): Promise<string[][]> {
    return this.run('read-lists', [lists.length, ...lists]);
  }

  async readHistory(name: string): Promise<{ nowMs: number; entries: string[] }> {
    const [nowMs, entries] = await this.run<[number, string[]]>('read-history', [name]);
    return { nowMs, entries };
  }

  async evict(player: string): ReturnType<S.Store['evict']> {
    const reply = await this.run<[string | null, string | null, string[]] | 'awake' | 'shelved'>('evict', [
      codec.quote(player),
    ]);
    return typeof reply === 'string'
      ? reply
      : { id: reply[0] === null ? null : Number(reply[0]), avatar: reply[1], mailbox: reply[2] };
  }

  async remove(
    player: string,
    { id, avatar, mailbox }: EvictedPlayer,
    posts: S.Post[],
    answers: StoredAnswer[],
  ): Promise<boolean> {
    const returns = [posts.length, ...posts.flatMap(codec.postArguments), ...codec.answerArguments(answers)];
    return (await this.run('remove', [codec.quote(player), id ?? '', avatar ?? '', mailbox.length, ...returns])) === 1;
  }

  async editLog(log: S.LogName, position: number, old: string, entry: string, posts: S.Post[] = []): Promise<boolean> {
    return (
      (await this.run('edit-log', [log, position, old, entry, posts.length, ...posts.flatMap(codec.postArguments)])) ===
      1
    );
  }

  async locate(targets: readonly (number | { player: string })[]): Promise<S.Whereabouts[]> {
    const found = await this.run<[string, string, string?][]>('locate', [
      targets.length,
      ...targets.map(codec.placeArgument),
    ]);
    return found.map(codec.parseWhereabouts);
  }

  async countInstances(): Promise<Record<string, number>> {
    const hash = await this.run<string[]>('count-instances');
    return Object.fromEntries(hash.flatMap((space, i) => (i % 2 === 0 ? [[space, Number(hash[i + 1])]] : [])));
  }

  async deadNames(): Promise<string[]> {
    return (await this.run<string[]>('dead-names')).sort();
  }

  async readLog(log: S.LogName, cursor: number | null): Promise<S.LogPage> {
    return codec.parsePage(await this.run('read-log', [log, cursor ?? '']));
  }

  async consume({ log, group, consumer, leaseMs, mark, done }: S.Consume): Promise<S.LogPage | 'held'> {
    const list = [log, codec.quote(group), consumer, Math.ceil(leaseMs), mark, done?.mark ?? '', done?.cursor ?? 0];
    const reply = await this.run<codec.PageReply | 'held'>('consume', list);
    return reply === 'held' ? reply : codec.parsePage(reply);
  }

  listen(bell: S.Bell, listener: () => void): Cancel {
    return this.host.listen(bell, listener);
  }

  close(): Promise<void> {
    return this.host.close();
  }

  private send(post: S.Post, ticket: string, key?: string): Promise<[Awaited<ReturnType<S.Store['post']>>, string]> {
    return this.run('post', [...codec.postArguments(post), codec.quote(key), ticket]);
  }

  private run<Reply>(name: ScriptName, list: codec.Argument[] = []): Promise<Reply> {
    return this.host.run(scriptNamed(name), list) as Promise<Reply>;
  }
}
