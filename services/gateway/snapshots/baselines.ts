import { NOTHING, type Baseline } from '../../../lib/protocol/snapshot.ts';
import type { Ack } from '../../../lib/protocol/update.ts';
import { applyEdits, findById, type Edit, type Version } from '../../../lib/replication/version.ts';
import { empty } from '../../../lib/runtime/arrays.ts';

export interface SentSnapshot extends Baseline {
  /** For a partial snapshot, what it held. The client then has not `versions`, but its last view with these edits. */
  readonly edits: readonly Edit[] | null;
}

/** What one client is known to have, and the deltas that it may have got since. */
export class Baselines {
  /** It only moves forward, and is kept however old it gets. */
  acked: Baseline = NOTHING;
  /** While nothing is being lost: the view that the last snapshot sent leads to. */
  private assumed: Baseline | null = null;
  private readonly sent: SentSnapshot[] = [];

  /** What the next delta builds on. */
  get baseline(): Baseline {
    return this.assumed ?? this.acked;
  }

  /** Every way in which the client may have an entity. */
  versionsOf(id: number): (Version | undefined)[] {
    const mentions = this.assumed ? [] : this.sent.filter(({ edits }) => !edits || findById(edits, id));
    return [this.baseline, ...mentions].map(({ versions }) => findById(versions, id));
  }

  /** A `lossless` one will arrive. What a partial one then leads to is known, unless one before it may have been lost. */
  add(snapshot: SentSnapshot, lossless: boolean): void {
    const { edits } = snapshot;
    const isKnown = lossless && (!edits || this.assumed !== null || this.sent.length === 0);
    const sent =
      isKnown && edits ? { ...snapshot, versions: applyEdits(this.baseline.versions, edits), edits: null } : snapshot;
    this.sent.push(sent);
    this.assumed = isKnown ? sent : null;
  }

  /** Something may have been lost, so deltas go back to the ACKed view. */
  doubt(): void {
    this.assumed = null;
  }

  /** Starts again from a view that the client has ACKed. */
  reset(acked: Baseline): void {
    this.acked = acked;
    this.assumed = null;
    empty(this.sent);
  }

  /** Leaves only the avatar in every view, as a client does when it is told of another space. */
  changeSpace(selfId: number): void {
    const own = <Item extends { id: number }>(list: readonly Item[]): Item[] => list.filter(({ id }) => id === selfId);
    const emptied = <View extends Baseline>(view: View): View =>
      view === NOTHING ? view : { ...view, versions: own(view.versions) };
    this.acked = emptied(this.acked);
    this.assumed &&= emptied(this.assumed);
    this.sent.forEach((each, i) => (this.sent[i] = { ...emptied(each), edits: each.edits && own(each.edits) }));
  }

  /** False if an ACK names a snapshot that was never sent. */
  acknowledge({ ticks, probed }: Ack): boolean {
    const { sent } = this;
    let { acked } = this;
    let place = 0;
    for (let i = ticks.length - 1; i >= 0; i--) {
      if (ticks[i] <= acked.tick) continue;
      while (place < sent.length && sent[place].tick < ticks[i]) place++;
      if (sent[place]?.tick !== ticks[i]) return false;
      const { tick, owned, edits } = sent[place];
      acked = edits ? { tick, owned, versions: applyEdits(acked.versions, edits) } : sent[place];
    }
    this.acked = acked;
    const settled = Math.max(acked.tick, probed);
    while (sent.length > 0 && sent[0].tick <= settled) sent.shift();
    return true;
  }
}
