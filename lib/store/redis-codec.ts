import type { ClusterState, Commit, LoadedRegion, LogPage, Member, Post, RegionOwner } from './store.ts';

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

export function postArguments({ kind, to, body, sender, seenIn }: Post): Argument[] {
  return [kind, typeof to === 'number' ? to : quote(to?.player), body, sender ?? '', seenIn ?? ''];
}

export function commitArguments(commit: Commit): Argument[] {
  const { region, zoneId, epoch, sequence, schemaVersion, inboxCursor, nextOwner } = commit;
  const list: Argument[] = [region, quote(zoneId), epoch, sequence];
  list.push(JSON.stringify(schemaVersion), inboxCursor, commit.lastMark, quote(nextOwner));
  list.push(commit.spawned.length);
  for (const id of commit.spawned) list.push(id, region);
  list.push(commit.saved.length);
  for (const { id, row } of commit.saved) list.push(id, row);
  list.push(commit.despawned.length);
  for (const id of commit.despawned) list.push(id);
  list.push(commit.departures.length);
  for (const { id, row, region: target } of commit.departures) list.push(id, row, target);
  list.push(commit.logouts.length);
  for (const { id, row, region: home, player } of commit.logouts) list.push(id, row, home, quote(player));
  list.push(commit.refused.length);
  for (const { id, player } of commit.refused) list.push(id, quote(player));
  list.push(commit.posts.length);
  for (const post of commit.posts) list.push(...postArguments(post));
  list.push(commit.appends.length);
  for (const { log, entry } of commit.appends) list.push(log, entry);
  return list;
}

export type ReportReply = [
  worldMs: number,
  schemaHash: string | null,
  members: [id: string, record: string][],
  regions: string[],
  plan: string | null,
  deadLetters: number,
  droppedOutputs: number,
];

export function parseReport(reply: ReportReply): ClusterState {
  const [worldMs, schemaHash, members, regions, plan, deadLetters, droppedOutputs] = reply;
  return {
    worldMs,
    schemaHash: unquote(schemaHash),
    members: members
      .map(parseMember)
      .sort((a, b) => a.joinedMs - b.joinedMs || (a.id < b.id ? -1 : 1))
      .map(({ id, role, details }) => ({ id, role, details })),
    regions: inFieldOrder(regions).map(parseOwner),
    plan: unquote(plan),
    deadLetters,
    droppedOutputs,
  };
}

export type ClaimReply = [epoch: number, schemaVersion: string, rows: string[], inboxCursor: number];

export function parseClaim([epoch, schemaVersion, rows, inboxCursor]: ClaimReply): LoadedRegion {
  return {
    epoch,
    schemaVersion: JSON.parse(schemaVersion) as number | null,
    rows: inFieldOrder(rows).map(([, row]) => row),
    inboxCursor,
  };
}

export type PageReply = [start: number, entries: string[]];

export function parsePage([start, entries]: PageReply): LogPage {
  return { start, entries };
}

function parseMember([id, record]: [string, string]): Member & { joinedMs: number } {
  const [joinedMs, role, details] = JSON.parse(record) as [number, Member['role'], string];
  return { id: JSON.parse(id) as string, role, details, joinedMs };
}

function parseOwner([region, record]: [number, string]): RegionOwner {
  const [epoch, , , zoneId] = JSON.parse(record) as [number, unknown, unknown, string | null];
  return { region, zoneId, epoch };
}

/** Sorts the reply of HGETALL, for a hash whose fields are numbers. */
function inFieldOrder(hash: string[]): [number, string][] {
  const pairs: [number, string][] = [];
  for (let i = 0; i < hash.length; i += 2) pairs.push([Number(hash[i]), hash[i + 1]]);
  return pairs.sort(([a], [b]) => a - b);
}
