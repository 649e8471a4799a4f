import { BitWriter } from '../../../lib/model/bits.ts';
import type { Model } from '../../../lib/model/model.ts';
import type { Point } from '../../../lib/model/units.ts';
import * as format from '../../../lib/protocol/snapshot.ts';
import { type Edit, findById, type VersionList } from '../../../lib/replication/version.ts';
import { NO_INDEX } from '../../../lib/runtime/id-index.ts';
import type { Values } from '../../../lib/schema/spec.ts';
import type { Backlog } from './backlog.ts';
import { DeltaCache } from './delta-cache.ts';
import { Difference } from './difference.ts';
import type { Emitters } from './emitters.ts';

/** About what an edit needs beside its cached bits: a skip, and for an enter its id. */
const EDIT_OVERHEAD_BITS = 6;
const ENTER_OVERHEAD_BITS = 16;
/** The list of despawned ids may take about a quarter of the budget. */
const BUDGET_BYTES_PER_DESPAWN = 16;
const NONE: readonly number[] = [];

/** One client's side of a snapshot. */
export interface Subject {
  readonly protocol: number;
  readonly selfId: number;
  readonly baseline: format.Baseline;
  /** It is older than the baseline while nothing is being lost. */
  readonly ackedTick: number;
  readonly owned: Values;
  readonly offset: Point | null;
  readonly inputAck: number;
  readonly inputLead: number;
  readonly despawned: Map<number, number> | null;
  readonly backlog: Backlog;
  readonly emitters: Emitters | null;
  readonly budgetBytes: number;
}

/** Makes deltas, one client after another. `readSnapshotBody` reads them. */
export class SnapshotEncoder {
  /** What the last snapshot held, if it was partial. */
  edits: Edit[] | null = null;

  private readonly cache: DeltaCache;
  private readonly difference = new Difference();
  private readonly out = new BitWriter();
  private tick = 0;
  private despawned = NONE;

  constructor(private readonly model: Model) {
    this.cache = new DeltaCache(model);
  }

  /** To be called for each frame. */
  begin(tick: number): void {
    this.tick = tick;
    this.cache.begin(tick);
  }

  /** The bytes are valid until the next call. */
  encode(subject: Subject, current: VersionList): Uint8Array {
    this.difference.find(subject.baseline.versions, current, this.cache, subject.protocol);
    this.despawned = subject.despawned?.size ? this.despawnedBeyondBaseline(subject) : NONE;
    this.edits = null;

    this.write(subject, null);
    if (this.out.bitCount > 8 * subject.budgetBytes) this.writePartial(subject);
    else subject.backlog.clear();
    return this.out.view();
  }

  /** The last snapshot again, saying that it leaves out the emitter of an event. */
  markBehind(): Uint8Array {
    format.writeBehind(this.out);
    return this.out.view();
  }

  /** The last snapshot again, with more at its end. Null if that takes it beyond the budget. */
  extend(budgetBytes: number, write: (out: BitWriter) => void): Uint8Array | null {
    write(this.out);
    return this.out.bitCount <= 8 * budgetBytes ? this.out.view() : null;
  }

  /** What a full snapshot would take, whatever the budget. */
  fullBytes(subject: Subject, current: VersionList): number {
    this.difference.find(format.NOTHING.versions, current, this.cache, subject.protocol);
    this.despawned = NONE;
    this.write(subject, null, format.NOTHING);
    return this.out.view().length;
  }

  /** Also forgets the despawns that the client is known to have heard of. */
  private despawnedBeyondBaseline({ despawned, baseline, ackedTick, budgetBytes }: Subject): number[] {
    const ids: number[] = [];
    for (const [id, tick] of despawned!) {
      if (findById(baseline.versions, id)) continue;
      if (tick <= ackedTick) despawned!.delete(id);
      else if (tick > baseline.tick) ids.push(id);
    }
    return ids.slice(-Math.ceil(budgetBytes / BUDGET_BYTES_PER_DESPAWN)).sort((a, b) => a - b);
  }

