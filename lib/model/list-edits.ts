import type { Values } from '../schema/spec.ts';
import { sameValue } from '../schema/values.ts';
import type { BitWriter } from './bits.ts';
import type { FieldCodec } from './changed-record.ts';
import { PUTS, TAKES } from './list-codec.ts';

/** The search for where two lists agree again passes over this many items at most, and compares this many from there. */
const FURTHEST = 32;
const CONVINCING = 8;

/** `kept` counts the items before it that stay. */
type ListEdit = [kept: number, action: number];

/** Writes a changed list as what has changed in it. False if that is too much, and the whole list must follow. */
export function writeListEdits(out: BitWriter, item: FieldCodec, old: Values, items: Values): boolean {
  const script = editsBetween(old, items);
  out.flag(script !== null);
  if (!script) return false;
  out.golomb(script.length, 1);
  let [from, to] = [0, 0];
  for (const [kept, action] of script) {
    out.golomb(kept, 2);
    out.bits(action, 2);
    from += kept;
    to += kept;
    const replaced = action & TAKES ? old[from++] : undefined;
    if (action & PUTS) item.write(out, items[to++], replaced);
  }
  return true;
}

/** Greedy, and exact for one edit. Null if there would be more edits than half of the new items, and one. */
function editsBetween(old: Values, items: Values): ListEdit[] | null {
  let [oldEnd, end] = [old.length, items.length];
  let [from, to, kept] = [0, 0, 0];
  const skipSame = (): void => {
    for (; from < oldEnd && to < end && sameValue(old[from], items[to]); from++, to++) kept++;
  };
  const agreement = (taken: number, put: number): number => {
    const most = Math.min(CONVINCING, oldEnd - from - taken, end - to - put);
    let run = 0;
    while (run < most && sameValue(old[from + taken + run], items[to + put + run])) run++;
    return run;
  };
  skipSame();
  for (; oldEnd > from && end > to && sameValue(old[oldEnd - 1], items[end - 1]); oldEnd--) end--;

  const script: ListEdit[] = [];
  for (; from < oldEnd || to < end; skipSame()) {
    let [action, count] = [(from < oldEnd ? TAKES : 0) | (to < end ? PUTS : 0), 1];
    // The best way on is the one with the most agreement for each edit.
    for (let far = 1, best = agreement(1, 1); far <= FURTHEST && best < CONVINCING / far; far++) {
      const [taking, putting] = [agreement(far, 0) / far, agreement(0, far) / far];
      if (Math.max(taking, putting) <= best) continue;
      [action, count, best] = [taking > putting ? TAKES : PUTS, far, Math.max(taking, putting)];
    }
    for (; count > 0; count--, kept = 0) {
      script.push([kept, action]);
      if (action & TAKES) from++;
      if (action & PUTS) to++;
    }
    if (script.length > 1 + items.length / 2) return null;
  }
  return script;
}
