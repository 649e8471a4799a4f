import * as v from 'valibot';

/** What an inbox or a mailbox holds. */
export type Entry =
  | { type: 'session' | 'undeliverable'; value: unknown }
  | { type: 'entity'; value: unknown; turnedBack?: true }
  /** `offline` is the player of the avatar that it is for, if that is put away. */
  | { type: 'letter'; value: unknown; offline?: string }
  /** `closed` says that the instance which it is in has closed. */
  | { type: 'sleeper'; id: number; row: string; closed?: boolean }
  | { type: 'alarm'; name: string }
  | { type: 'eviction'; player: string };

const PAIR = v.tuple([v.string(), v.string()]);
const SLEEPER = v.tuple([v.string(), v.string(), v.optional(v.boolean())]);
const ADMITTED = v.tuple([v.string(), v.string(), v.string(), v.boolean(), v.string()]);
const FILED = v.object({
  number: v.number(),
  time: v.optional(v.number()),
  returned: v.optional(v.string()),
  letter: v.string(),
});

/**
 * An entry is one letter, then JSON. `E`, `L` and `S` hold an entity, a letter and a session as their writer gave them.
 * The store never edits those, so what it has to add goes beside them in an array: `R` is a letter that it returns, and
 * `A` a login that it has admitted. `U` is a letter that it can neither deliver nor return, and `O` wraps one for an
 * avatar that is put away. `K` is a sleeper's row, and `W` names one whose timer is due. `B` is an
 * entity that could not get into an instance.
 * `X` names a player whose avatar is to be put away. Throws if the entry is none of
 * these.
 */
export function openEntry(entry: string): Entry {
  const value: unknown = JSON.parse(entry.slice(1));
  switch (entry[0]) {
    case 'E':
      return { type: 'entity', value };
    case 'B':
      return { type: 'entity', value, turnedBack: true };
    case 'L':
      return { type: 'letter', value };
    case 'S':
      return { type: 'session', value };
    case 'R':
    case 'U': {
      const [returned, letter] = v.parse(PAIR, value);
      const type = entry[0] === 'R' ? 'letter' : 'undeliverable';
      return { type, value: { ...(JSON.parse(letter) as object), ...(returned !== '' && { returned }) } };
    }
    case 'O': {
      const [player, inner] = v.parse(PAIR, value);
      return { ...openEntry(inner), offline: JSON.parse(player) as string } as Entry;
    }
    case 'K': {
      const [id, row, closed] = v.parse(SLEEPER, value);
      return { type: 'sleeper', id: Number(id), row, closed };
    }
    case 'X':
      return { type: 'eviction', player: v.parse(v.string(), value) };
    case 'W':
      return { type: 'alarm', name: entry.slice(1) };
    default: {
      const [id, session, connection, create, details] = v.parse(ADMITTED, value);
      const admission = { id: Number(id), session: Number(session), connection: Number(connection), create };
      return { type: 'session', value: { ...admission, ...(JSON.parse(details) as object) } };
    }
  }
}

/** A dead letter with its `number` and `time`. Format 1 filed the letter alone, so its position is its number. */
export function openDeadLetter(entry: string, position: number): Record<string, unknown> & { number: number } {
  const value = JSON.parse(entry) as object;
  if (!v.is(FILED, value)) return { ...value, number: position + 1 };
  const { letter, ...filing } = value;
  return { ...(JSON.parse(letter) as object), ...filing };
}
