import { MemoryBus } from '../cluster/bus/memory-bus.ts';
import type { Cancel } from '../runtime/clock.ts';
import { dropBefore, emptyData, endOf, queueIn, type MemoryData, type RegionData } from './memory-data.ts';
import { MemoryRouting } from './memory-routing.ts';
import type * as S from './store.ts';
import { ENTRY, LIMITS } from './store.ts';

const NO_PAYLOAD = new Uint8Array();

/** The store of `shardless dev` and of test worlds. It follows the Redis scripts step for step. */
export class MemoryStore implements S.Store {
  private readonly bells = new MemoryBus();
  private data = emptyData();
  private routing = this.routingFor(this.data);

  /** `wallClockMs` may jump either way, as a machine's clock can. */
  constructor(private readonly wallClockMs: () => number) {}

  /** A copy of everything stored. */
  dump(): MemoryData {
    return structuredClone(this.data);
  }

  /** Comes back with other data, as a Redis that has lost writes does. */
  restart(data: MemoryData): void {
    this.data = data;
    this.routing = this.routingFor(data);
  }

  async readSchema(): Promise<S.SchemaRecord | null> {
    return this.data.schema;
  }

  async writeSchema(record: S.SchemaRecord, replacing: string | null): Promise<'written' | 'conflict' | 'in-use'> {
    const now = this.begin();
    if ((this.data.schema?.hash ?? null) !== replacing) return 'conflict';
    if (this.liveMembers(now).some((member) => member.role === 'zone')) return 'in-use';
    this.data.schema = record;
    for (const region of this.data.regions.values()) this.reassign(region, null, now);
    return 'written';
  }

  async beat({ member, schemaHash, worldMs, plan }: S.Beat): Promise<S.ClusterState> {
    const { data } = this;
    const now = this.begin(worldMs);
    let changed = false;
    if (member.role === 'gateway' || schemaHash === data.schema?.hash) {
      const joinedMs = data.members.get(member.id)?.joinedMs;
      data.members.set(member.id, { ...member, joinedMs: joinedMs ?? now, expiresMs: now + LIMITS.leaseMs });
      changed = joinedMs === undefined || (plan !== undefined && plan !== data.plan);
      data.plan = plan ?? data.plan;
    }
    for (const [id, { expiresMs }] of data.members) {
      if (expiresMs <= now) changed = data.members.delete(id);
    }
    if (changed) this.ring('cluster');
    return this.report(now);
  }

  async look(): Promise<S.ClusterState> {
    const { birthMs, worldMs } = this.data;
    return this.report(birthMs === null ? 0 : Math.max(worldMs, Math.floor(this.wallClockMs()) - birthMs));
  }

  async leave(memberId: string): Promise<void> {
    if (this.data.members.delete(memberId)) this.ring('cluster');
  }

  async reserveIds(count: number): Promise<number> {
    const first = Math.max(this.data.nextId, this.begin() * LIMITS.idsPerMs);
    this.data.nextId = first + count;
    return first;
  }

  async claim(index: number, zoneId: string): Promise<S.LoadedRegion | null> {
    const now = this.begin();
    const isLive = (id: string | null): boolean => id !== null && (this.data.members.get(id)?.expiresMs ?? 0) > now;
    const region = this.data.regions.get(index) ?? {
      zoneId: null,
      epoch: 0,
      sequence: null,
      schemaVersion: null,
      rows: new Map(),
      mark: 0,
    };
    if (!isLive(zoneId) || (region.zoneId !== zoneId && isLive(region.zoneId))) return null;
    this.data.regions.set(index, region);
    this.reassign(region, zoneId, now);
    region.sequence = region.mark = 0;
    this.ring('cluster');
    const { epoch, schemaVersion } = region;
    // By id, because Redis keeps no order of insertion.
    const rows = [...region.rows].sort(([a], [b]) => a - b).map(([, row]) => row);
    return { epoch, schemaVersion, rows, inboxCursor: queueIn(this.data.inboxes, index).start };
  }

