import { type BitReader, type BitWriter, WireError } from '../model/bits.ts';
import type { Model } from '../model/model.ts';
import { grown } from '../runtime/columns.ts';
import { changesBetween, readChanges, readWhole, writeChanges, writeWhole } from './version-codec.ts';
import type { Version } from './version.ts';

/**
 * A version stream keeps a far table of entities equal to a near one, with a packet a tick. Borders and links are
 * both such streams. A keyframe starts the table again; any other packet needs the one before it.
 */
export interface PacketHeader {
  tick: number;
  epoch: number;
  /** Counts packets, modulo `SEQUENCES`. */
  sequence: number;
  keyframe: boolean;
}

export const SEQUENCES = 2 ** 24;

const ROW = { end: 0, add: 1, change: 2, drop: 3 } as const;

/** What a stream carries, by a key of the source's choosing. */
export interface StreamSource {
  /** Differs whenever the version may. */
  stampOf(key: number): number;
  versionOf(key: number): Version;
}

export interface StreamEntry {
  /** A small number that names the entity in this stream while it is there. */
  readonly handle: number;
  readonly key: number;
  sent: Version | null;
  stamp: number;
  /** How many reasons there are to keep it. At none, it is dropped with the next packet. */
  holds: number;
  despawned: boolean;
}

/** The near end of a subscription: the members that its subscriber has chosen, and what has been sent of each. */
export class StreamWriter {
  private readonly entries: (StreamEntry | null)[] = [];
  private readonly byKey = new Map<number, StreamEntry>();
  private readonly freeHandles: number[] = [];
  /** By handle: 1 if the entry may need a row. */
  private suspects = new Uint8Array(64);
  private sequence = 0;
  /** The next packet starts the table again. */
  keyframe = true;

  constructor(
    private readonly model: Model,
    private readonly source: StreamSource,
    /** Tells this stream from an earlier one between the same two ends. */
    private readonly epoch = 0,
  ) {}

  find(key: number): StreamEntry | undefined {
    return this.byKey.get(key);
  }

  /** Keeps the stream up to date with a member until the matching `release`. */
  hold(key: number): StreamEntry {
    let entry = this.byKey.get(key);
    if (!entry) {
      entry = {
        handle: this.freeHandles.pop() ?? this.entries.length,
        key,
        sent: null,
        stamp: 0,
        holds: 0,
        despawned: false,
      };
      this.entries[entry.handle] = entry;
      this.byKey.set(key, entry);
    }
    if (entry.holds++ === 0) this.suspect(entry.handle);
    return entry;
  }

  release(key: number, despawned: boolean): StreamEntry {
    const entry = this.byKey.get(key)!;
    if (--entry.holds === 0) this.suspect(entry.handle);
    entry.despawned = despawned;
    return entry;
  }

  requestKeyframe(): void {
    this.keyframe = true;
  }

  /** `changed` lists every key whose version is new since the last packet, and saves looking at the others. */
  writePacket(out: BitWriter, tick: number, changed?: readonly number[]): void {
    const { model, source, keyframe, entries, suspects } = this;
    if (keyframe || !changed || 4 * changed.length > entries.length) suspects.fill(1);
    else for (const key of changed) this.suspect(this.byKey.get(key)?.handle);
    out.wide(tick);
    out.wide(this.epoch);
    out.bits(this.sequence, 24);
    out.flag(keyframe);
    this.sequence = (this.sequence + 1) % SEQUENCES;
    this.keyframe = false;

    let next = 0;
    for (let handle = 0; handle < entries.length; handle++) {
      const entry = suspects[handle] === 1 ? entries[handle] : null;
      if (entry === null) continue;
      const sent = keyframe ? null : entry.sent;
      const dropped = entry.holds === 0;
      if (dropped) this.forget(entry);
      if (dropped ? sent === null : sent !== null && entry.stamp === source.stampOf(entry.key)) continue;

      out.bits(dropped ? ROW.drop : sent ? ROW.change : ROW.add, 2);
      out.golomb(handle - next, 0);
      next = handle + 1;
      if (dropped) {
        out.flag(entry.despawned);
        continue;
      }
      const version = (entry.sent = source.versionOf(entry.key));
      entry.stamp = source.stampOf(entry.key);
      out.golomb(tick - version.tick, 0);
      if (sent) writeChanges(out, model, changesBetween(sent, version), sent, version, tick);
      else {
        out.wide(version.id);
        out.golomb(tick - version.track.since, 2);
        writeWhole(out, model, version, version.track.since);
      }
    }
    out.bits(ROW.end, 2);
    suspects.fill(0);
  }

  private suspect(handle: number | undefined): void {
    if (handle === undefined) return;
    if (handle >= this.suspects.length) this.suspects = grown(this.suspects, 2 * handle);
    this.suspects[handle] = 1;
  }

  private forget(entry: StreamEntry): void {
    this.entries[entry.handle] = null;
    this.byKey.delete(entry.key);
    this.freeHandles.push(entry.handle);
  }
}

export function readPacketHeader(source: BitReader): PacketHeader {
  return { tick: source.wide(), epoch: source.wide(), sequence: source.bits(24), keyframe: source.flag() };
}

interface VersionSource {
  readonly version: Version;
}

/** What the far end keeps for each entity. */
export interface StreamTable<Row extends VersionSource> {
  add(version: Version, handle: number): Row;
  change(row: Row, version: Version): void;
  drop(row: Row, despawned: boolean): void;
}

export class StreamReader<Row extends VersionSource> {
  /** By handle. */
  readonly rows = new Map<number, Row>();
  private last: PacketHeader | null = null;

  constructor(
    private readonly model: Model,
    private readonly table: StreamTable<Row>,
  ) {}

  /** Whether a packet is a keyframe, or the very next one. */
  follows({ keyframe, epoch, sequence }: PacketHeader): boolean {
    return keyframe || (this.last?.epoch === epoch && (this.last.sequence + 1) % SEQUENCES === sequence);
  }

  /** Applies a packet that `follows`. If it throws, only a keyframe follows. */
  readRows(source: BitReader, header: PacketHeader): void {
    const { model, table, rows } = this;
    const { tick } = header;
    this.last = null;
    if (header.keyframe) this.clear();
    for (let type = source.bits(2), handle = -1; type !== ROW.end; type = source.bits(2)) {
      handle += source.golomb(0) + 1;
      const row = rows.get(handle);
      if ((type === ROW.add) !== (row === undefined)) throw new WireError('a row names the wrong handle');
      if (type === ROW.drop) {
        rows.delete(handle);
        table.drop(row!, source.flag());
        continue;
      }
      const published = tick - source.golomb(0);
      if (row) table.change(row, readChanges(source, model, source.bits(2), row.version, tick, published));
      else {
        const version = readWhole(source, model, source.wide(), tick - source.golomb(2), published);
        rows.set(handle, table.add(version, handle));
      }
    }
    this.last = header;
  }

  clear(): void {
    for (const row of this.rows.values()) this.table.drop(row, false);
    this.rows.clear();
  }
}
