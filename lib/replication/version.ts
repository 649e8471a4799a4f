import type { Values } from '../schema/spec.ts';
import type { KindModel } from '../model/model.ts';
import type { Units } from '../model/units.ts';
import type { AnyEntity } from '../model/state.ts';
import { Track } from './track.ts';

/** Where a gateway keeps the bits that lead from a version to `cachedFor`. See `DeltaCache`. */
export interface CacheSlot {
  cachedFor: Version | null;
  cacheWord: number;
  cacheBits: number;
}

/** An entity's public state from one tick until its next change. Everyone who needs it shares the one object. */
export class Version implements CacheSlot {
  cachedFor: Version | null = null;
  cacheWord = 0;
  cacheBits = 0;
  /** Protocol 1 spells a change otherwise, and so has a slot of its own. */
  firstSlot: CacheSlot | null = null;

  constructor(
    readonly id: number,
    readonly kind: KindModel,
    /** The tick at which its owner published it. Of two versions, the one with the later tick is the truth. */
    readonly tick: number,
    readonly track: Track,
    readonly values: Values,
  ) {}
}

/** The same state, standing still from `tick` on, for an entity whose owner has gone quiet. */
export function stoppedAt(version: Version, tick: number): Version {
  const { id, kind, track, values } = version;
  return track.moving
    ? new Version(id, kind, version.tick, Track.still(tick, track.fineAt(tick), track.leaps), values)
    : version;
}

/** Versions in ascending order of id. */
export type VersionList = readonly Version[];

/** The index of `id` in a list sorted by id, or else of the first entry beyond it. */
export function placeOf(list: readonly { readonly id: number }[], id: number, length = list.length): number {
  let low = 0;
  let high = length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (list[middle].id < id) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function findById<T extends { readonly id: number }>(list: readonly T[], id: number): T | undefined {
  const place = placeOf(list, id);
  return place < list.length && list[place].id === id ? list[place] : undefined;
}

/** One entity's part in a snapshot: its new version, or null if it has left. */
export interface Edit {
  readonly id: number;
  readonly version: Version | null;
}

/** The gateway and the client both build a view this way, and so agree on it. */
export function applyEdits(list: VersionList, edits: readonly Edit[]): VersionList {
  if (edits.length === 0) return list;
  // A copy and a few searches read far less memory than a merge would, since most lists have few edits.
  const result = list.slice();
  for (const { id, version } of edits) {
    const place = placeOf(result, id);
    const present = place < result.length && result[place].id === id;
    if (version === null) result.splice(place, present ? 1 : 0);
    else if (present) result[place] = version;
    else result.splice(place, 0, version);
  }
  return result;
}

/** Sets an object's coordinates to those of a track at a tick. */
function placeOn(target: AnyEntity, track: Track, tick: number, units: Units): void {
  target.x = units.x.fromTrack(track.xAt(tick));
  target.y = units.y.fromTrack(track.yAt(tick));
  if (units.elevated) target.z = units.z.fromTrack(track.zAt(tick));
}

/** An entity as other entities and clients see it. */
export function viewOf(version: Version, tick: number, units: Units): AnyEntity {
  const view: AnyEntity = { id: version.id, kind: version.kind.name };
  placeOn(view, version.track, tick, units);
  const { names } = version.kind.shown;
  for (let i = 0; i < names.length; i++) view[names[i]] = version.values[i];
  return view;
}