  async commit(commit: S.Commit): Promise<{ inboxEnd: number } | 'stale'> {
    this.begin();
    const region = this.loaded(commit);
    if (!region) return 'stale';
    if (commit.sequence !== region.sequence) {
      if (commit.sequence !== region.sequence! + 1 || commit.zoneId !== region.zoneId) return 'stale';
      this.apply(commit, region);
    }
    return { inboxEnd: endOf(queueIn(this.data.inboxes, commit.region)) };
  }

  async readInbox(read: S.InboxRead): Promise<string[] | 'stale'> {
    this.begin();
    const region = this.loaded(read);
    const { start, entries } = queueIn(this.data.inboxes, read.region);
    if (!region || read.cursor < start) return 'stale';
    const found = entries.slice(read.cursor - start, read.cursor - start + LIMITS.readEntries);
    if (found.length > 0) region.mark = Math.max(region.mark, read.mark);
    return found;
  }

  async hasPlayer(player: string): Promise<boolean> {
    return this.data.players.has(player);
  }

  async login(login: S.Login): Promise<S.Admission | 'replaced'> {
    const now = this.begin();
    const known = this.data.players.get(login.player);
    if (known && (known.session > (login.session ?? Infinity) || known.connection > (login.connection ?? Infinity))) {
      return 'replaced';
    }
    const connection = login.connection ?? Math.max((known?.connection ?? 0) + 1, (login.session ?? 0) + 1, now);
    const admission = { id: known?.id ?? login.newId, session: login.session ?? connection, connection };
    this.data.players.set(login.player, admission);
    const body = `${JSON.stringify({ ...admission, create: !known }).slice(0, -1)},${login.details.slice(1)}`;
    if (known) this.routing.route({ kind: 'session', to: known.id, body });
    else this.routing.settle(admission.id, login.player, login.newRegion, ENTRY.session + body);
    return { ...admission };
  }

  async post(post: S.Post, key?: string): Promise<'posted' | 'repeat' | 'full'> {
    const now = this.begin();
    for (const [old, expiresMs] of this.data.keys) {
      if (expiresMs > now) break;
      this.data.keys.delete(old);
    }
    if (key !== undefined && this.data.keys.has(key)) return 'repeat';
    const failure = this.routing.routeLetter(post, true);
    if (key !== undefined && failure === 'full') return failure;
    if (key !== undefined) this.data.keys.set(key, now + LIMITS.keyMs);
    if (failure) this.routing.giveBack(post, failure);
    return 'posted';
  }

  async deadNames(): Promise<string[]> {
    return [...this.data.logs.keys()].flatMap((log) => /^dead:(.*)/.exec(log)?.[1] ?? []).sort();
  }

  async readLog(name: S.LogName, cursor: number | null): Promise<S.LogPage> {
    return this.page(name, cursor);
  }

  async consume({ log, group: name, consumer, leaseMs, mark, done }: S.Consume): Promise<S.LogPage | 'held'> {
    const now = this.begin();
    const groups = this.data.groups.get(log) ?? new Map<string, never>();
    const group = groups.get(name) ?? { cursor: 0, consumer, expiresMs: 0, mark: NaN };
    if (group.consumer !== consumer && group.expiresMs > now) return 'held';
    if (group.consumer === consumer && done?.mark === group.mark) group.cursor = Math.max(group.cursor, done.cursor);
    this.data.groups.set(log, groups.set(name, { cursor: group.cursor, consumer, expiresMs: now + leaseMs, mark }));
    dropBefore(queueIn(this.data.logs, log), this.routing.consumedByAll(log) - LIMITS.consumedOutputs);
    return this.page(log, group.cursor);
  }

  listen(bell: S.Bell, listener: () => void): Cancel {
    return this.bells.subscribe(bell, () => listener());
  }

