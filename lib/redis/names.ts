import calculateSlot from 'cluster-key-slot';
import { SetupError } from '../runtime/errors.ts';

export const SLOTS = 16_384;

export const slotOf: (key: string) => number = calculateSlot;

/** The braces are a hash tag, which keeps a partition's keys in one slot. The world's root has the empty `tag`. */
export function keyPrefix(world: string, tag = ''): string {
  return `{shardless:${checked(world)}${tag}}:`;
}

/** Pub/sub ignores the database, so its number is part of the name. */
export function channelPrefix(world: string, db: number, family: 'bus' | 'bell'): string {
  return `shardless:${checked(world)}:${db}:${family}:`;
}

/** On a cluster, each of the bus's channels is in a slot of its own. */
export function shardedChannel(world: string, channel: string): string {
  return `${keyPrefix(world, `:${channel}`)}bus`;
}

/** Each is in the middle half of an equal share of the slots, so that shards with equal shares get equally many. The first is in the root's share, since no process starts without either. */
export function spreadTags(world: string, count: number, generation: number): string[] {
  const shareOf = (tag: string): number => (slotOf(keyPrefix(world, tag)) * count) / SLOTS;
  const first = Math.floor(shareOf(''));
  return Array.from({ length: count }, (_, partition) => {
    for (let salt = 0; ; salt++) {
      const tag = `:${generation}.${partition}.${salt}`;
      if (Math.abs(shareOf(tag) - ((first + partition) % count) - 0.5) < 0.25) return tag;
    }
  });
}

function checked(world: string): string {
  if (/^[A-Za-z0-9_.-]{1,64}$/.test(world)) return world;
  throw new SetupError(
    `${JSON.stringify(world)} can't be a world's name. Use 1 to 64 of the characters A-Z, a-z, 0-9, "_", "." and "-"`,
  );
}
