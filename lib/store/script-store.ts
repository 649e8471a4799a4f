import type { Cancel } from '../runtime/clock.ts';
import * as codec from './codec.ts';
import { type Script, type ScriptName, scriptNamed } from './script.ts';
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

  writeSchema({ hash, text }: S.SchemaRecord, replacing: string | null): Promise<'written' | 'conflict' | 'in-use'> {
    return this.run('write-schema', [codec.quote(hash), text, codec.quote(replacing)]);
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
    const reply = await this.run<codec.LoadReply | 'refused' | 'lost'>('load', list);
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

  async login(login: S.Login): Promise<S.Admission | 'replaced'> {
    const { player, newId, newRegion, details } = login;
    const list = [codec.quote(player), newId, newRegion, login.session ?? '', login.connection ?? '', details];
    const reply = await this.run<[string, number, number] | 'replaced'>('login', list);
    return reply === 'replaced' ? reply : { id: Number(reply[0]), session: reply[1], connection: reply[2] };
  }

  post(post: S.Post, key?: string): ReturnType<S.Store['post']> {
    return this.run('post', [...codec.postArguments(post), codec.quote(key)]);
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

  private run<Reply>(name: ScriptName, list: codec.Argument[] = []): Promise<Reply> {
    return this.host.run(scriptNamed(name), list) as Promise<Reply>;
  }
}
