/** A plan is a list with commas. This names the items that differ, or is empty if the whole plan would be as short. */
export function editsBetween(before: string, after: string): string {
  const [old, items] = [before.split(','), after.split(',')];
  const edits = JSON.stringify(items.flatMap((item, place) => (item === old[place] ? [] : [[place, item]])));
  return old.length === items.length && edits.length < after.length ? edits : '';
}

export function withEdits(plan: string, edits: string): string {
  const items = plan.split(',');
  for (const [place, item] of JSON.parse(edits) as [number, string][]) items[place] = item;
  return items.join(',');
}
