import type { Model } from '../../../lib/model/model.ts';
import { quietTicks, snapshotWindow, WINDOW_MS } from '../../../lib/protocol/protocol.ts';
import { MAX_HELD_MS, type Ack } from '../../../lib/protocol/update.ts';
import type { ClientSocket } from '../transport/transport.ts';
import type { UdpPath } from '../transport/udp-path.ts';
import { Congestion, OVERDUE_MS, type Departure } from './congestion.ts';
import { Flights } from './flights.ts';

const PROBE_MS = 250;
/** The first few probes of a stall come sooner, so that one gets through heavy loss without a long freeze. */
const QUICK_PROBE_MS = 40;
const QUICK_PROBES = 10;
/** With fewer snapshots than this unacknowledged, the socket's buffer is not worth asking about. */
const SUSPECT_IN_FLIGHT = 4;

/** Decides when one client gets a snapshot, from its ACKs. One that is behind is skipped and probed: nothing is queued. */
export class Pacer {
  readonly flights = new Flights();
  readonly congestion: Congestion;
  private readonly window: number;
  /** How long the client has said that it may hold its ACKs. */
  private quietMs = 0;
  /** The probes since the last snapshot, and when the first and the last of them left. */
  private probes = 0;
  private stalledAt = 0;
  private probedAt = -Infinity;
  private heardAt = 0;
  private gapAt = -Infinity;

  constructor(
    private readonly model: Model,
    private readonly socket: ClientSocket,
    private readonly udp: UdpPath,
    budgetBytes: number,
  ) {
    this.window = snapshotWindow(model);
    this.congestion = new Congestion(model.tickMs, budgetBytes);
  }

  /** What the client should get in this tick. */
  decide(now: number): 'snapshot' | 'probe' | 'nothing' {
    const { flights, congestion, udp } = this;
    const buffered = flights.count >= SUSPECT_IN_FLIGHT && !udp.inUse(now) && this.socket.bufferedBytes() > 0;
    if (buffered || !congestion.permits(now)) return 'nothing';
    // More snapshots would only join a queue. What went down a path that has been given up says nothing of this one.
    const waitedMs = now - Math.max(flights.oldestSentAt, udp.abandonedAt(now), this.gapAt) - this.quietMs;
    if (flights.count < this.window && (waitedMs <= OVERDUE_MS || waitedMs <= congestion.overdueMs)) return 'snapshot';
    // If the whole window was lost, the client has nothing to ACK. Its answer to a probe frees the window.
    const quick = this.probes < QUICK_PROBES && !congestion.throttled;
    if (now - this.probedAt < (quick ? QUICK_PROBE_MS : Math.max(PROBE_MS, congestion.probeGapMs))) return 'nothing';
    if (this.probes++ === 0) this.stalledAt = now;
    this.probedAt = now;
    return 'probe';
  }

  noteSent(tick: number, bytes: number, now: number): void {
    this.flights.add(tick, this.congestion.noteSent(bytes, now));
    this.probes = 0;
  }

  /** The client has stopped saying that every snapshot arrives. Those that it could not apply are lost, not queued. */
  noteGap(now: number): void {
    this.gapAt = now;
  }

  noteHeard(quiet: boolean, now: number): void {
    const { model } = this;
    // The path is back, so the next probe need not wait its turn.
    if (now - this.heardAt > Math.max(PROBE_MS, 2 * model.tickMs)) this.probedAt = -Infinity;
    this.heardAt = now;
    this.quietMs = quiet ? quietTicks(model) * model.tickMs : 0;
  }

  /** `confirmed` is the snapshot that the ACK newly names, if any. Returns the round trip, if the ACK tells it. */
  noteAck(
    { ticks, heldMs, probed }: Ack,
    confirmed: Departure | undefined,
    lossless: boolean,
    now: number,
  ): number | null {
    const { flights, congestion } = this;
    const before = flights.count;
    flights.settle(Math.max(confirmed ? ticks[0] : -1, probed));
    const lagMs = confirmed ? Math.max(0, now - confirmed.sentAt - heldMs) : now - this.stalledAt;
    if (confirmed) congestion.noteSettled(lossless ? 1 : before - flights.count);
    // One that was held for longer than it can say tells nothing of the round trip.
    const tells = confirmed !== undefined && heldMs < MAX_HELD_MS;
    if (tells) congestion.noteAck(confirmed, lagMs, now);
    if (this.probes > 0 && before > 0 && flights.count === 0) congestion.noteCaughtUp(Math.min(lagMs, WINDOW_MS));
    return tells ? lagMs : null;
  }
}
