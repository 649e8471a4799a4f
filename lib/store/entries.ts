import * as v from 'valibot';

/** What an inbox or a mailbox holds. */
export interface Entry {
  type: 'entity' | 'letter' | 'session';
  value: unknown;
}

const RETURNED = v.tuple([v.string(), v.string()]);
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
 * `A` a login that it has admitted. Throws if the entry is none of these.
 */
export function openEntry(entry: string): Entry {
  const value: unknown = JSON.parse(entry.slice(1));
  switch (entry[0]) {
    case 'E':
      return { type: 'entity', value };
    case 'L':
      return { type: 'letter', value };
    case 'S':
      return { type: 'session', value };
    case 'R': {
      const [returned, letter] = v.parse(RETURNED, value);
      return { type: 'letter', value: { ...(JSON.parse(letter) as object), returned } };
    }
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
