/**
 * A JSON object on its way to an entity.
 * - A `message` that can't be delivered goes back to `sender`, as 'missing' or 'full'. A player who never logged in has
 *   a mailbox only for messages without a sender.
 * - A `return` that can't be delivered is a dead letter.
 * - A `session` wakes an avatar that was put away, and is dropped if there is none.
 */
export interface Post {
  kind: 'message' | 'return' | 'session';
  to: number | { player: string } | { region: number } | null;
  body: string;
  sender?: number | { region: number };
  /** For an avatar that is put away: a failure, or a way through its region. Otherwise its mailbox. */
  offline?: 'return' | 'wake';
  /** It is to come back with `offline: 'wake'`. */
  wakesSender?: boolean;
  /** Somebody waits to hear of it. So it goes back to the region that posted it, rather than become a dead letter. */
  awaited?: boolean;
  /** Where the sender saw the target. Used when the directory does not know the id, whose spawn may be uncommitted. */
  seenIn?: number;
}

export type LogName = 'dead' | `dead:${string}` | 'broadcasts' | `output:${string}`;
