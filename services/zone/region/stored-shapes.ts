import * as v from 'valibot';
import { isPlayerId, type Letter, type SessionEntry } from '../../../lib/cluster/entries.ts';
import { PATIENCE } from '../../../lib/cluster/link/input-rows.ts';
import type { Named } from '../../../lib/schema/layout.ts';
import type { Player } from '../../../lib/schema/rules.ts';
import { isRecord, type Values } from '../../../lib/schema/spec.ts';
import { isId } from '../../../lib/schema/values.ts';

// Only zones write these. They are checked all the same, so that a bad restore or an edit by hand is named at once,
// and does not stop a tick later on. The game's own fields are checked against the schema when they are loaded.

const whole = v.custom<number>(Number.isSafeInteger);
const count = v.custom<number>((value) => Number.isSafeInteger(value) && (value as number) >= 0);
const id = v.custom<number>(isId);
const player = v.custom<string>(isPlayerId);
const named = v.custom<Named>(isRecord);
const laps = v.optional(v.tuple([count, count]));

const LETTER = v.object({
  returned: v.optional(v.string()),
  v: count,
  name: v.string(),
  payload: named,
  from: v.nullable(id),
  to: v.union([v.nullable(id), v.object({ player })]),
  due: v.number(),
  laps,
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
  outcomes: v.array(
    v.object({
      number: count,
      status: v.picklist(['done', 'rejected', 'failed', 'unknown']),
      reason: v.optional(v.string()),
      name: v.optional(v.string()),
      result: v.optional(named),
    }),
  ),
  lastEvent: count,
  events: v.array(v.object({ number: count, from: count, name: v.string(), payload: named })),
});

const CARRY = v.object({
  /** The last tick that the old owner ran. */
  tick: count,
  schema: v.string(),
  /** The arguments of `Track`. Absent after a teleport. */
  track: v.optional(v.tuple([whole, whole, whole, whole, whole, whole, whole])),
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

const ROW = v.object({
  /** The schema's version when it was written. */
  v: count,
  id,
  kind: v.string(),
  x: v.number(),
  y: v.number(),
  z: v.optional(v.number()),
  fields: named,
  /** Only in a row that travels or sleeps, and in one of format 1. A region stores these two apart. */
  mail: v.optional(v.array(LETTER)),
  avatar: v.optional(AVATAR),
  carry: v.optional(CARRY),
});

/** An entity as it is stored. Everything goes by name and in world units, so that a schema can change. */
export type Row = v.InferOutput<typeof ROW>;
/** The stored part of an avatar, beside its fields. Seat 0 is nowhere. */
export type AvatarRecord = v.InferOutput<typeof AVATAR>;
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
