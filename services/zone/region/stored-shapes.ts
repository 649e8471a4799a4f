import * as v from 'valibot';
import type { Letter, SessionEntry } from '../../../lib/cluster/entries.ts';
import { PATIENCE } from '../../../lib/cluster/link/input-rows.ts';
import { isPlayerId } from '../../../lib/cluster/targets.ts';
import { LEAPS } from '../../../lib/replication/track.ts';
import type { Named } from '../../../lib/schema/layout.ts';
import type { Player } from '../../../lib/schema/rules.ts';
import type { MapKey } from '../../../lib/schema/sorted-map.ts';
import { isRecord, type Value, type Values } from '../../../lib/schema/spec.ts';
import { isId } from '../../../lib/schema/values.ts';

// Only zones write these. They are checked all the same, so that a bad restore or an edit by hand is named at once,
// and does not stop a tick later on. The game's own fields are checked against the schema when they are loaded.

const whole = v.custom<number>(Number.isSafeInteger);
const count = v.custom<number>((value) => Number.isSafeInteger(value) && (value as number) >= 0);
const id = v.custom<number>(isId);
const player = v.custom<string>(isPlayerId);
const named = v.custom<Named>(isRecord);
const laps = v.optional(v.tuple([count, count]));

const address = v.object({ kind: v.string(), key: v.string() });
const identity = v.union([id, address]);
const flag = v.optional(v.boolean());
const name = v.custom<string>(isTargetName);
/** By field: each map's entries. Their keys and values are checked against the schema. */
const MAPS = v.record(
  v.string(),
  v.custom<[MapKey, Value][]>((entries) => Array.isArray(entries) && entries.every(Array.isArray)),
);

/** The `id` is set once the entity has been in that instance. */
const SITE = { id: v.optional(count), name: v.string(), key: v.nullable(v.string()) };
const SPOT = v.object({ ...SITE, x: v.number(), y: v.number(), z: v.optional(v.number()) });
const DESTINATION = v.object({
  ...SITE,
  /** Where it goes back to, if it can't get in. */
  from: v.optional(SPOT),
  /** It is new, and so opens no instance. */
  spawned: flag,
});

const OUTCOME = v.object({
  number: count,
  status: v.picklist(['done', 'rejected', 'failed', 'unknown', 'returned', 'pending']),
  asked: flag,
  reason: v.optional(v.string()),
  name: v.optional(v.string()),
  result: v.optional(named),
});

const LETTER = v.object({
  returned: v.optional(v.string()),
  v: count,
  name: v.string(),
  payload: named,
  from: v.nullable(identity),
  to: v.union([v.nullable(id), v.object({ player }), address]),
  due: v.number(),
  laps,
  offline: v.optional(v.picklist(['return', 'wake'])),
  player: v.optional(player),
  woken: flag,
  life: v.optional(count),
  later: v.optional(v.object({ v: count, payload: named })),
  unknown: flag,
  overdue: flag,
  ask: v.optional(
    v.object({
      hops: count,
      command: v.optional(v.object({ session: count, number: count })),
      ticket: v.optional(v.string()),
      path: v.array(v.object({ to: identity, name: v.string() })),
    }),
  ),
  answer: v.optional(v.object({ status: v.picklist(['done', 'returned', 'unknown']), reason: v.optional(v.string()) })),
});

const CONNECTION = { session: count, connection: count, gateway: v.string(), seat: count };

const LOGIN = v.object({ ...CONNECTION, id, create: v.boolean(), player, claims: named, params: named, laps });

const AVATAR = v.object({
  ...CONNECTION,
  player: v.object({ id: player, claims: v.custom<Player['claims']>(isRecord) }),
  /** `connected` has run, and `disconnected` has not. */
  open: v.boolean(),
  /** Why this session was ended, if a rule ended it. */
  kicked: v.optional(v.string()),
  lastCommand: count,
  outcomes: v.array(OUTCOME),
  /** The commands that have asked, from then until the client is known to have their answers. */
  asks: v.optional(v.array(OUTCOME)),
  /** The names of what it watches. Absent until this session first does. */
  watches: v.optional(v.array(name)),
  /** Where it last stood outside an instance, while it is in one. */
  home: v.optional(SPOT),
  lastEvent: count,
  events: v.array(v.object({ number: count, from: count, name: v.string(), payload: named })),
});

