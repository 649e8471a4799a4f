import type { ViewerRow } from '../../../lib/cluster/link/link-rows.ts';
import type { Point } from '../../../lib/model/space.ts';
import { encodeSignal, snapshotWindow, TO_CLIENT, WINDOW_MS } from '../../../lib/protocol/protocol.ts';
import { type Baseline, NOTHING } from '../../../lib/protocol/snapshot.ts';
import { MAX_DATAGRAM_BYTES } from '../../../lib/protocol/udp.ts';
import { type Ack, MAX_HELD_MS } from '../../../lib/protocol/update.ts';
import type { Values } from '../../../lib/schema/spec.ts';
import { EventQueue } from '../events/event-queue.ts';
import type { Tally } from '../metrics/tally.ts';
import type { ClientSocket } from '../transport/transport.ts';
import type { UdpPath } from '../transport/udp-path.ts';
import { Backlog } from './backlog.ts';
import { Baselines } from './baselines.ts';
import { Congestion } from './congestion.ts';
import { Emitters } from './emitters.ts';
import type { Subject } from './encoder.ts';
import { View } from './view.ts';
import type { World } from './world.ts';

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
  readonly events: EventQueue;
  emitters: Emitters | null = null;
  selfId = 0;
  owned: Values = [];
  offset: Point | null = null;
  inputAck = 0;
  inputLead = 0;
  budgetBytes = 0;
  private predicting = false;
  private readonly baselines: Baselines;
  private readonly congestion: Congestion;
  /** The last snapshot that was too large for a datagram. */
  private largeTick = -1;
  private sentTick = -1;
  /** The last snapshot's size, and whether it left out an emitter. No more events go until one does not. */
  private sentBytes = 0;
  private behind = false;
  /** The probes since the last snapshot, and when the first and the last of them left. */
  private probes = 0;
  private stalledAt = 0;
  private probedAt = -Infinity;
  private heardAt = 0;

  constructor(
    private readonly world: World,
    private readonly socket: ClientSocket,
    private readonly udp: UdpPath,
    private readonly seat: number,
    private readonly tally: Tally,
    budgetBytes: number,
    private readonly sendReliably: (bytes: Uint8Array) => void,
  ) {
    this.events = new EventQueue(world.model, seat, tally.metrics.droppedEvents);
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

  /** Names the client's avatar. */
  follow(selfId: number): void {
    this.selfId = selfId;
  }

  noteOwned(owned: Values): void {
    this.owned = owned;
  }

  notePredicting(predicting: boolean): void {
    this.predicting = predicting;
  }

  /** The tick for an event of `tick` that goes at once: one from which the snapshots hold its emitter. */
  stampFor(emitter: number, tick: number): number {
    const stamp = Math.max(tick, this.sentTick + 1);
    (this.emitters ??= new Emitters()).add(emitter, stamp);
    return stamp;
  }

  /** Sends the snapshot of a tick, whose frame has been applied to the view. */
  send(row: ViewerRow, tick: number, now: number): void {
    const { baselines, congestion, tally, view } = this;
    if (tick <= this.sentTick) return;
    this.events.expire(tick);
    const buffered = baselines.inFlight >= SUSPECT_IN_FLIGHT && !this.udp.inUse(now) && this.socket.bufferedBytes() > 0;
    const due = !buffered && congestion.permits(now);
    if (!due || this.isBehind(now)) {
      tally.noteSkipped();
      if (due) this.probe(now);
      return;
    }
    this.offset = this.predicting ? row.offset : null;
    this.inputAck = row.applied + row.guessed;
    this.inputLead = row.inputLead;
    // Events get what the snapshots leave of the budget, and up to half if they leave less.
    const budget = congestion.budgetAt(now);
    const events = this.events.take(tick, this.behind ? 0 : budget - Math.min(this.sentBytes, budget / 2));
    const { takenBytes } = this.events;
    this.budgetBytes = Math.ceil(Math.max(budget - takenBytes, budget / 2));
    if (events) for (const { from } of events) this.stampFor(from, tick);

    const { encoder } = this.world;
    const versions = view.versions();
    this.emitters?.review(tick, baselines.baseline, versions);
    let bytes = encoder.encode(this, versions);
    const { edits } = encoder;
    this.behind = edits !== null && this.emitters !== null && this.emitters.areLeftOut(edits, baselines, versions);
    if (this.behind) bytes = encoder.markBehind();
    if (bytes.length > MAX_DATAGRAM_BYTES) this.largeTick = tick;
    const sent = this.transmit(bytes, now);
    if (events) for (const event of events) this.sendReliably(event.stampedWith(tick));
    if (!sent) return;

    this.sentBytes = bytes.length;

    const departure = congestion.noteSent(bytes.length + takenBytes, now);

    const { baseline } = baselines;
    baselines.add({ tick, departure, owned: this.owned, versions, edits });
    this.sentTick = tick;
    this.probes = 0;
    const full = baseline === NOTHING;
    tally.noteSnapshot(full, edits !== null, versions.length);
    if (!full && tally.samples(this.seat)) tally.metrics.baselineAge.observe(tick - baseline.tick);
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
    if (this.probes > 0 && inFlight > 0 && baselines.inFlight === 0)
      congestion.noteCaughtUp(Math.min(lagMs, WINDOW_MS));
  }

  /** More snapshots would only join a queue, and against an ageing baseline each would be larger than the last. */
  private isBehind(now: number): boolean {
    const { baselines, udp } = this;
    // What went down a path that has since been given up says nothing of the one in use.
    const since = Math.max(baselines.oldestSentAt, udp.abandonedAt(now));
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
    const sent = (this.largeTick <= this.baseline.tick && this.udp.send(bytes, now)) || this.socket.send(bytes);
    if (sent) this.tally.noteSent(bytes.length);
    else this.tally.noteSkipped();
    return sent;
  }
}
