/** Empties a list that is filled again at once. Setting its length to 0 would free its storage, through a slow call. */
export function empty(list: unknown[]): void {
  while (list.length > 0) list.pop();
}
