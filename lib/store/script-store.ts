import type { Cancel } from '../runtime/clock.ts';
import { aroundCalls } from './around-calls.ts';
import * as codec from './codec.ts';
import type { Partitions, PartitionSpec } from './partitions.ts';
import { parseBeat, parseQueues, parseReport } from './report.ts';
import { PartitionsChanged, type ScriptHost, ScriptRunner } from './script-runner.ts';
import type { ScriptName } from './script.ts';
import { StaffScripts } from './staff-scripts.ts';
import { LIMITS, STORE_FORMAT } from './store.ts';
import type * as S from './store.ts';

/** The store. Each method is one script in one partition, and all that it decides is written there. */
export class ScriptStore extends StaffScripts implements S.Store {
  constructor(host: ScriptHost, runner = new ScriptRunner(host)) {
    super(runner);
  }

  static async connect(host: ScriptHost): Promise<S.Store> {
    const store = new ScriptStore(host);
    await store.runner.readPartitions();
    return store.following();
  }

  /** The same store, but that a call which finds the world split, or repartitioned, is made again. */
  following(): S.Store {
    return aroundCalls(this, (call) =>
      call().catch((error: unknown) => (error instanceof PartitionsChanged ? call() : Promise.reject(error))),
    );
  }

  async split(count: number, regions: number): Promise<void> {
    const { runner } = this;
    const spec: PartitionSpec = { regions, generation: 0, tags: runner.host.makeTags(count, 0) };
    await Promise.all(spec.tags.map((tag) => runner.steer(tag, { format: STORE_FORMAT })));
    await runner.atTag('', 'write-partitions', [JSON.stringify(spec)], true);
    await runner.readPartitions();
  }

  upgrade(): Promise<'current' | 'upgraded' | 'in-use'> {
    return this.runner.run(0, 'upgrade');
  }

  async readSchema(): Promise<S.SchemaRecord | null> {
    const [hash, text] = await this.runner.run<(string | null)[]>(0, 'read-schema');
    return text === null ? null : { hash: codec.unquote(hash)!, text };
  }

  writeSchema(record: S.SchemaRecord, replacing: string | null): Promise<'written' | 'conflict' | 'in-use'> {
    return this.runner.run(0, 'write-schema', [...codec.schemaArguments(record), codec.quote(replacing)]);
  }

  async writePatch(patch: string, replacing: string | null): Promise<boolean> {
    return (await this.runner.run(0, 'write-patch', [replacing ?? '', patch])) === 1;
  }

  async cutOver({ record, patch, untilMs, plan, heirs, successors }: S.Cutover): Promise<boolean> {
    const zones = [heirs.length, ...heirs.flat(), successors.length, ...successors];
    return (
      (await this.runner.run(0, 'cut-over', [
        ...codec.schemaArguments(record),
        patch,
        untilMs,
        codec.quote(plan),
        ...zones,
      ])) === 1
    );
  }

  async fence(partition: number): Promise<void> {
    const [era, hash, heirs, shelved] = await this.runner.run<[string, string | null, string, string[]]>(
      0,
      'read-era',
      [],
      'durable',
    );
    if (hash !== null) await this.runner.run(partition, 'fence', [hash, '', shelved.length, ...shelved, era, heirs]);
  }

  async listInstances(zoneId: string): Promise<[number, string][]> {
    const instances: [number, string][] = [];
    const list = async (partition: number): Promise<void> => {
      for (let first = 0, isFull = true; isFull; first += LIMITS.readEntries) {
        const page = await this.runner.run<[string, string][]>(partition, 'list-instances', [zoneId, first]);
        for (const [id, name] of page) instances.push([Number(id), name]);
        isFull = page.length === LIMITS.readEntries;
      }
    };
    await Promise.all(this.partitions.all.map(list));
    return instances;
  }

  async beat(beat: S.Beat): Promise<S.BeatReply> {
    return parseBeat(await this.runner.run(beat.partition ?? 0, 'beat', codec.beatArguments(beat)), beat.known);
  }

  async look(): Promise<S.ClusterState> {
    return parseReport(await this.runner.run(0, 'look'));
  }

  readQueues(): Promise<(S.Queues | null)[]> {
    const read = (partition: number): Promise<S.Queues | null> =>
      this.runner.run<[number, number, number]>(partition, 'read-queues').then(parseQueues, () => null);
    return Promise.all(this.partitions.all.map(read));
  }

  async leave(memberId: string, partition = 0): Promise<void> {
    await this.runner.run(partition, 'leave', [memberId]);
  }

  async summon(gatewayId: string, zoneId: string): Promise<void> {
    await this.runner.run(0, 'summon', [gatewayId, zoneId]);
  }

  reserveIds(count: number): Promise<number> {
    return this.runner.run(0, 'reserve-ids', [count], 'durable');
  }

  async load(read: S.RegionRead): Promise<S.RegionPage | 'refused' | 'lost'> {
    const { region, zoneId, token, claims, mark, lastMark, count, cursor, insists } = read;
    const list = [
      region,
      zoneId,
      token,
      claims ? 1 : 0,
      mark,
      lastMark,
      count,
      cursor.scan ?? '',
      cursor.journal,
      insists ? 1 : 0,
    ];
    const reply = await this.inRegion<codec.LoadReply | 'refused' | 'lost'>(region, 'load', list);
    return typeof reply === 'string' ? reply : codec.parseLoad(reply);
  }

