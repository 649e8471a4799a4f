import { WireError } from '../../../lib/model/bits.ts';
import { findById, placeOf, stoppedAt, type Version, type VersionList } from '../../../lib/replication/version.ts';
import type { LinkTable } from './link-table.ts';

/** Despawns that a client has not acknowledged. Beyond this many, the oldest are reported as going out of view. */
const MAX_DESPAWNED = 4096;

interface Pin {
  readonly version: Version;
  readonly behind: Version;
}

/** One client's interest set, as its zone last described it. Its maps are made when needed, which is seldom. */
export class View {
  /** Null until a zone has claimed the client. */
  table: LinkTable | null = null;
  /** In ascending order of id. */
  handles: number[] = [];
  /** When each entity that left by despawning did so. */
  despawned: Map<number, number> | null = null;
  /** The last list that was made for the client. */
  private last: VersionList = [];
  private isTrusted = true;
  /** Stand-ins for the entities of which the client knows more than its new zone does yet. */
  private pins: Map<number, Pin> | null = null;

  get isPinned(): boolean {
    return this.pins !== null;
  }

  /** Starts again with another zone's entities. */
  restart(table: LinkTable, handles: readonly number[]): void {
    const { ids } = table;
    this.table = table;
    this.handles = handles.map((handle) => table.check(handle)).sort((a, b) => ids[a] - ids[b]);
    this.pins = null;
    for (const handle of handles) {
      const version = table.versionOf(handle);
      this.despawned?.delete(version.id);
      const known = this.isTrusted ? findById(this.last, version.id) : undefined;
      if (!known || !isBehind(version, known)) continue;
      (this.pins ??= new Map()).set(version.id, { version: stoppedAt(known, table.tick - 1), behind: version });
    }
    this.isTrusted = true;
  }

  /** What the client was last told may have been rolled back, so the next `restart` must not hold on to it. */
  distrust(): void {
    this.isTrusted = false;
  }

  /** Notes what the client was last told, when that was not made by `versions`. */
  noteTold(versions: VersionList): void {
    this.last = versions;
  }

  /** Returns its place. */
  enter(handle: number): number {
    const { handles } = this;
    const id = this.table!.ids[this.table!.check(handle)];
    const end = this.placeOf(id);
    for (let place = handles.push(handle) - 1; place > end; place--) handles[place] = handles[place - 1];
    handles[end] = handle;
    this.despawned?.delete(id);
    return end;
  }

  /** Returns the place that it had. */
  leave(handle: number): number {
    const { handles } = this;
    const place = handles.indexOf(handle);
    if (place < 0) throw new WireError('an entity leaves that was not in view');
    for (let next = place + 1; next < handles.length; next++) handles[next - 1] = handles[next];
    handles.pop();
    this.pins?.delete(this.table!.ids[handle]);
    return place;
  }

  /** False if an older one had to give way. */
  noteDespawn(id: number, tick: number): boolean {
    const despawned = (this.despawned ??= new Map()).set(id, tick);
    return despawned.size <= MAX_DESPAWNED || !despawned.delete(despawned.keys().next().value!);
  }

  /** The client has had a complete snapshot of this tick. */
  forgetDespawns(upTo: number): void {
    if (this.despawned) for (const [id, tick] of this.despawned) if (tick <= upTo) this.despawned.delete(id);
    if (this.despawned?.size === 0) this.despawned = null;
  }

  versionOf(id: number): Version | undefined {
    const handle = this.handles[this.placeOf(id)];
    return this.table?.ids[handle] === id ? this.table.versionOf(handle) : undefined;
  }

  /** What the client should have now. */
  versions(): VersionList {
    const { handles, table } = this;
    const versions = new Array<Version>(handles.length);
    for (let i = 0; i < handles.length; i++) versions[i] = table!.versionOf(handles[i]);
    if (this.pins) this.applyPins(this.pins, versions);
    return (this.last = versions);
  }

  private placeOf(id: number): number {
    const { handles, table } = this;
    let low = 0;
    for (let high = handles.length; low < high;) {
      const middle = (low + high) >>> 1;
      if (table!.ids[handles[middle]] < id) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  private applyPins(pins: Map<number, Pin>, versions: Version[]): void {
    for (const [id, pin] of pins) {
      const place = placeOf(versions, id);
      if (versions[place] !== pin.behind && versions[place].tick >= pin.version.tick) pins.delete(id);
      else versions[place] = pin.version;
    }
    if (pins.size === 0) this.pins = null;
  }
}

/** A stopped copy of a version has that version's tick. */
function isBehind(version: Version, known: Version): boolean {
  return version.tick < known.tick || (version.tick === known.tick && known.track.moving && !version.track.moving);
}
