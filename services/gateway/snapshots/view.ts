import { findById, placeOf, type Version, type VersionList } from '../../../lib/replication/version.ts';
import type { HeardEvent } from '../events/heard-events.ts';

/** An entity in one link's table. Every client that sees it through that link shares the row. */
export interface Row {
  readonly id: number;
  version: Version;
  /** Its nearby events in the frame being handled. */
  events: HeardEvent[] | null;
}

/** Despawns that a client has not acknowledged. Beyond this many, the oldest are reported as going out of view. */
const MAX_DESPAWNED = 4096;

interface Pin {
  readonly version: Version;
  readonly behind: Version;
}

/** One client's interest set, as its zone last described it. Its maps are made when needed, which is seldom. */
export class View {
  /** In ascending order of id. */
  rows: Row[] = [];
  /** When each entity that left by despawning did so. */
  despawned: Map<number, number> | null = null;
  /** The last list that was made for the client. */
  private last: VersionList = [];
  /** Stand-ins for the entities of which the client knows more than its new zone does yet. */
  private pins: Map<number, Pin> | null = null;

  /** Starts again with another zone's rows. */
  restart(rows: Row[], tick: number): void {
    this.rows = rows.sort((a, b) => a.id - b.id);
    this.pins = null;
    for (const { id, version } of rows) {
      this.despawned?.delete(id);
      const known = findById(this.last, id);
      if (!known || !isBehind(version, known)) continue;
      (this.pins ??= new Map()).set(id, { version: known.stoppedAt(tick - 1), behind: version });
    }
  }

  /** What the client was last told may have been rolled back, so the next `restart` must not hold on to it. */
  distrust(): void {
    this.last = [];
  }

  enter(row: Row): void {
    const { rows } = this;
    let place = rows.push(row) - 1;
    for (const end = placeOf(rows, row.id, place); place > end; place--) rows[place] = rows[place - 1];
    rows[place] = row;
    this.despawned?.delete(row.id);
  }

  leave(id: number): void {
    const { rows } = this;
    for (let place = placeOf(rows, id) + 1; place < rows.length; place++) rows[place - 1] = rows[place];
    rows.pop();
    this.pins?.delete(id);
  }

  /** False if an older one had to give way. */
  noteDespawn(id: number, tick: number): boolean {
    const despawned = (this.despawned ??= new Map()).set(id, tick);
    return despawned.size <= MAX_DESPAWNED || !despawned.delete(despawned.keys().next().value!);
  }

  /** What the client should have now. */
  versions(): VersionList {
    const { rows } = this;
    const versions = new Array<Version>(rows.length);
    for (let i = 0; i < rows.length; i++) versions[i] = rows[i].version;
    if (this.pins) this.applyPins(this.pins, versions);
    return (this.last = versions);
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