  async commit(commit: S.Commit): Promise<{ inboxEnd: number } | 'stale'> {
    const reply = await this.inRegion<number | 'stale'>(
      commit.region,
      'commit',
      codec.commitArguments(commit, this.partitions),
    );
    return reply === 'stale' ? reply : { inboxEnd: reply };
  }

  async confirm(region: number, epoch: number, sequence: number): Promise<boolean> {
    return (
      (await this.runner.run(this.partitions.ofRegion(region), 'confirm', [region, epoch, sequence], 'durable')) === 1
    );
  }

  readInbox({ region, epoch, cursor, mark, lastMark }: S.InboxRead): Promise<string[] | 'stale'> {
    return this.inRegion(region, 'read-inbox', [region, epoch, cursor, mark, lastMark]);
  }

  async hasPlayer(player: string): Promise<boolean> {
    return (await this.idOf(codec.quote(player))) !== null;
  }

  async login(login: S.Login): ReturnType<S.Store['login']> {
    const { player, newId, newRegion, details } = login;
    const list = [codec.quote(player), newId, newRegion, login.session ?? '', login.connection ?? '', details];
    const reply = await this.runner.run<[string, number, number] | 'replaced' | 'shelved'>(
      this.partitions.ofPlayer(player),
      'login',
      list,
      'durable',
    );
    return typeof reply === 'string' ? reply : { id: Number(reply[0]), session: reply[1], connection: reply[2] };
  }

  async post(post: S.Post, key?: string): ReturnType<S.Store['post']> {
    return (await this.send(post, '', key))[0];
  }

  async locate(targets: readonly (number | { player: string })[]): Promise<S.Whereabouts[]> {
    const found: S.Whereabouts[] = targets.map(() => ({}));
    let sought = targets.map((target, i) => ({
      i,
      name: codec.placeArgument(target),
      partition: this.partitions.ofTarget(target),
    }));
    for (let hops = 0; sought.length > 0; hops++) {
      const ask = async (partition: number): Promise<typeof sought> => {
        const here = sought.filter((each) => each.partition === partition);
        const places = await this.runner.run<[string, string, string?][]>(partition, 'locate', [
          here.length,
          ...here.map(({ name }) => name),
        ]);
        return here.flatMap(({ i }, place) => {
          const [id, at] = places[place];
          found[i] = at.startsWith('>') ? { isMoving: true } : codec.parseWhereabouts(places[place]);
          return at.startsWith('>') ? { i, name: id, partition: Number(at.slice(1)) } : [];
        });
      };
      const asked = [...new Set(sought.map(({ partition }) => partition))];
      // One shard that is down must not keep the others' targets from being found.
      const answers = await Promise.allSettled(asked.map(ask));
      if (hops === 0 && answers.every(({ status }) => status === 'rejected'))
        throw (answers[0] as PromiseRejectedResult).reason;
      for (const { i, partition } of sought)
        if (answers[asked.indexOf(partition)].status === 'rejected') found[i] = { isMoving: true };
      sought = answers.flatMap((answer) =>
        answer.status === 'fulfilled' && hops < this.partitions.count ? answer.value : [],
      );
    }
    return found;
  }

  async countInstances(): Promise<Record<string, number>> {
    const counts: Record<string, number> = {};
    for (const hash of await this.everywhere<string[]>('count-instances')) {
      for (let i = 0; i < hash.length; i += 2) counts[hash[i]] = (counts[hash[i]] ?? 0) + Number(hash[i + 1]);
    }
    return counts;
  }

  async deadNames(): Promise<string[]> {
    return (await this.runner.run<string[]>(0, 'dead-names')).sort();
  }

  async readLog(log: S.LogName, cursor: number | null): Promise<S.LogPage> {
    return codec.parsePage(await this.runner.run(0, 'read-log', [log, cursor ?? '']));
  }

  async consume({ log, group, consumer, leaseMs, mark, done }: S.Consume): Promise<S.LogPage | 'held'> {
    const list = [log, codec.quote(group), consumer, Math.ceil(leaseMs), mark, done?.mark ?? '', done?.cursor ?? 0];
    const reply = await this.runner.run<codec.PageReply | 'held'>(0, 'consume', list, 'durable');
    return reply === 'held' ? reply : codec.parsePage(reply);
  }

  listen(bell: S.Bell, listener: () => void, partition = 0): Cancel {
    const subject = bell.slice(bell.indexOf(':') + 1);
    const partitionOf = (partitions: Partitions): number => {
      if (bell.startsWith('inbox:')) return partitions.ofRegion(Number(subject));
      if (bell.startsWith('login:')) return partitions.ofName(subject);
      return bell.startsWith('answer:') ? partitions.ofTicket(subject) : partition % partitions.count;
    };
    return this.runner.listen(partitionOf, bell, listener);
  }

  close(): Promise<void> {
    return this.runner.host.close();
  }

  private inRegion<Reply>(region: number, name: ScriptName, list: codec.Argument[]): Promise<Reply> {
    return this.runner.run(this.partitions.ofRegion(region), name, list);
  }
}
