import type { Values } from '../../../lib/schema/spec.ts';
import type { ViewerRow } from '../../../lib/wire/link-rows.ts';
import { TO_CLIENT, encodeSignal } from '../../../lib/wire/protocol.ts';
import { NOTHING, type Baseline } from '../../../lib/wire/snapshot.ts';
import type { Point } from '../../../lib/wire/space.ts';
import type { Ack } from '../../../lib/wire/update.ts';
import type { Tally } from '../metrics.ts';
import type { ClientSocket } from '../transport/transport.ts';
import type { World } from '../world.ts';
import { Backlog } from './backlog.ts';
import { Baselines } from './baselines.ts';
import type { Subject } from './encoder.ts';
import { Pace } from './pace.ts';
import { View } from './view.ts';

const PROBE_MS = 250;
/** With fewer snapshots than this unacknowledged, the socket's buffer is not worth asking about. */
const SUSPECT_IN_FLIGHT = 4;

/** One client's stream of snapshots. A client that is behind is skipped: nothing is ever queued or sent again. */
export class SnapshotStream implements Subject {
  readonly view = new View();
  readonly backlog: Backlog;
  selfId = 0;
  owned: Values = [];
  offset: Point | null = null;
  inputAck = 0;
  inputLead = 0;
  predicting = false;
  private readonly baselines = new Baselines();
  private readonly pace: Pace;
  private sentTick = -1;
  private probedAt = -Infinity;

  constructor(
    private readonly world: World,
    private readonly socket: ClientSocket,
    private readonly seat: number,
    private readonly tally: Tally,
    readonly budgetBytes: number,
  ) {
    this.backlog = new Backlog(world.model, world.priorities);
    this.pace = new Pace(world.model.tickMs);
  }

  get baseline(): Baseline {
    return this.baselines.baseline;
  }

  get despawned(): Map<number, number> | null {
    return this.view.despawned;
  }

  /** Sends the snapshot of a tick, whose frame has been applied to the view. */
  send(row: ViewerRow, tick: number, now: number): void {
    const { baselines, tally, view } = this;
    if (tick <= this.sentTick) return;
    const buffered = baselines.inFlight >= SUSPECT_IN_FLIGHT && this.socket.bufferedBytes() > 0;
    if (buffered || baselines.full || !this.pace.permits(baselines.inFlight, tick - this.sentTick)) {
      tally.skipped++;
      if (!buffered) this.probe(now);
      return;
    }
    this.offset = this.predicting ? row.offset : null;
    this.inputAck = row.applied + row.guessed;
    this.inputLead = row.inputLead;

    const { encoder } = this.world;
    const versions = view.versions();
    const bytes = encoder.encode(this, versions);
    if (!this.transmit(bytes)) return;

    const { baseline } = baselines;
    baselines.add({ tick, sentAt: now, owned: this.owned, versions, edits: encoder.edits });
    this.sentTick = tick;
    tally.viewed += versions.length;
    if (encoder.edits) tally.partial++;
    if (baseline === NOTHING) tally.full++;
    else {
      tally.delta++;
      if (tally.samples(this.seat)) tally.metrics.baselineAge.observe(tick - baseline.tick);
    }
    if (tally.weighs()) {
      tally.metrics.sampledBytes.inc({ as: 'sent' }, bytes.length);
      tally.metrics.sampledBytes.inc({ as: 'full' }, encoder.fullBytes(this, versions));
    }
  }

  acknowledge(ack: Ack, now: number): void {
    const { metrics } = this.tally;
    const confirmed = this.baselines.acknowledge(ack);
    if (confirmed === 'refused') return metrics.refusals.inc({ reason: 'ack' });
    if (!confirmed) return;
    const lagMs = Math.max(0, now - confirmed.sentAt - ack.heldMs);
    this.pace.noteRoundTrip(lagMs, now);
    if (this.tally.samples(this.seat)) metrics.ackLag.observe(lagMs / 1000);
  }

  /** If the whole window was lost, the client has nothing to ACK. Its answer to this frees the window. */
  private probe(now: number): void {
    if (now - this.probedAt < PROBE_MS) return;
    this.probedAt = now;
    this.transmit(encodeSignal(TO_CLIENT.probe, this.sentTick));
  }

  private transmit(bytes: Uint8Array): boolean {
    const sent = this.socket.send(bytes);
    if (sent) this.tally.sentBytes += bytes.length;
    else this.tally.skipped++;
    return sent;
  }
}
