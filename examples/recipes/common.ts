import { t } from 'shardless';

export const WORLD = {
  world: { width: 512, height: 512, regions: [2, 2] },
  interest: { radius: 50 },
  avatar: 'player',
} as const;

/** It holds more than the whole world has, so a purse has room for whatever comes back. */
export const gold = t.int(0, 1e15);
export const item = t.int(1, 9999);
/** A token's `sub`, or a guest's name. */
export const playerId = t.string(256);

/** For a message that has come back because its target's mailbox is full. */
export const LATER = { afterTicks: 100 };
