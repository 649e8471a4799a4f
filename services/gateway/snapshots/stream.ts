import type { Values } from '../../../lib/schema/spec.ts';
import type { ViewerRow } from '../../../lib/wire/link-rows.ts';
import { TO_CLIENT, encodeSignal } from '../../../lib/wire/protocol.ts';
import { NOTHING, type Baseline } from '../../../lib/wire/snapshot.ts';
import type { Point } from '../../../lib/wire/space.ts';
import { MAX_DATAGRAM_BYTES } from '../../../lib/wire/udp.ts';
import type { Ack } from '../../../lib/wire/update.ts';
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
/** With fewer snapshots than this unacknowledged, the socket's buffer is not worth asking about. */
const SUSPECT_IN_FLIGHT = 4;
/** How long an ACK may be overdue before snapshots stop. It covers jitter and a few lost packets. */
const OVERDUE_MS = 250;
/** Until the first ACK. */
const ASSUMED_ROUND_TRIP_MS = 100;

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
  udp: UdpPath | null = null;
  private readonly baselines = new Baselines();
  private readonly congestion: Congestion;
  /** The last snapshot that was too large for a datagram. */
  private largeTick = -1;
  private sentTick = -1;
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
    this.congestion = new Congestion(world.model.tickMs, budgetBytes);
  }

  get budgetBytes(): number {
    return this.congestion.budgetBytes;
  }

  get throttled(): boolean {
    return this.congestion.bytesPerMs !== Infinity;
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

    const { encoder } = this.world;
    const versions = view.versions();
    const bytes = encoder.encode(this, versions);
    if (bytes.length > MAX_DATAGRAM_BYTES) this.largeTick = tick;
    if (!this.transmit(bytes, now)) return;
    congestion.noteSent(bytes.length, now);

    const { baseline } = baselines;
    const { sentBytes } = congestion;
    const { edits } = encoder;
    baselines.add({ tick, sentAt: now, sentBytes, owned: this.owned, versions, edits });
    this.sentTick = tick;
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
    const { metrics } = this.tally;
    // The path is back, so the next probe need not wait its turn.
    if (now - this.heardAt > PROBE_MS) this.probedAt = -Infinity;
    this.heardAt = now;
    const confirmed = this.baselines.acknowledge(ack);
    if (confirmed === 'refused') return metrics.refusals.inc({ reason: 'ack' });
    if (!confirmed) return;
    const lagMs = Math.max(0, now - confirmed.sentAt - ack.heldMs);
    this.congestion.noteAck(confirmed, lagMs, now);
    if (this.tally.samples(this.seat)) metrics.ackLag.observe(lagMs / 1000);
  }

  /** More snapshots would only join a queue, and against an ageing baseline each would be larger than the last. */
  private isBehind(now: number): boolean {
    const { baselines, udp } = this;
    const { routeMs } = this.congestion;
    // What went down a path that has since been given up says nothing of the one in use.
    const since = Math.max(baselines.oldestSentAt, udp && !udp.inUse(now) ? udp.sentAt : -Infinity);
    const dueMs = (routeMs === Infinity ? ASSUMED_ROUND_TRIP_MS : routeMs) + 2 * this.world.model.tickMs;
    return baselines.full || now - since > dueMs + OVERDUE_MS;
  }

  /** If the whole window was lost, the client has nothing to ACK. Its answer to this frees the window. */
  private probe(now: number): void {
    if (now - this.probedAt < PROBE_MS) return;
    this.probedAt = now;
    this.transmit(encodeSignal(TO_CLIENT.probe, this.sentTick), now);
  }

  private transmit(bytes: Uint8Array, now: number): boolean {
    // A datagram could overtake a large snapshot, which the client would then drop, so those that follow one wait with it.
    const sent = (this.largeTick <= this.baseline.tick && this.udp?.send(bytes, now)) || this.socket.send(bytes);
    if (sent) this.tally.sentBytes += bytes.length;
    else this.tally.skipped++;
    return sent;
  }
}