const CARRY = v.object({
  /** The last tick that the old owner ran. */
  tick: count,
  schema: v.string(),
  /** The arguments of `Track`. Absent after a teleport. */
  track: v.optional(v.tuple([whole, whole, whole, whole, whole, whole, whole])),
  leaps: v.optional(v.pipe(count, v.ltValue(LEAPS))),
  members: v.optional(v.array(id)),
  input: v.optional(
    // Infinity is stored as null.
    v.object({
      applied: count,
      guessed: count,
      values: v.custom<Values>(Array.isArray),
      viewTick: v.nullable(v.number(), Infinity),
      // Format 1 has none of these.
      lead: v.optional(count, 0),
      newest: v.optional(count, 0),
      patience: v.optional(v.enum(PATIENCE), PATIENCE.protocol1),
    }),
  ),
  ticksUnseen: v.optional(count),
  /** Nearby events that wait for its first tick in a region: tick, serial, and the message in base 64. */
  events: v.optional(v.array(v.tuple([count, count, v.string()]))),
});

const WOKEN = v.object({
  name,
  /** Its row is on its way from the store, and this one only holds its place. */
  waking: flag,
  /** Tells a keyed entity from what had its address before a despawn. Absent until it is written. */
  life: v.optional(count),
  /** What an avatar takes back to sleep as it is: its id, its session, the mail that waits for a login, and its space. */
  kept: v.optional(
    v.object({ id, avatar: AVATAR, mail: v.array(LETTER), space: v.optional(DESTINATION), closed: flag }),
  ),
});

const ROW = v.object({
  /** Only in a row that travels or sleeps. Absent for the main space. */
  space: v.optional(DESTINATION),
  /** The schema's version when it was written. */
  v: count,
  id: v.custom<number>((value) => isId(value) || isId(-(value as number))),
  kind: v.string(),
  x: v.number(),
  y: v.number(),
  z: v.optional(v.number()),
  fields: named,
  /** They are empty here if they are stored `apart`. */
  maps: v.optional(MAPS),
  apart: flag,
  woken: v.optional(WOKEN),
  /** Only in a row that travels or sleeps, and in one of format 1. A region stores these two apart. */
  mail: v.optional(v.array(LETTER)),
  avatar: v.optional(AVATAR),
  carry: v.optional(CARRY),
});

/** An entity as it is stored. Everything goes by name and in world units, so that a schema can change. */
export type Row = v.InferOutput<typeof ROW>;
/** The stored part of an avatar, beside its fields. Seat 0 is nowhere. */
export type AvatarRecord = v.InferOutput<typeof AVATAR>;
/** What a region knows of a keyed entity, or of an avatar that is logged out, beside its fields. */
export type WokenRecord = v.InferOutput<typeof WOKEN>;
/** A point in a space, in world units. */
export type Spot = v.InferOutput<typeof SPOT>;
export type Destination = v.InferOutput<typeof DESTINATION>;
export type StoredMaps = v.InferOutput<typeof MAPS>;
/** What makes a change of owner invisible. It is of use only right after its tick, and under the same schema. */
export type Carry = v.InferOutput<typeof CARRY>;

function checker<Shape extends v.GenericSchema>(what: string, shape: Shape): (value: unknown) => v.InferOutput<Shape> {
  return (value) => {
    const result = v.safeParse(shape, value, ABORT_EARLY);
    if (result.success) return result.output;
    const path = v.getDotPath(result.issues[0]);
    const why = path === null ? 'it is no JSON object' : `its "${path}" is missing or malformed`;
    throw new Error(`A stored ${what} is damaged: ${why}. It starts with ${JSON.stringify(value)?.slice(0, 60)}`);
  };
}

const ABORT_EARLY = { abortEarly: true };

export const checkRow = checker('entity', ROW);
export const checkMaps = checker('map', MAPS);
export const checkAvatar = checker('session', AVATAR);
export const checkLetter: (value: unknown) => Letter = checker('message', LETTER);
export const checkLogin: (value: unknown) => SessionEntry = checker('login', LOGIN);

/** What is not JSON stays text, which no check takes. */
export function parseStored(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

export function isTargetName(name: unknown): boolean {
  return typeof name === 'string' && v.is(v.union([id, player, v.tuple([v.string(), v.string()])]), parseStored(name));
}
