import { crc32 } from 'node:zlib';
import type { ClusterState, Store } from '../store/store.ts';
import { waitingIn } from './members.ts';

/** What the zones that wait with another schema have agreed on. The oldest of them writes it. */
export interface Patch {
  /** The hash and version of their schema, and the hash of the world's. */
  hash: string;
  version: number;
  from: string;
  /** The zones that ran the world when the first began to wait. It is loaded in a share for each, or in one. */
  zones: string[];
  /** By share: the waiting zone that loads it. */
  holders: (string | null)[];
  /** It waits for `now`, which has it go ahead with the zones that are there. */
  goesBack: boolean;
  now: boolean;
  /** The old zones stand still until this time of the world's, which also names the attempt. */
  stopUntil: number;
}

export function patchIn({ patch, schemaHash }: ClusterState): Patch | null {
  const parsed = patch === null ? null : (JSON.parse(patch) as Patch);
  return parsed?.from === schemaHash ? parsed : null;
}

/** The `stopUntil` of the standstill that is under way, or null. */
export function standstillIn(state: ClusterState): number | null {
  const stopUntil = patchIn(state)?.stopUntil ?? 0;
  return stopUntil > state.worldMs ? stopUntil : null;
}

/** Has the patch that waits go ahead with the zones that are there. False if none waits. */
export async function goAheadNow(store: Store): Promise<boolean> {
  for (;;) {
    const state = await store.look();
    const patch = waitingIn(state).length > 0 && patchIn(state);
    if (!patch) return false;
    if (patch.now || (await store.writePatch(JSON.stringify({ ...patch, now: true }), state.patch))) return true;
  }
}

/** The share that has what an old zone runs. One that has started since the patch began has none of its own. */
export function shareOf({ zones, holders }: Patch, zoneId: string): number {
  const share = zones.indexOf(zoneId);
  return share >= 0 ? share : crc32(zoneId) % holders.length;
}
