import { type BitReader, WireError } from '../../../../lib/model/bits.ts';
import type { Model } from '../../../../lib/model/model.ts';
import { NO_COPY } from '../../../../lib/replication/copies.ts';
import type { Table } from '../../../../lib/replication/table.ts';
import { type PacketHeader, StreamReader } from '../../../../lib/replication/version-stream.ts';
import type { Version } from '../../../../lib/replication/version.ts';

interface Ghost {
  /** As the stream last had it. */
  version: Version;
  /** NO_COPY unless its region's word is believed. */
  copy: number;
}

/** What one foreign region, under one epoch, shows to this zone. It is in the table only while it is believed. */
export class Ghosts {
  /** A bit for each of the region's neighbours that it is meant for. */
  audience = 0;
  believed = false;
  private readonly reader: StreamReader<Ghost>;

  constructor(
    model: Model,
    private readonly table: Table,
    readonly region: number,
    readonly epoch: number,
  ) {
    this.reader = new StreamReader<Ghost>(model, {
      add: (version) => ({ version, copy: this.believed ? this.add(version) : NO_COPY }),
      change: (ghost, version) => {
        ghost.version = version;
        if (this.believed) table.write(ghost.copy, version.tick, version.track, version.values);
      },
      drop: (ghost, despawned) => {
        if (this.believed) table.release(ghost.copy, despawned);
      },
    });
  }

  read(source: BitReader, header: PacketHeader, audience: number): void {
    if (!this.reader.follows(header)) throw new WireError("a region's packet is missing");
    this.audience = audience;
    this.reader.readRows(source, header);
  }

  believe(): void {
    this.believed = true;
    for (const ghost of this.reader.rows.values()) ghost.copy = this.add(ghost.version);
  }

  /** Returns the copies, which the caller must release. */
  disbelieve(): number[] {
    const copies = this.believed ? Array.from(this.reader.rows.values(), ({ copy }) => copy) : [];
    this.believed = false;
    return copies;
  }

  /** Makes them stand still from a tick on, or (null) go on as they were. */
  stopAt(tick: number | null): void {
    if (!this.believed) return;
    for (const { copy, version } of this.reader.rows.values()) {
      if (tick === null) this.table.resume(copy, version);
      else this.table.stop(copy, tick);
    }
  }

  private add({ id, kind, tick, track, values }: Version): number {
    return this.table.add(id, kind, this.region, tick, track, values);
  }
}
