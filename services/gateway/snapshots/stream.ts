import type { Values } from '../../../lib/schema/spec.ts';
import type { ViewerRow } from '../../../lib/wire/link-rows.ts';
import { TO_CLIENT, WINDOW_MS, encodeSignal, snapshotWindow } from '../../../lib/wire/protocol.ts';
import { NOTHING, type Baseline } from '../../../lib/wire/snapshot.ts';
import type { Point } from '../../../lib/wire/space.ts';
import { MAX_DATAGRAM_BYTES } from '../../../lib/wire/udp.ts';
import { MAX_HELD_MS, type Ack } from '../../../lib/wire/update.ts';
import type { Tally } from '../metrics.ts';
import type { ClientSocket } from '../transport/transport.ts';
import type { UdpPath } from '../udp-path.ts';
import type { World } from '../world.ts';
import { Backlog } from './backlog.ts';
import { Baselines } from './baselines.ts';
import { Congestion } from './congestion.ts';
import type { Subject } from './encoder.ts';
import { View } from './view.ts';

const PROBE_MS = 250;
/** The first few probes of a stall come sooner, so that one gets through heavy loss without a long freeze. */
const QUICK_PROBE_MS = 40;
const QUICK_PROBES = 10;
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
  budgetBytes = 0;
  predicting = false;
  udp: UdpPath | null = null;
  private readonly baselines: Baselines;
  private readonly congestion: Congestion;
  /** The last snapshot that was too large for a datagram. */
  private largeTick = -1;
  private sentTick = -1;
  /** The probes since the last snapshot, and when the first and the last of them left. */
  private probes = 0;
  private stalledAt = 0;
  private probedAt = -Infinity;
  private heardAt = 0;

  constructor(
    private readonly world: World,
    private readonly socket: ClientSocket,
    private readonly seat: number,
    private readonly tally: Tally,
    budgetBytes: number,
  ) {
    this.backlog = new Backlog(world.model, world.priorities);
    this.baselines = new Baselines(snapshotWindow(world.model));
    this.congestion = new Congestion(world.model.tickMs, budgetBytes);
  }

  get throttled(): boolean {
    return this.congestion.throttled;
  }

  get baseline(): Baseline {
    return this.baselines.baseline;
  }

  get despawned(): Map<number, number> | null {
    return this.view.despawned;
  }

  /** Sends the snapshot of a tick, whose frame has been applied to the view. */
  send(row: ViewerRow, tick: number, now: number): void {
    const { baselines, congestion, tally, view } = this;
    if (tick <= this.sentTick) return;
    const buffered =
      baselines.inFlight >= SUSPECT_IN_FLIGHT && !this.udp?.inUse(now) && this.socket.bufferedBytes() > 0;
    const due = !buffered && congestion.permits(now);
    if (!due || this.isBehind(now)) {
      tally.skipped++;
      if (due) this.probe(now);
      return;
    }
    this.offset = this.predicting ? row.offset : null;
    this.inputAck = row.applied + row.guessed;
    this.inputLead = row.inputLead;
    this.budgetBytes = congestion.budgetAt(now);

    const { encoder } = this.world;
    const versions = view.versions();
    const bytes = encoder.encode(this, versions);
    if (bytes.length > MAX_DATAGRAM_BYTES) this.largeTick = tick;
    if (!this.transmit(bytes, now)) return;
    const departure = congestion.noteSent(bytes.length, now);

    const { baseline } = baselines;
    const { edits } = encoder;
    baselines.add({ tick, departure, owned: this.owned, versions, edits });
    this.sentTick = tick;
    this.probes = 0;
    tally.viewed += versions.length;
    if (edits) tally.partial++;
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
    const { baselines, congestion } = this;
    const { metrics } = this.tally;
    // The path is back, so the next probe need not wait its turn.
    if (now - this.heardAt > Math.max(PROBE_MS, 2 * this.world.model.tickMs)) this.probedAt = -Infinity;
    this.heardAt = now;
    const { inFlight } = baselines;
    const confirmed = baselines.acknowledge(ack);
    if (confirmed === 'refused') return metrics.refusals.inc({ reason: 'ack' });
    const lagMs = confirmed ? Math.max(0, now - confirmed.departure.sentAt - ack.heldMs) : now - this.stalledAt;
    if (confirmed) congestion.noteSettled(inFlight - baselines.inFlight);
    // One that was held for longer than it can say tells nothing of the round trip.
    if (confirmed && ack.heldMs < MAX_HELD_MS) {
      congestion.noteAck(confirmed.departure, lagMs, now);
      if (this.tally.samples(this.seat)) metrics.ackLag.observe(lagMs / 1000);
    }
    if (this.probes > 0 && inFlight > 0 && baselines.inFlight === 0) congestion.noteCaughtUp(Math.min(lagMs, WINDOW_MS));
  }

  /** More snapshots would only join a queue, and against an ageing baseline each would be larger than the last. */
  private isBehind(now: number): boolean {
    const { baselines, udp } = this;
    // What went down a path that has since been given up says nothing of the one in use.
    const since = Math.max(baselines.oldestSentAt, udp && !udp.inUse(now) ? udp.sentAt : -Infinity);
    return baselines.full || now - since > this.congestion.overdueMs;
  }

  /** If the whole window was lost, the client has nothing to ACK. Its answer to this frees the window. */
  private probe(now: number): void {
    const quick = this.probes < QUICK_PROBES && !this.throttled;
    if (now - this.probedAt < (quick ? QUICK_PROBE_MS : Math.max(PROBE_MS, this.congestion.probeGapMs))) return;
    if (this.probes++ === 0) this.stalledAt = now;
    this.probedAt = now;
    const bytes = encodeSignal(TO_CLIENT.probe, this.sentTick);
    if (this.transmit(bytes, now)) this.congestion.noteProbe(bytes.length);
  }

  private transmit(bytes: Uint8Array, now: number): boolean {
    // A datagram could overtake a large snapshot, which the client would then drop, so those that follow one wait with it.
    const sent = (this.largeTick <= this.baseline.tick && this.udp?.send(bytes, now)) || this.socket.send(bytes);
    if (sent) this.tally.sentBytes += bytes.length;
    else this.tally.skipped++;
    return sent;
  }
}