  async close(): Promise<void> {}

  /** Starts every step that depends on time or ownership, and returns the world's time. */
  private begin(atLeastMs = 0): number {
    const { data } = this;
    const wallMs = Math.floor(this.wallClockMs());
    const now = Math.max(wallMs - (data.birthMs ?? wallMs), data.worldMs, Math.floor(atLeastMs));
    data.birthMs = wallMs - now;
    data.worldMs = now;
    // When nobody could reach the store, silence says nothing about who is alive.
    if (now - data.heardMs > LIMITS.leaseMs / 2) {
      for (const member of data.members.values()) member.expiresMs = now + LIMITS.leaseMs;
    }
    data.heardMs = now;
    return now;
  }

  private reassign(region: RegionData, zoneId: string | null, now: number): void {
    region.zoneId = zoneId;
    region.epoch = Math.max(region.epoch + 1, now);
    region.sequence = null;
  }

  private loaded({ region: index, epoch, lastMark }: S.InboxRead | S.Commit): RegionData | undefined {
    const region = this.data.regions.get(index);
    return region?.epoch === epoch && region.sequence !== null && region.mark >= lastMark ? region : undefined;
  }

  private apply(commit: S.Commit, region: RegionData): void {
    const { directory, avatars, players, inboxes } = this.data;
    region.sequence = commit.sequence;
    region.schemaVersion = commit.schemaVersion;
    dropBefore(queueIn(inboxes, commit.region), commit.inboxCursor);
    for (const id of commit.spawned) directory.set(id, commit.region);
    for (const { id, row } of commit.saved) region.rows.set(id, row);
    for (const id of commit.despawned) {
      region.rows.delete(id);
      directory.delete(id);
    }
    for (const { id, row, region: target } of commit.departures) {
      region.rows.delete(id);
      this.routing.admit(id, target, row);
    }
    for (const { id, row, region: home, player } of commit.logouts) {
      region.rows.delete(id);
      directory.set(id, { player });
      avatars.set(player, { region: home, row });
    }
    for (const { id, player } of commit.refused) {
      directory.delete(id);
      players.delete(player);
    }
    for (const post of commit.posts) this.routing.route(post);
    for (const { log, entry } of commit.appends) this.routing.append(log, entry);
    if (commit.nextOwner !== undefined) {
      region.zoneId = commit.nextOwner;
      this.ring('cluster');
    }
  }

  private page(name: S.LogName, cursor: number | null): S.LogPage {
    const log = queueIn(this.data.logs, name);
    const start = Math.min(Math.max(cursor ?? Infinity, log.start), endOf(log));
    const offset = start - log.start;
    return { start, entries: log.entries.slice(offset, offset + LIMITS.readEntries) };
  }

  private liveMembers(now: number): S.Member[] {
    return [...this.data.members.values()]
      .filter((member) => member.expiresMs > now)
      .sort((a, b) => a.joinedMs - b.joinedMs || (a.id < b.id ? -1 : 1))
      .map(({ id, role, details }) => ({ id, role, details }));
  }

  private report(now: number): S.ClusterState {
    const { schema, regions, plan, logs, droppedOutputs } = this.data;
    return {
      worldMs: now,

      schemaHash: schema?.hash ?? null,
      members: this.liveMembers(now),
      regions: [...regions]
        .map(([region, { zoneId, epoch }]) => ({ region, zoneId, epoch }))
        .sort((a, b) => a.region - b.region),
      plan,
      deadLetters: endOf(queueIn(logs, 'dead')),
      droppedOutputs,
    };
  }

  private routingFor(data: MemoryData): MemoryRouting {
    return new MemoryRouting(
      data,
      (bell) => this.ring(bell),
      () => this.wallClockMs(),
    );
  }

  private ring(bell: S.Bell): void {
    this.bells.publish(bell, NO_PAYLOAD);
  }
}
