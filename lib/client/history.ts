import { BitReader } from '../model/bits.ts';
import type { Model } from '../model/model.ts';
import * as format from '../protocol/snapshot.ts';
import type { Point } from '../model/space.ts';
import { applyEdits } from '../replication/version.ts';

/** A snapshot that has been applied: what it held, and the view that it led to. */
export interface Applied extends Readonly<format.SnapshotHeader>, format.SnapshotBody, format.Baseline {
  readonly offset: Point | null;
  /** It leaves out the emitter of an event. */
  readonly behind: boolean;
}

/** The views that one connection's gateway may use as a baseline, and the ACK that tells it so. */
export class History {
  /** The client applies no snapshot up to this tick. */
  probed = 0;
  /** Oldest first, from the newest baseline that the gateway has used. */
  private applied: Applied[] = [];
  private baselineTick = format.NOTHING.tick;

  constructor(private readonly model: Model) {}

  /** Null if the snapshot is a repeat, or has been overtaken. */
  apply(bytes: Uint8Array, latestInput: number): Applied | null {
    const latest = this.applied.at(-1) ?? format.NOTHING;
    const source = new BitReader(bytes);
    const header = format.readSnapshotHeader(source, latest.tick, latestInput);
    const { tick, baselineTick, partial, inputLead } = header;
    if (tick <= latest.tick || tick <= this.probed) return null;
    const full = baselineTick === format.NOTHING.tick;
    const baseline = full ? format.NOTHING : this.applied.find((each) => each.tick === baselineTick);
    if (!baseline) return null;

    const { owned, offset } = format.readPrivate(source, this.model, baseline.owned);
    const { edits, despawned } = format.readSnapshotBody(source, this.model, baseline.versions, tick);
    const inputAck = format.readSnapshotTrailer(source, header);
    const versions = applyEdits((partial ? latest : baseline).versions, edits);
    const behind = format.readBehind(source, header);
    const applied = {
      tick,
      baselineTick,
      partial,
      behind,
      inputAck,
      inputLead,
      edits,
      despawned,
      versions,
      owned,
      offset,
    };
    this.baselineTick = Math.max(this.baselineTick, baselineTick);
    this.applied.push(applied);
    while (this.applied[0].tick < this.baselineTick) this.applied.shift();
    return applied;
  }

  /** See `Ack.ticks`. */
  ackTicks(): number[] {
    const ticks: number[] = [];
    for (let i = this.applied.length - 1; i >= 0 && this.applied[i].tick > this.baselineTick; i--) {
      ticks.push(this.applied[i].tick);
      if (!this.applied[i].partial) break;
    }
    return ticks;
  }
}
