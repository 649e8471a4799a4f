import { type Identity, isKeyAddress, type KeyAddress, type Target } from '../model/identity.ts';
import type { Model } from '../model/model.ts';
import type { Named } from '../schema/layout.ts';
import type { MapKey } from '../schema/sorted-map.ts';
import type { Value } from '../schema/spec.ts';
import type { StoredAnswer } from '../store/staff-store.ts';
import type { Admission, Post } from '../store/store.ts';
import { homeOf } from './targets.ts';

/** A message, as it is stored and routed. */
export interface Letter {
  /** Set when it is on its way back to `from`: why it could not be delivered. */
  returned?: string;
  /** The schema's version when it was sent. */
  v: number;
  name: string;
  payload: Named;
  /** Null for the back end. */
  from: Identity | null;
  to: Target | null;
  /** The first tick at which it may be delivered. */
  due: number;
  laps?: Laps;
  /** Absent for 'wait'. */
  offline?: 'return' | 'wake';
  /** The sender's player, if it is an avatar, and whether that was logged out. */
  player?: string;
  woken?: boolean;
  /** A keyed sender's, if it has been written. */
  life?: number;
  ask?: Ask;
  /** Set on an answer, whose name and payload are those of a reply. */
  answer?: Answer;
  /** In a world that has gone back: the version and the payload that a later schema gave it. */
  later?: { v: number; payload: Named };
  /** Only that schema can take it. It is `overdue` once it has been put off for that reason. */
  unknown?: boolean;
  overdue?: boolean;
}

/** What an ask takes along. */
export interface Ask {
  /** How many asks have led to it, itself included. */
  hops: number;
  /** The command that waits for the answer, if any does. */
  command?: { session: number; number: number };
  /** Where a back end waits for it instead. */
  ticket?: string;
  /** Its avatar and then each forwarder, with the command or message that it was handling. The answer goes by the last. */
  path: { to: Identity; name: string }[];
}

export interface Answer {
  status: 'done' | 'returned' | 'unknown';
  reason?: string;
}

/** An answer as the store keeps it for a back end. */
export function storedAnswerOf(ticket: string, answer: Answer, reply: Named = {}): StoredAnswer {
  return { ticket, text: JSON.stringify({ ...answer, reply }), cameBack: answer.status === 'returned' };
}

export function isAwaited(ask: Ask | undefined): boolean {
  return ask?.command !== undefined || ask?.ticket !== undefined;
}

/** Whether a back end has sent this very message, and waits to hear of it. */
export function isBackEndsAsk({ ask, answer }: Letter): boolean {
  return ask?.ticket !== undefined && ask.path.length === 0 && !answer;
}

/** A region that has sent something on because its target was not there, and how often in a row it has. */
export type Laps = [region: number, count: number];

/** A target that is on its way is met on the next lap. One that is never met was lost to a damaged row. */
const MAX_LAPS = 8;

/** Null if it has gone round too often. */
export function nextLap(laps: Laps | undefined, region: number): Laps | null {
  const count = laps?.[0] === region ? laps[1] + 1 : 1;
  return count > MAX_LAPS ? null : [region, count];
}

export function recipientOf(letter: Letter): Target | null {
  return letter.returned === undefined ? letter.to : letter.from;
}

/** A return or an answer. It is never refused, and has no way back. */
export function isComingBack({ returned, answer }: Letter): boolean {
  return returned !== undefined || answer !== undefined;
}

/** Whether it must not wait for a login when it comes back: its sender ran without one, or others wait behind that. */
function wakesSender({ woken, ask }: Letter): boolean {
  return woken === true || (ask !== undefined && ask.path.length > (ask.command ? 1 : 0));
}

/** What becomes of it if its recipient is logged out when it falls due. Undefined is to wait. */
export function offlineOf(letter: Letter): Letter['offline'] {
  return isComingBack(letter) ? (wakesSender(letter) ? 'wake' : undefined) : letter.offline;
}

export function postOf(letter: Letter, model: Model, tick: number, seenIn?: number): Post {
  const placeOf = <Other extends Target | null>(target: Other): Exclude<Other, KeyAddress> | { region: number } =>
    isKeyAddress(target) ? { region: homeOf(target, model) } : (target as Exclude<Other, KeyAddress>);
  const offline = offlineOf(letter);
  return {
    kind: isComingBack(letter) ? 'return' : 'message',
    to: placeOf(recipientOf(letter)),
    body: JSON.stringify(letter),
    sender: placeOf(letter.from) ?? undefined,
    seenIn,
    // Whether a timer's target is offline can be judged only when it is due, and a region has to hold it until then.
    offline: offline && letter.due > tick + 1 ? 'wake' : offline,
    wakesSender: wakesSender(letter),
    awaited: isAwaited(letter.ask),
  };
}

/** What a gateway knows of a login. */
export interface LoginDetails {
  player: string;
  claims: Record<string, unknown>;
  params: Named;
  gateway: string;
  seat: number;
}

/** Tells an avatar where its player is connected. */
export type SessionEntry = Admission & LoginDetails & { create: boolean; laps?: Laps };

export interface OutputEntry {
  /** Unique in the world. */
  id: string;
  v: number;
  from: Identity;
  /** The sender's, if it is an avatar. */
  player?: string;
  /** Unix time. Format 1 has none. */
  time?: number;
  payload: Named;
}

/** What one call has done to an entity's audited fields. A change of a map's entry ends in its key. */
export type HistoryEntry = [
  time: number,
  rule: string,
  from: Identity | null,
  payload: Named | null,
  changes: [field: string, before: Value, after: Value, key?: MapKey][],
];
