import { unquote } from './codec.ts';
import { withEdits } from './plan-edits.ts';
import { LIMITS } from './store.ts';
import type * as S from './store.ts';

type Listed = [id: string, record: string | null, leaseEndMs: number];

/** It is empty if the plan has not changed. */
type PlanChange = [whole?: string | null, edits?: string];

/** All that there is, or else what has changed. */
type Changes = [
  isAll: number,
  members: Listed[],
  regions: string[],
  plan: PlanChange,
  areas: PlanChange,
  silent: string[],
];

export type ReportReply = [
  worldMs: number,
  format: number,
  schemaHash: string | null,
  changes: Changes,
  revision: string,
  change: number,
  deadLetters: number,
  droppedOutputs: number,
  era: number,
  birthMs: number,
  patch: string | null,
];

const joinedAt = new WeakMap<S.Member, number>();

/** What has not changed since `known` is the very same object. */
export function parseReport(reply: ReportReply, known?: S.ClusterState): S.ClusterState {
  const [worldMs, format, schemaHash, changes, revision, change, deadLetters, droppedOutputs, era, birthMs, patch] =
    reply;
  const [isAll, listed, owners, plan, areas, silent] = changes;
  const before = isAll ? undefined : known!;
  const silenceOf = (leaseEndMs: number): number => worldMs + LIMITS.leaseMs - leaseEndMs;
  let members = before?.members ?? [];
  if (listed.length > 0) {
    const changed = new Set(listed.map(([id]) => id));
    members = members.filter(({ id }) => !changed.has(id));
    for (const [id, record, leaseEndMs] of listed) {
      if (record === null) continue;
      const [joinedMs, role, details] = JSON.parse(record) as [number, S.Member['role'], string];
      members.push({ id: format === 1 ? unquote(id)! : id, role, details, silentMs: silenceOf(leaseEndMs) });
      joinedAt.set(members.at(-1)!, joinedMs);
    }
    members.sort((a, b) => joinedAt.get(a)! - joinedAt.get(b)! || (a.id < b.id ? -1 : 1));
  }
  if (before)
    members = withSilences(members, new Map(pairsOf(silent).map(([id, endMs]) => [id, silenceOf(Number(endMs))])));
  const isSame = owners.length === 0 ? before !== undefined : revision === known?.revision;
  return {
    ...{ worldMs, format, schemaHash: unquote(schemaHash), members, revision, change },
    regions: isSame ? known!.regions : withOwners(before?.regions ?? [], owners, format),
    plan: planAfter(plan, known?.plan),
    areas: planAfter(areas, known?.areas),
    ...{ deadLetters, droppedOutputs, era, birthMs, patch },
  };
}

function planAfter([whole, edits]: PlanChange, known: string | null = null): string | null {
  return edits ? withEdits(known!, edits) : whole === undefined ? known : unquote(whole);
}

function withSilences(members: S.ClusterState['members'], silences: Map<string, number>): S.ClusterState['members'] {
  if (silences.size === 0 && members.every(({ silentMs }) => silentMs === 0)) return members;
  return members.map((member) => {
    const silentMs = silences.get(member.id) ?? 0;
    if (silentMs === member.silentMs) return member;
    const copy = { ...member, silentMs };
    joinedAt.set(copy, joinedAt.get(member)!);
    return copy;
  });
}

function withOwners(known: readonly S.RegionOwner[], changed: string[], format: number): S.RegionOwner[] {
  const owners = new Map(known.map((owner) => [owner.region, owner]));
  for (const [region, text] of pairsOf(changed)) owners.set(Number(region), parseOwner(Number(region), text, format));
  return [...owners.values()].sort((a, b) => a.region - b.region);
}

/** Format 1 wrote `[epoch, sequence, schemaVersion, owner]`, and its owners are gone once the world is upgraded. */
function parseOwner(region: number, text: string, format: number): S.RegionOwner {
  const record = JSON.parse(text) as { epoch: number; owner?: string } | [number, unknown, unknown, string | null];
  if (Array.isArray(record)) return { region, zoneId: format === 1 ? record[3] : null, epoch: record[0] };
  return { region, zoneId: record.owner ?? null, epoch: record.epoch };
}

export type BeatScriptReply = [
  report: ReportReply,
  unread: string[],
  ended: string[],
  intact: number,
  offers: [string, string][],
  queues: [number, number, number],
  summons: string[],
];

export function parseBeat(
  [report, unread, ended, intact, offers, queues, summons]: BeatScriptReply,
  known?: S.ClusterState,
): S.BeatReply {
  return {
    ...parseReport(report, known),
    unread: new Map(
      pairsOf(unread)
        .map(([region, end]) => [Number(region), Number(end)] as const)
        .sort(([a], [b]) => a - b),
    ),
    ended: ended.map(Number),
    intact: intact === 1,
    offers: offers.map(([id, name]) => [Number(id), name]),
    queues: parseQueues(queues),
    summons: summons.sort(),
  };
}

export function parseQueues([depth, ageMs, broken]: [number, number, number]): S.Queues {
  return { depth, ageMs, broken };
}

/** Takes the reply of HGETALL, or of anything else that has names and values by turns. */
export function pairsOf(list: readonly string[]): [string, string][] {
  return list.flatMap((name, i) => (i % 2 === 0 ? [[name, list[i + 1]] as [string, string]] : []));
}
