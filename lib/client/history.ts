import * as format from '../protocol/snapshot.ts';
import { BitReader } from '../model/bits.ts';
import type { Model } from '../model/model.ts';
import type { Point } from '../model/units.ts';
import { IncrementReader, isIncrement, readIncrementHeader, type IncrementHeader } from '../protocol/increment.ts';
import { snapshotWindow } from '../protocol/protocol.ts';
import type { Coder } from '../replication/coder.ts';
import { applyEdits, type Edit } from '../replication/version.ts';

/** A snapshot that has been applied: what it held, and the view that it led to. */
export interface Applied extends Readonly<format.SnapshotHeader>, format.SnapshotBody, format.Baseline {
  readonly offset: Point | null;
  /** It leaves out the emitter of an event. */
  readonly behind: boolean;
}

const NO_EDITS: Edit[] = [];

let shared: { model: Model; reader: IncrementReader } | undefined;

/** The views that one connection's gateway may use as a baseline, and the ACK that tells it so. */
export class History {
  /** The client applies no snapshot up to this tick. */
  probed = 0;
  /** How many snapshots could not be applied, because what they build on was lost. */
  gaps = 0;
  /** Oldest first. */
  private applied: Applied[] = [];
  /** The newest baseline that the gateway has used. */
  private baselineTick = format.NOTHING.tick;
  /** What the next increment builds on, if the last snapshot allows for one. */
  private chain: { header: IncrementHeader; coders: Coder[] } | null = null;
  private readonly increments: IncrementReader;
  /** How many views are kept that are older than that baseline. A gateway that learns of a gap goes back to one. */
  private readonly spare: number;

  constructor(
    private readonly model: Model,
    private readonly protocol = 1,
  ) {
    // It holds nothing between calls, and a swarm's clients then share its memory.
    if (shared?.model !== model) shared = { model, reader: new IncrementReader(model) };
    this.increments = shared.reader;
    this.spare = protocol > 1 ? snapshotWindow(model) + 1 : 0;
  }

  /** Null if the snapshot is a repeat, has been overtaken, or builds on one that was lost. */
  apply(bytes: Uint8Array, latestInput: number): Applied | null {
    const source = new BitReader(bytes);
    const applied = isIncrement(bytes) ? this.readIncrement(source) : this.readDelta(source, latestInput);
    if (!applied) return null;
    this.baselineTick = Math.max(this.baselineTick, applied.baselineTick);
    this.applied.push(applied);
    while (this.applied.length > this.spare && this.applied[0].tick < this.baselineTick) this.applied.shift();
    return applied;
  }

  /** A probe of a tick that never came shows a gap too. */
  noteProbe(tick: number): void {
    if (tick > Math.max(this.probed, this.applied.at(-1)?.tick ?? -1)) this.gaps++;
    this.probed = Math.max(this.probed, tick);
  }

  /** As the gateway does, it leaves only the avatar in each view, so that no later snapshot builds on another space. */
  changeSpace(after: number, selfId: number): void {
    this.probed = Math.max(this.probed, after);
    this.applied = this.applied.map((each) => ({ ...each, versions: each.versions.filter(({ id }) => id === selfId) }));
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

  /** An ACK of the latest view is sure to arrive, so the gateway will go back no further. */
  noteAckArrives(): void {
    while (this.applied.length > 1 && this.applied[0].tick < this.baselineTick) this.applied.shift();
  }

  private readDelta(source: BitReader, latestInput: number): Applied | null {
    const latest = this.applied.at(-1) ?? format.NOTHING;
    const header = format.readSnapshotHeader(source, latest.tick, latestInput);
    const { tick, baselineTick, partial, inputLead } = header;
    if (tick <= latest.tick || tick <= this.probed) return null;
    const full = baselineTick === format.NOTHING.tick;
    const baseline = full ? format.NOTHING : this.applied.findLast((each) => each.tick === baselineTick);
    if (!baseline) return this.noteGap();

    const { owned, offset } = format.readPrivate(source, this.model, baseline.owned, this.protocol);
    const { edits, despawned } = format.readSnapshotBody(source, this.model, baseline.versions, tick, this.protocol);
    const inputAck = format.readSnapshotTrailer(source, header);
    const versions = applyEdits((partial ? latest : baseline).versions, edits);
    const behind = format.readBehind(source, header);
    const coders = this.protocol > 1 && !partial ? this.increments.readCoders(source, versions) : null;
    this.chain = coders && {
      header: { tick, inputAck, inputStride: 0, inputLead, hasOffset: offset !== null, owned },
      coders,
    };
    return { tick, baselineTick, partial, behind, inputAck, inputLead, edits, despawned, versions, owned, offset };
  }

  private readIncrement(source: BitReader): Applied | null {
    const { chain, model } = this;
    const header = chain && readIncrementHeader(source, model, chain.header);
    if (!header || header.tick <= this.probed) return this.noteGap();
    const latest = this.applied[this.applied.length - 1];
    const { tick, inputAck, inputLead, owned } = header;
    const offset = header.hasOffset ? format.readOffset(source, model, { x: 0, y: 0, z: 0 }) : null;
    const despawned: number[] = [];
    const versions = this.increments.readBody(
      source,
      { versions: latest.versions, coders: chain.coders },
      tick,
      despawned,
    );
    chain.header = header;
    const [baselineTick, partial, behind, edits] = [latest.tick, false, false, NO_EDITS];
    return { tick, baselineTick, partial, behind, inputAck, inputLead, edits, despawned, versions, owned, offset };
  }

  private noteGap(): null {
    this.gaps++;
    this.chain = null;
    return null;
  }
}
