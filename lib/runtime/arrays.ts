/** Empties a list that is filled again at once. Setting its length to 0 would free its storage, through a slow call. */
export function empty(list: unknown[]): void {
  while (list.length > 0) list.pop();
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}
