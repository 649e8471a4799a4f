import type { Id } from 'shardless';

/** For a player, or for a party's roster. */
export function hasMate({ mates }: { mates: readonly { id: Id | null }[] }, id: Id | null): boolean {
  return mates.some((mate) => mate.id === id);
}