  private writePartial(subject: Subject): void {
    const { difference, out, tick } = this;
    const budget = 8 * subject.budgetBytes;
    const ranked = subject.backlog.rank(difference, subject.selfId, tick, subject.baseline.tick, subject.emitters);
    const chosen = ranked.splice(0, ranked.length > 0 && difference.idOf(ranked[0]) === subject.selfId ? 1 : 0);
    this.write(subject, chosen);
    // An avatar that takes the whole budget by itself must not shut everything else out.
    const limit = out.bitCount > budget - 128 ? out.bitCount + budget : budget;
    let room = limit - out.bitCount;
    // The most urgent edit goes even if it does not fit, and then alone. Otherwise it would head the list for ever.
    const fixed = chosen.length + 1;
    for (const edit of ranked) {
      if (chosen.length >= fixed && this.cost(edit) > room) continue;
      room -= this.cost(edit);
      chosen.push(edit);
    }
    // The costs were estimates. What is over comes off the least urgent end.
    for (this.write(subject, chosen); out.bitCount > limit && chosen.length > fixed; this.write(subject, chosen)) {
      for (let over = out.bitCount - limit; over > 0 && chosen.length > fixed;) over -= this.cost(chosen.pop()!);
    }

    for (const edit of chosen) subject.backlog.noteSent(difference, edit, tick);
    this.edits = chosen
      .sort((a, b) => a - b)
      .map((edit) => ({ id: difference.idOf(edit), version: difference.versionOf(edit) }));
  }

  private cost(edit: number): number {
    const length = this.difference.lengths[edit];
    return EDIT_OVERHEAD_BITS + (length < 0 ? ENTER_OVERHEAD_BITS - length : Math.max(4, length));
  }

  /** Writes every edit, or only some. */
  private write(subject: Subject, some: readonly number[] | null, baseline = subject.baseline): void {
    const { out, model, tick } = this;
    const { inputAck, inputLead } = subject;
    out.reset();
    const header = { tick, baselineTick: baseline.tick, partial: some !== null, inputAck, inputLead };
    format.writeSnapshotHeader(out, header);
    format.writePrivate(out, model, baseline.owned, subject.owned, subject.offset, subject.protocol);
    this.writeEdits(subject, some && Int32Array.from(some).sort());
    format.writeDespawned(out, this.despawned);
    format.writeSnapshotTrailer(out, header);
  }

  private writeEdits({ despawned, protocol }: Subject, some: Int32Array | null): void {
    const { out, cache } = this;
    const { baseline, current, places, targets, words, lengths } = this.difference;
    const count = some ? some.length : this.difference.count;
    const order = format.writeEditCount(out, count, baseline.length);
    let next = 0;
    let enteredId = 0;
    for (let i = 0; i < count; i++) {
      const edit = some ? some[i] : i;
      const place = places[edit];
      const length = lengths[edit];
      // When nearly everything changes, nearly every skip is this one.
      if (place === next && order === 0) out.bits(1, 1);
      else if (protocol > 1) out.rice(place - next, order);
      else out.golomb(place - next, order);
      next = length < 0 ? place : place + 1;
      if (length > 0) out.copy(cache.bits, words[edit], length);
      else if (targets[edit] === NO_INDEX) {
        const gone = despawned?.has(baseline[place].id);
        format.writePresence(out, gone ? format.PRESENCE.despawned : format.PRESENCE.outOfView, protocol);
      } else {
        const { id } = current[targets[edit]];
        format.writePresence(out, format.PRESENCE.enter, protocol);
        const above = protocol > 1 && place < baseline.length ? baseline[place].id : Infinity;
        format.writeIdBetween(out, id, Math.max(enteredId, place > 0 ? baseline[place - 1].id : 0), above);
        out.copy(cache.bits, words[edit], -length);
        enteredId = id;
      }
    }
  }
}
