import type { StoredAnswer } from './staff-store.ts';
import { LIMITS } from './store.ts';
import type * as S from './store.ts';

export type Argument = string | number;

/**
 * A name as the scripts hold it: JSON, or empty when absent. That keeps it apart from numbers, null and the empty
 * name, and keeps apart names that differ in an unpaired surrogate, which UTF-8 would merge.
 */
export function quote(name: string | null | undefined): string {
  return name === undefined ? '' : JSON.stringify(name);
}

export function unquote(text: string | null): string | null {
  return text === null ? null : (JSON.parse(text) as string);
}

export function placeArgument(place: S.Post['to'] | undefined): Argument {
  if (typeof place === 'number') return place;
  return place && 'region' in place ? `@${place.region}` : quote(place?.player);
}

export function postArguments({ kind, to, body, sender, seenIn, offline, wakesSender, awaited }: S.Post): Argument[] {
  const flags = `${offline?.[0] ?? ''}${wakesSender ? 'S' : ''}${awaited ? 'A' : ''}`;
  return [kind, placeArgument(to), body, placeArgument(sender), seenIn ?? '', flags];
}

export function parseWhereabouts([id, place, zoneId]: [string, string, string?]): S.Whereabouts {
  if (place === '') return {};
  if (zoneId) return { id: Number(id), region: Number(place), zoneId };
  return { id: Number(id), ...(place.startsWith('"') ? { player: unquote(place)! } : { region: Number(place) }) };
}

export function commitArguments(commit: S.Commit): Argument[] {
  const { region, zoneId, epoch, sequence, schemaVersion, inboxCursor, lastMark, nextOwner } = commit;
  const list: Argument[] = [region, zoneId, epoch, sequence, schemaVersion ?? '', inboxCursor, lastMark];
  list.push(nextOwner === undefined ? 0 : 1, nextOwner ?? '');
  const { maxInstances = 0, instance } = commit;
  list.push(maxInstances, instance?.closed ? 1 : 0, instance?.note ?? '', instance?.ending ?? '');
  list.push(commit.saved.length / 2);
  for (const keyOrText of commit.saved) list.push(keyOrText);
  list.push(commit.deleted.length);
  for (const key of commit.deleted) list.push(key);
  list.push(commit.spawned.length);
  for (const id of commit.spawned) list.push(id, region);
  list.push(commit.despawned.length);
  for (const id of commit.despawned) list.push(id);
  list.push(commit.departures.length);
  for (const { id, row, region: target, name = '', opens } of commit.departures)
    list.push(id, row, target, name, opens ? 1 : 0);
  list.push(commit.logouts.length);
  for (const { id, row, region: home, player } of commit.logouts) list.push(id, row, home, quote(player));
  list.push(commit.refused.length);
  for (const { id, player } of commit.refused) list.push(id, quote(player));
  list.push(commit.sleeps.length);
  for (const { name, row } of commit.sleeps) list.push(name, row);
  list.push(commit.alarms.length);
  for (const { name, region: home, atMs } of commit.alarms) list.push(Math.floor(atMs), `${home} ${name}`);
  list.push(commit.wakes.length);
  for (const { name, id } of commit.wakes) list.push(name, id);
  list.push(commit.posts.length);
  for (const post of commit.posts) list.push(...postArguments(post));
  list.push(commit.appends.length);
  for (const { log, entry } of commit.appends) list.push(log, entry);
  list.push(...answerArguments(commit.answers ?? []), commit.histories?.size ?? 0);
  for (const [name, entries] of commit.histories ?? []) {
    list.push(name, entries.length);
    for (const entry of entries) list.push(entry);
  }
  return list;
}

export function answerArguments(answers: readonly StoredAnswer[]): Argument[] {
  return [answers.length, ...answers.flatMap(({ ticket, text, cameBack }) => [ticket, text, +cameBack])];
}

export function schemaArguments({ hash, text, shelvedSpaces = [] }: S.SchemaRecord): Argument[] {
  return [quote(hash), text, shelvedSpaces.length, ...shelvedSpaces];
}

