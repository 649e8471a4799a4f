import { bucketOf, type Partitions } from './partitions.ts';
import { editsBetween } from './plan-edits.ts';
import type { StoredAnswer } from './staff-store.ts';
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

export function postListArguments(posts: readonly S.Post[], partitions: Partitions): Argument[] {
  return [posts.length, ...posts.flatMap((post) => postArguments(post, partitions))];
}

export function postArguments(post: S.Post, partitions: Partitions): Argument[] {
  const { kind, to, body, sender, seenIn, offline, wakesSender, awaited } = post;
  const flags = `${offline?.[0] ?? ''}${wakesSender ? 'S' : ''}${awaited ? 'A' : ''}${partitions.ofTarget(to)}`;
  return [kind, placeArgument(to), body, placeArgument(sender), seenIn ?? '', flags];
}

export function parseWhereabouts([id, place, zoneId]: [string, string, string?]): S.Whereabouts {
  if (place === '') return {};
  if (zoneId) return { id: Number(id), region: Number(place), zoneId };
  return { id: Number(id), ...(place.startsWith('"') ? { player: unquote(place)! } : { region: Number(place) }) };
}

export function commitArguments(commit: S.Commit, partitions: Partitions): Argument[] {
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
    list.push(id, row, target, name, opens ? 1 : 0, name && bucketOf(name));
  list.push(commit.logouts.length);
  for (const { id, row, region: home, player } of commit.logouts) list.push(id, row, home, quote(player));
  list.push(commit.refused.length);
  for (const { id, player } of commit.refused) list.push(id, quote(player), partitions.ofPlayer(player));
  list.push(commit.sleeps.length);
  for (const { name, row } of commit.sleeps) list.push(name, row);
  list.push(commit.alarms.length);
  for (const { name, region: home, atMs } of commit.alarms) list.push(Math.floor(atMs), `${home} ${name}`);
  list.push(commit.wakes.length);
  for (const { name, id } of commit.wakes) list.push(name, id);
  list.push(commit.posts.length);
  for (const post of commit.posts) list.push(...postArguments(post, partitions));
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
  list.push(urgent ? 1 : 0, known?.change ?? '', audit?.mark ?? 0, audit?.lastMark ?? 0, audit?.regions.length ?? 0);
  for (const { region, epoch, sequence, lastMark } of audit?.regions ?? [])
    list.push(region, epoch, sequence, lastMark);
  list.push(burden ?? '', audit?.dropped?.length ?? 0);
  for (const id of audit?.dropped ?? []) list.push(id);
  const planned = member.role === 'gateway' ? known?.areas : known?.plan;
  list.push(waits ? 1 : 0, plan && planned ? editsBetween(planned, plan) : '');
  return list;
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
