import { type Letter, postOf } from '../../../lib/cluster/entries.ts';
import type { Target } from '../../../lib/model/identity.ts';
import type { Model } from '../../../lib/model/model.ts';
import type { Schema } from '../../../lib/schema/schema.ts';
import type * as T from '../../../lib/schema/types.ts';
import { isId, refuse } from '../../../lib/schema/values.ts';
import { openDeadLetter } from '../../../lib/store/entries.ts';
import type { Post, Store } from '../../../lib/store/store.ts';
import { deadEntriesOf } from './logs.ts';

/** A message that could be neither delivered nor returned, as it was stored. */
export interface DeadLetter<S extends Schema = Schema> {
  /** Counts from 1 in the world's life. */
  readonly number: number;
  /** When it was filed, in milliseconds of Unix time. Null if that was by a release that kept no time. */
  readonly time: number | null;
  readonly name: string;
  readonly payload: Readonly<Record<string, unknown>>;
  readonly from: T.Sender<S> | null;
  readonly to: T.Target<S>;
  /** Why it was not delivered. */
  readonly reason: string;
}

/** One whose target was never met has what its `returned` `was` before. */
type Filed = Partial<Letter> & { number: number; time?: number; was?: string | null };

/** All that are kept, oldest first. */
export async function readDeadLetters(store: Store): Promise<DeadLetter[]> {
  const letters = new Map<number, DeadLetter>();
  for await (const { text, position } of deadEntriesOf(store)) {
    const { number, time = null, ...stored } = openDeadLetter(text, position) as Filed;
    // What has no name is the row of an entity that could not be migrated.
    const { name = '(entity)', payload = stored, from = null, to = null, returned = 'migrate' } = stored;
    letters.set(number, { number, time, name, payload, from, to, reason: returned } as DeadLetter);
  }
  return [...letters.values()].sort((a, b) => a.number - b.number);
}

/** Deletes a dead letter, and in the same step posts what `postsOf` makes of it. False if there is none of that number. */
export async function takeDeadLetter(
  store: Store,
  number: unknown,
  postsOf: (filed: Filed) => Post[] = () => [],
): Promise<boolean> {
  if (!isId(number)) refuse("a dead letter's number", 'a whole number, 1 or more', number);
  for await (const { log, text, position } of deadEntriesOf(store)) {
    const filed = openDeadLetter(text, position) as Filed;
    if (filed.number === number && (await store.editLog(log, position, text, '', postsOf(filed)))) return true;
  }
  return false;
}

/** It resumes where it failed, unless it is given another target. */
export function retryOf(filed: Filed, model: Model, to: Target | undefined): Post {
  const { number, v, name, payload, from = null, later, offline, player, woken, life, was } = filed;
  if (name === undefined || v === undefined)
    throw new Error(`the dead letter ${number} is no message, so it can only be dropped`);
  const isNew = to !== undefined || from === null;
  const returned = isNew ? undefined : was === undefined ? filed.returned : (was ?? undefined);
  const letter = {
    returned,
    v,
    name,
    payload: payload!,
    later,
    from,
    to: to ?? filed.to ?? null,
    due: 0,
    offline,
    player,
    woken,
    life,
  };
  return postOf(letter, model, 0);
}