export function beatArguments(beat: S.Beat): Argument[] {
  const { member, schemaHash, worldMs, plan, urgent, known, audit, burden, waits } = beat;
  const list: Argument[] = [
    member.id,
    member.role,
    member.details,
    quote(schemaHash),
    Math.floor(worldMs),
    quote(plan),
  ];
  list.push(urgent ? 1 : 0, known?.revision ?? '', audit?.mark ?? 0, audit?.lastMark ?? 0, audit?.regions.length ?? 0);
  for (const { region, epoch, sequence, lastMark } of audit?.regions ?? [])
    list.push(region, epoch, sequence, lastMark);
  list.push(burden ?? '', audit?.dropped?.length ?? 0);
  for (const id of audit?.dropped ?? []) list.push(id);
  list.push(waits ? 1 : 0);
  return list;
}

export type ReportReply = [
  worldMs: number,
  format: number,
  schemaHash: string | null,
  members: [id: string, record: string, leaseEndMs: number][],
  revision: string,
  placement: [regions: string[], plan: string | null] | null,
  deadLetters: number,
  droppedOutputs: number,
  era: number,
  birthMs: number,
  patch: string | null,
];

export function parseReport(reply: ReportReply, known?: S.Placement): S.ClusterState {
  const [worldMs, format, schemaHash, listed, revision, placement, deadLetters, droppedOutputs, era, birthMs, patch] =
    reply;
  const members = listed
    .map(([id, record, leaseEndMs]) => {
      const [joinedMs, role, details] = JSON.parse(record) as [number, S.Member['role'], string];
      const silentMs = worldMs + LIMITS.leaseMs - leaseEndMs;
      return { joinedMs, member: { id: format === 1 ? unquote(id)! : id, role, details, silentMs } };
    })
    .sort((a, b) => a.joinedMs - b.joinedMs || (a.member.id < b.member.id ? -1 : 1))
    .map(({ member }) => member);
  const regions = placement ? byNumber(placement[0]).map((pair) => parseOwner(pair, format)) : known!.regions;
  const plan = placement ? unquote(placement[1]) : known!.plan;
  return {
    worldMs,
    format,
    schemaHash: unquote(schemaHash),
    members,
    revision,
    regions,
    plan,
    deadLetters,
    droppedOutputs,
    era,
    birthMs,
    patch,
  };
}

export type BeatScriptReply = [
  report: ReportReply,
  unread: string[],
  ended: string[],
  intact: number,
  offers: [string, string][],
];

export function parseBeat([report, unread, ended, intact, offers]: BeatScriptReply, known?: S.Placement): S.BeatReply {
  return {
    ...parseReport(report, known),
    unread: new Map(byNumber(unread).map(([region, end]) => [region, Number(end)])),
    ended: ended.map(Number),
    intact: intact === 1,
    offers: offers.map(([id, name]) => [Number(id), name]),
  };
}

export type LoadReply = [
  records: (string | null)[],
  scan: string | null,
  journal: number,
  caughtUp: 1 | null,
  size: number,
  claim:
    [epoch: number, schemaVersion: number | null, inboxCursor: number, closed: 1 | null, note: string | null] | null,
  schemaVersion: number | null,
];

export function parseLoad([records, scan, journal, caughtUp, size, claim, schemaVersion]: LoadReply): S.RegionPage {
  const claimed = claim && {
    epoch: claim[0],
    schemaVersion: claim[1],
    inboxCursor: claim[2],
    closed: claim[3] ? true : undefined,
    note: claim[4] ?? undefined,
  };
  return { records, cursor: { scan, journal }, caughtUp: caughtUp === 1, size, claim: claimed, schemaVersion };
}

export type PageReply = [start: number, entries: string[]];

export function parsePage([start, entries]: PageReply): S.LogPage {
  return { start, entries };
}

/** Format 1 wrote `[epoch, sequence, schemaVersion, owner]`, and its owners are gone once the world is upgraded. */
function parseOwner([region, text]: [number, string], format: number): S.RegionOwner {
  const record = JSON.parse(text) as { epoch: number; owner?: string } | [number, unknown, unknown, string | null];
  if (Array.isArray(record)) return { region, zoneId: format === 1 ? record[3] : null, epoch: record[0] };
  return { region, zoneId: record.owner ?? null, epoch: record.epoch };
}

/** Sorts the reply of HGETALL, for a hash whose fields are numbers. */
function byNumber(hash: string[]): [number, string][] {
  const pairs: [number, string][] = [];
  for (let i = 0; i < hash.length; i += 2) pairs.push([Number(hash[i]), hash[i + 1]]);
  return pairs.sort(([a], [b]) => a - b);
}
