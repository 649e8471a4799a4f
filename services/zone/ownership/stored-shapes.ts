import { isPlayerId, type Letter, type SessionEntry } from '../../../lib/cluster/entries.ts';
import { isRecord } from '../../../lib/schema/spec.ts';
import { isId } from '../../../lib/schema/values.ts';
import type { Row } from './rows.ts';

// Only zones write these. They are checked all the same, so that a bad restore or an edit by hand is named at once,
// and does not stop a tick later on. The game's own fields are checked against the schema when they are loaded.

type Check = (value: unknown) => boolean;

const text: Check = (value) => typeof value === 'string';
const flag: Check = (value) => typeof value === 'boolean';
const whole: Check = Number.isSafeInteger;
const count: Check = (value) => whole(value) && (value as number) >= 0;
const anything: Check = (value) => value !== undefined;
const optional =
  (check: Check): Check =>
  (value) =>
    value === undefined || check(value);
const listOf =
  (check: Check): Check =>
  (value) =>
    Array.isArray(value) && value.every(check);

function faultIn(value: unknown, keys: Record<string, Check>): string | undefined {
  if (!isRecord(value)) return 'whole';
  for (const key in keys) if (!keys[key](value[key])) return key;
  return undefined;
}

const object =
  (keys: Record<string, Check>): Check =>
  (value) =>
    faultIn(value, keys) === undefined;
const sender: Check = (value) => value === null || isId(value);
const byPlayer = object({ player: isPlayerId });

const LETTER = {
  v: count,
  name: text,
  payload: isRecord,
  from: sender,
  to: (value: unknown) => sender(value) || byPlayer(value),
  due: (value: unknown) => typeof value === 'number',
  returned: optional(text),
};

const CONNECTION = { session: count, connection: count, gateway: text, seat: count };
const SESSION = { ...CONNECTION, id: isId, create: flag, player: isPlayerId, claims: isRecord, params: isRecord };
const STATUSES: unknown[] = ['done', 'rejected', 'failed', 'unknown'];

const ROW = {
  v: count,
  id: isId,
  kind: text,
  fields: isRecord,
  mail: optional(listOf(object(LETTER))),
  avatar: optional(
    object({
      ...CONNECTION,
      player: object({ id: isPlayerId, claims: isRecord }),
      open: flag,
      kicked: optional(text),
      lastCommand: count,
      outcomes: listOf(object({ number: count, status: (value) => STATUSES.includes(value), reason: optional(text) })),
      lastEvent: count,
      events: listOf(object({ number: count, from: count, name: text })),
    }),
  ),
  carry: optional(
    object({
      tick: count,
      schema: text,
      track: optional((value) => listOf(whole)(value) && (value as number[]).length === 7),
      members: optional(listOf(isId)),
      input: optional(object({ applied: count, guessed: count, values: Array.isArray, viewTick: anything })),
      ticksUnseen: optional(count),
      events: optional(listOf((value) => Array.isArray(value) && count(value[0]) && count(value[1]) && text(value[2]))),
    }),
  ),
};

function parser<Shape>(what: string, keys: Record<string, Check>): (json: string) => Shape {
  return (json) => {
    let value: unknown;
    try {
      value = JSON.parse(json);
    } catch {
      // Refused below.
    }
    const fault = faultIn(value, keys);
    if (fault === undefined) return value as Shape;
    const why = fault === 'whole' ? 'it is no JSON object' : `its "${fault}" is missing or malformed`;
    throw new Error(`A stored ${what} is damaged: ${why}. It starts with ${json.slice(0, 60)}`);
  };
}

export const parseRow = parser<Row>('entity', ROW);
export const parseLetter = parser<Letter>('message', LETTER);
export const parseSession = parser<SessionEntry>('login', SESSION);
