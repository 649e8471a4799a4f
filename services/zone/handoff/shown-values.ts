import type { KindModel } from '../../../lib/model/model.ts';
import type { Values } from '../../../lib/schema/spec.ts';
import { sameValue } from '../../../lib/schema/values.ts';

/** An entity's public values: `old` itself if they are the same. */
export function shownValues(kind: KindModel, values: Values, old: Values = kind.shown.initial): Values {
  const count = old.length;
  let same = 0;
  while (same < count && sameValue(old[same], values[same])) same++;
  if (same === count) return old;
  return count === values.length ? values : values.slice(0, count);
}
