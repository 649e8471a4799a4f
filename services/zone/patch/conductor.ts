import { waitingIn, type WaitingZone, zonesIn } from '../../../lib/cluster/members.ts';
import { type Patch, patchIn, shareOf, standstillIn } from '../../../lib/cluster/patch.ts';
import { type ClusterState, LIMITS, type SchemaRecord, type Store } from '../../../lib/store/store.ts';
import type { Atlas } from '../../../lib/topology/atlas.ts';
import { shareOut } from './shares.ts';

/** The longest that the old zones stand still. It outlasts the lease of one that dies meanwhile. */
const STANDSTILL_MS = 5000;
/** After an attempt that has failed, the world plays this long before the next. */
const REST_MS = 5000;

/** What a waiting zone would make of the world. */
export interface Terms {
  from: string;
  record: SchemaRecord;
  version: number;
  goesBack: boolean;
}

/** Takes a patch a step further with each beat of the oldest waiting zone. It keeps nothing, so any other can go on. */
export async function conduct(store: Store, atlas: Atlas, terms: Terms, state: ClusterState): Promise<void> {
  const { from, record, version, goesBack } = terms;
  const { worldMs } = state;
  const old = zonesIn(state);
  const waiting = waitingIn(state).filter(({ waitsWith }) => waitsWith.hash === record.hash);
  const zones = old.filter(({ draining }) => !draining).map(({ id }) => id);
  const fresh = { hash: record.hash, version, from, zones, holders: [], goesBack, now: false, stopUntil: -REST_MS };
  const stored = patchIn(state);
  const before: Patch = stored?.hash === record.hash ? stored : fresh;

  // With no old zone left, waiting for more new ones would only keep the world down.
  const holders = holdersOf(before, waiting, before.now || (old.length === 0 && !goesBack));
  const patch = { ...before, holders };
  const shares = holders.map((holder) => waiting.find(({ id }) => id === holder));
  if (patch.stopUntil <= worldMs) {
    const isLoaded = shares.every((zone, share) => zone?.waitsWith.loaded.includes(share));
    const isSound = [...old, ...waiting].every(({ silentMs }) => silentMs < LIMITS.suspectMs);
    const isDue = (patch.now || !goesBack) && worldMs >= patch.stopUntil + REST_MS;
    if (isLoaded && isSound && isDue) patch.stopUntil = worldMs + STANDSTILL_MS;
  } else if (holders.join() !== before.holders.join()) patch.stopUntil = worldMs;
  else if (isStill(state) && shares.every((zone) => zone!.waitsWith.caughtUp === patch.stopUntil)) {
    await store.cutOver({
      record,
      patch: state.patch!,
      untilMs: patch.stopUntil,
      plan: JSON.stringify(shareOut(atlas, patch, state.regions).map((share) => holders[share])),
      heirs: old.map(({ id }) => [id, holders[shareOf(patch, id)]!]),
      successors: waiting.map(({ id }) => id),
    });
    return;
  }
  if (JSON.stringify(patch) !== state.patch) await store.writePatch(JSON.stringify(patch), state.patch);
}

/** Whether every old zone has stored all that it has, for the standstill that is under way. */
export function isStill(state: ClusterState): boolean {
  const stopUntil = standstillIn(state);
  return stopUntil !== null && zonesIn(state).every(({ stoodStill }) => stoodStill === stopUntil);
}

function holdersOf({ zones, holders }: Patch, waiting: readonly WaitingZone[], makesDo: boolean): (string | null)[] {
  const ids = waiting.map(({ id }) => id);
  const free = ids.filter((id) => !holders.includes(id));
  return Array.from({ length: Math.max(1, zones.length) }, (_, share) =>
    ids.includes(holders[share]!) ? holders[share] : (free.shift() ?? (makesDo ? ids[share % ids.length] : null)),
  );
}
