import { SetupError } from '../runtime/errors.ts';

/** The braces are a hash tag, which keeps a world's keys in one slot. */
export function keyPrefix(world: string): string {
  return `{shardless:${checked(world)}}:`;
}

/** Pub/sub ignores the database, so its number is part of the name. */
export function channelPrefix(world: string, db: number, family: 'bus' | 'bell'): string {
  return `shardless:${checked(world)}:${db}:${family}:`;
}

function checked(world: string): string {
  if (/^[A-Za-z0-9_.-]{1,64}$/.test(world)) return world;
  throw new SetupError(
    `${JSON.stringify(world)} can't be a world's name. Use 1 to 64 of the characters A-Z, a-z, 0-9, "_", "." and "-"`,
  );
}
