import type { Values } from '../../../lib/schema/spec.ts';
import { SNAPSHOT_WINDOW } from '../../../lib/protocol/protocol.ts';
import { type Baseline, NOTHING } from '../../../lib/protocol/snapshot.ts';
import type { Ack } from '../../../lib/protocol/update.ts';
import { applyEdits, type Edit, findById, type Version, type VersionList } from '../../../lib/replication/version.ts';
import type { Departure } from './congestion.ts';

export interface SentSnapshot {
  readonly tick: number;
  readonly departure: Departure;
  readonly owned: Values;
  readonly versions: VersionList;
  /** For a partial snapshot, what it held. The client then has not `versions`, but its last view with these edits. */
  readonly edits: readonly Edit[] | null;
}

/** What one client is known to have, and the snapshots that it may have got since. */
export class Baselines {
  /** It only moves forward, and is kept however old it gets. */
  baseline: Baseline = NOTHING;
  private readonly sent: SentSnapshot[] = [];

  constructor(private readonly window = SNAPSHOT_WINDOW) {}

  get inFlight(): number {
    return this.sent.length;
  }

  get oldestSentAt(): number {
    return this.sent.length > 0 ? this.sent[0].departure.sentAt : Infinity;
  }

  get full(): boolean {
    return this.sent.length >= this.window;
  }

  /** Every way in which the client may have an entity. */
  versionsOf(id: number): (Version | undefined)[] {
    const mentions = this.sent.filter(({ edits }) => !edits || findById(edits, id));
    return [this.baseline, ...mentions].map(({ versions }) => findById(versions, id));
  }

  add(snapshot: SentSnapshot): void {
    this.sent.push(snapshot);
  }

  /** The snapshot that an ACK newly confirms, if any, or 'refused' if it names one that was never sent. */
  acknowledge({ ticks, probed }: Ack): SentSnapshot | undefined | 'refused' {
    const { sent } = this;
    let { baseline } = this;
    let newest: SentSnapshot | undefined;
    let place = 0;
    for (let i = ticks.length - 1; i >= 0; i--) {
      if (ticks[i] <= baseline.tick) continue;
      while (place < sent.length && sent[place].tick < ticks[i]) place++;
      newest = sent[place];
      if (newest?.tick !== ticks[i]) return 'refused';
      const { tick, owned, edits } = newest;
      baseline = edits ? { tick, owned, versions: applyEdits(baseline.versions, edits) } : newest;
    }
    this.baseline = baseline;
    const settled = Math.max(baseline.tick, probed);
    while (sent.length > 0 && sent[0].tick <= settled) sent.shift();
    return newest;
  }
}
