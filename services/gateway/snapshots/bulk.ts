import { BitWriter } from '../../../lib/model/bits.ts';
import type { FieldCodec } from '../../../lib/model/changed-record.ts';
import { editorsOf } from '../../../lib/model/editors.ts';
import { buildsOn } from '../../../lib/model/map-codec.ts';
import type { RecordCodec } from '../../../lib/model/record-codec.ts';
import { findById, Version, type VersionList } from '../../../lib/replication/version.ts';
import type { Layout } from '../../../lib/schema/layout.ts';
import type { MapChange, MapKey, SortedMap } from '../../../lib/schema/sorted-map.ts';
import type { Value, Values } from '../../../lib/schema/spec.ts';
import { changesOf, EMPTY_MAP } from '../../../lib/schema/values.ts';

/** A change to one map that takes no more than this goes at once, so that the client sees it with all else of its tick. */
const AT_ONCE_BYTES = 16_384;
/** What is larger starts at this much a tick. It grows with each, and more slowly once it has met a queue. */
const FIRST_BYTES = 500;
const LEAST_BYTES = 100;
const MOST_BYTES = 16_384;
const GROWTH = { first: 1.08, later: 1.02 };
/** A round trip that is longer by this much has met a queue. */
const QUEUE_MS = 60;
/** After a pause of this many ticks it starts again. */
const PAUSE_TICKS = 40;

/** How much one client may be sent of what is too large to go at once. It gives way as soon as snapshots are delayed. */
export class BulkAllowance {
  private bytes = FIRST_BYTES;
  private tick = -Infinity;
  /** When it was last halved. */
  private cutTick = -1;
  private lastLagMs = Infinity;
  private leastLagMs = Infinity;

  /** `thinBudget` is the client's byte budget, if its link can't carry all of its stream. */
  at(tick: number, thinBudget: number | null): number {
    if (tick - this.tick > PAUSE_TICKS)
      Object.assign(this, { bytes: FIRST_BYTES, cutTick: -1, leastLagMs: this.lastLagMs });
    else if (thinBudget !== null) this.bytes = thinBudget / 2;
    else if (tick > this.tick)
      this.bytes = Math.min(MOST_BYTES, this.bytes * (this.cutTick < 0 ? GROWTH.first : GROWTH.later));
    this.tick = tick;
    return Math.ceil(this.bytes);
  }

  noteAck(ackedTick: number, lagMs: number): void {
    this.lastLagMs = lagMs;
    this.leastLagMs = Math.min(this.leastLagMs, lagMs);
    if (lagMs < this.leastLagMs + QUEUE_MS || ackedTick <= this.cutTick) return;
    this.bytes = Math.max(LEAST_BYTES, this.bytes / (this.cutTick < 0 ? 4 : 2));
    this.cutTick = this.tick;
  }
}

export function isBulk(bytes: Uint8Array): boolean {
  return bytes.length > AT_ONCE_BYTES;
}

const scratch = new BitWriter();

/**
 * Spreads the large maps of one snapshot over many. In the place of each it puts the map that the client has, with the
 * next few changes, marked as incomplete. So they heal under loss like anything else.
 */
export class Trickle {
  /** What the stand-ins add to the snapshot. */
  usedBytes = 0;
  isActive = false;

  constructor(private readonly allowance: () => number) {}

  versions(baseline: VersionList, current: VersionList): VersionList {
    return current.map((version) => {
      const { id, kind, tick, track } = version;
      if (kind.shown.maps.length === 0) return version;
      const values = this.values(kind.shown, findById(baseline, id)?.values, version.values);
      return values === version.values ? version : new Version(id, kind, tick, track, values);
    });
  }

  values(codec: RecordCodec, old: Values | null | undefined, values: Values): Values {
    let result = values;
    for (const field of codec.maps) {
      const [had, map] = [(old?.[field] ?? EMPTY_MAP) as SortedMap<Value>, values[field] as SortedMap<Value>];
      const next = had === map ? map : this.step(editorsOf(codec)[field].parts!, had, map);
      if (next !== map) result = result.with(field, next);
    }
    return result;
  }

  private step([key, item]: readonly FieldCodec[], had: SortedMap<Value>, map: SortedMap<Value>): SortedMap<Value> {
    const start = buildsOn(had, map) ? had : EMPTY_MAP;
    const changes: { change: MapChange<Value>; bytes: number }[] = [];
    const room = had.incomplete ? this.allowance() - this.usedBytes : AT_ONCE_BYTES;
    let last: MapKey | undefined;
    scratch.reset();
    for (const change of changesOf(start, map)) {
      if (scratch.bitCount > 8 * room) return this.standIn(start, changes);
      const [each, after, before] = change;
      scratch.bits(0, 2);
      key.write(scratch, each, last);
      if (after !== undefined) item.write(scratch, after, before);
      changes.push({ change, bytes: scratch.bitCount >>> 3 });
      last = each;
    }
    if (had.incomplete) this.usedBytes += scratch.bitCount >>> 3;
    return map;
  }

  private standIn(
    start: SortedMap<Value>,
    changes: readonly { change: MapChange<Value>; bytes: number }[],
  ): SortedMap<Value> {
    const room = this.allowance() - this.usedBytes;
    let [map, used] = [start, 0];
    for (const { change, bytes } of changes) {
      if (used >= room) break;
      map = map.with(change[0], change[1]);
      used = bytes;
    }
    this.usedBytes += used;
    this.isActive = true;
    return map.marked(true);
  }
}

/** Whether a full snapshot of these would be too costly to make only to measure it. */
export function hasLargeMap({ maps }: Layout, values: Values): boolean {
  return maps.some((field) => (values[field] as SortedMap<Value>).size > 1000);
}
