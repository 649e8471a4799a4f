import type { HistoryEntry } from '../../../lib/cluster/entries.ts';
import { homeOf } from '../../../lib/cluster/targets.ts';
import { isKeyAddress, nameOf, type Target } from '../../../lib/model/identity.ts';
import type { Model } from '../../../lib/model/model.ts';
import type { Schema } from '../../../lib/schema/schema.ts';
import type * as T from '../../../lib/schema/types.ts';
import { refuse } from '../../../lib/schema/values.ts';
import { LIMITS, type Store } from '../../../lib/store/store.ts';

/** One change of an audited field, or of one entry of an audited map. */
export interface Change<S extends Schema = Schema> {
  /** In milliseconds of Unix time. */
  readonly time: number;
  readonly field: string;
  /** For a map, where `before` or `after` is null if it had no such entry. */
  readonly key?: number | string;
  readonly before: unknown;
  readonly after: unknown;
  /** Such as `player.commands.give`. */
  readonly rule: string;
  /** The sender of the message that was handled. Null for the back end, and for any other rule. */
  readonly from: T.Sender<S> | null;
  readonly payload: Readonly<Record<string, unknown>> | null;
}

export interface HistoryOptions {
  field?: string;
  /** A `Date`, or milliseconds of Unix time. */
  since?: Date | number;
}

/** Oldest first. */
export async function readHistory(
  store: Store,
  model: Model,
  target: Target,
  options: HistoryOptions,
): Promise<Change[]> {
  const { field: wanted, since = 0 } = options;
  if (!Number.isFinite(since instanceof Date ? +since : since))
    refuse('since', 'a Date, or milliseconds of Unix time', since);
  const { nowMs, entries } = await store.readHistory(
    nameOf(target),
    isKeyAddress(target) ? homeOf(target, model) : undefined,
  );
  const oldest = Math.max(+since || -Infinity, nowMs - LIMITS.historyMs);
  // Those from two partitions can arrive out of order.
  const calls = entries.map((text) => JSON.parse(text) as HistoryEntry).sort(([a], [b]) => a - b);
  return calls.flatMap(([time, rule, from, payload, changes]) => {
    return changes
      .filter(([field]) => time >= oldest && field === (wanted ?? field))
      .map(
        ([field, before, after, key]) =>
          ({ time, field, ...(key !== undefined && { key }), before, after, rule, from, payload }) as Change,
      );
  });
}
