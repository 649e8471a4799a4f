import type { Frame } from '../../../lib/cluster/link/link.ts';
import { readChangeHeads, readEntityRows, type EntityTable } from '../../../lib/cluster/link/entity-rows.ts';
import { BitReader, WireError } from '../../../lib/model/bits.ts';
import type { Model } from '../../../lib/model/model.ts';
import { Words } from '../../../lib/model/words.ts';
import { ChangeReader } from '../../../lib/replication/change-reader.ts';
import { CodedRows } from '../../../lib/replication/coded-rows.ts';
import type { Coder } from '../../../lib/replication/coder.ts';
import type { Version } from '../../../lib/replication/version.ts';
import { capacityFor, grown } from '../../../lib/runtime/columns.ts';
import { RowHistory } from './row-history.ts';

/** A change of up to this many bits is kept in `spans` itself, which saves a trip to `words` for each viewer. */
export const SHORT_BITS = 27;

/**
 * The entities of one link, by handle, as of its last frame. Increments are made of the columns alone. The objects
 * that deltas need are made when one asks for them, and shared until the row changes.
 */
export class LinkTable implements EntityTable {
  /** The last frame's tick, and that of the one before. */
  tick = -1;
  previousTick = -1;
  readonly rows: CodedRows;
  /** By handle, so that a search reads little memory. */
  ids = new Float64Array(0);
  /** For each handle: the length of its change in this frame, or 0; and then its bits, or their first word in `words`. */
  spans = new Int32Array(0);
  readonly words = new Words();

  private readonly changed: number[] = [];
  private readonly versions: (Version | null)[] = [];
  private readonly history: RowHistory;
  /** By handle: the number of its last entry in the history. */
  private latest = new Float64Array(0);
  private neededTick = Infinity;
  private readonly codec: ChangeReader;
  private source = new BitReader(new Uint8Array(0));

  constructor(model: Model) {
    this.rows = new CodedRows(model);
    this.history = new RowHistory(model);
    this.codec = new ChangeReader(this.rows);
  }

  /** Throws a `WireError` if the frame can't be read. */
  apply({ tick, changes, entities }: Frame): void {
    const { changed, spans } = this;
    if (tick <= this.tick) throw new WireError('a frame is out of order');
    this.previousTick = this.tick;
    this.tick = tick;
    while (changed.length > 0) spans[2 * changed.pop()!] = 0;
    this.words.load(changes);
    this.source = new BitReader(changes);
    readChangeHeads(this.words, this);
    readEntityRows(new BitReader(entities), this.rows, tick, this);
  }

  check(handle: number): number {
    if (handle >= 0 && handle < this.versions.length) return handle;
    throw new WireError('a frame names an unknown entity');
  }

  versionOf(handle: number): Version {
    return (this.versions[handle] ??= this.rows.versionOf(handle));
  }

  /** The tick must have been asked to be kept. */
  versionAt(handle: number, tick: number): Version {
    return this.history.find(this.latest[handle], tick) ?? this.versionOf(handle);
  }

  /** Has the next `forget` keep the rows as they were from this tick on. */
  keepFrom(tick: number): void {
    if (tick < this.neededTick) this.neededTick = tick;
  }

  forget(): void {
    this.history.forget(Math.min(this.neededTick, this.tick));
    this.neededTick = Infinity;
  }

  change(handle: number, word: number, bits: number): void {
    this.replace(this.check(handle));
    this.source.seek(32 * word);
    this.codec.read(this.source, handle, this.tick);
    this.spans[2 * handle] = bits;
    this.spans[2 * handle + 1] = bits <= SHORT_BITS ? this.words.values[word] : word;
    this.changed.push(handle);
  }

  add(handle: number, version: Version, coder: Coder): void {
    if (handle !== this.versions.length) this.replace(this.check(handle));
    else if (handle === this.ids.length) this.grow(capacityFor(handle + 1));
    this.rows.set(handle, version, coder);
    this.ids[handle] = version.id;
    this.versions[handle] = version;
  }

  redate(handle: number, tick: number): void {
    this.rows.setTick(this.check(handle), tick);
    this.versions[handle] = null;
  }

  private replace(handle: number): void {
    this.latest[handle] = this.history.keep(this.rows, handle, this.versions[handle], this.tick, this.latest[handle]);
    this.versions[handle] = null;
  }

  private grow(capacity: number): void {
    this.ids = grown(this.ids, capacity);
    this.spans = grown(this.spans, 2 * capacity);
    this.latest = grown(this.latest, capacity);
  }
}
