import type { Named } from '../schema/layout.ts';
import { isRecord } from '../schema/spec.ts';
import { isId, refuse } from '../schema/values.ts';
import type { Admission, Post } from '../store/store.ts';

export type Address = number | { player: string } | null;

/** A message, as it is stored and routed. */
export interface Letter {
  /** Set when it is on its way back to `from`: why it could not be delivered. */
  returned?: string;
  /** The schema's version when it was sent. */
  v: number;
  name: string;
  payload: Named;
  /** Null for the back end. */
  from: number | null;
  to: Address;
  /** The first tick at which it may be delivered. */
  due: number;
  laps?: Laps;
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

const MAX_PLAYER_LENGTH = 256;

export function isPlayerId(value: unknown): value is string {
  return (
    typeof value === 'string' && value !== '' && value.length <= MAX_PLAYER_LENGTH && !/\p{Surrogate}/u.test(value)
  );
}

export function acceptAddress(to: unknown): Address {
  if (to === null || isId(to)) return to;
  if (isRecord(to) && isPlayerId(to.player)) return { player: to.player };
  if (isRecord(to) && 'player' in to) {
    return refuse("a message's player", `a string of 1 to ${MAX_PLAYER_LENGTH} characters`, to.player);
  }
  return refuse("a message's target", "an entity's id, { player } or null", to);
}

export function recipientOf(letter: Letter): Address {
  return letter.returned === undefined ? letter.to : letter.from;
}

export function postOf(letter: Letter, seenIn?: number): Post {
  const kind = letter.returned === undefined ? 'message' : 'return';
  return { kind, to: recipientOf(letter), body: JSON.stringify(letter), sender: letter.from ?? undefined, seenIn };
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
  from: number;
  payload: Named;
}
