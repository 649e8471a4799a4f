import type { Claim } from '../../../lib/cluster/link/link.ts';
import type { ViewerRow } from '../../../lib/cluster/link/viewer-rows.ts';
import { BitReader } from '../../../lib/model/bits.ts';
import type { Point } from '../../../lib/model/units.ts';
import {
  encodeJson,
  encodeSignal,
  parseJson,
  snapshotWindow,
  type SpaceChange,
  TO_CLIENT,
} from '../../../lib/protocol/protocol.ts';
import { NOTHING, type Baseline } from '../../../lib/protocol/snapshot.ts';
import { MAX_DATAGRAM_BYTES } from '../../../lib/protocol/udp.ts';
import type { Update } from '../../../lib/protocol/update.ts';
import { MAIN_SITE, MAIN_SPACE, siteIdOf } from '../../../lib/schema/spaces.ts';
import type { Values } from '../../../lib/schema/spec.ts';
import { EventQueue } from '../events/event-queue.ts';
import type { Tally } from '../metrics/tally.ts';
import type { ClientSocket } from '../transport/transport.ts';
import type { UdpPath } from '../transport/udp-path.ts';
import { Backlog } from './backlog.ts';
import { Baselines } from './baselines.ts';
import { BulkAllowance, hasLargeMap, Trickle } from './bulk.ts';
import { Chain, DESPAWNED, ENTERED, LEFT } from './chain.ts';
import { Emitters } from './emitters.ts';
import type { Subject } from './encoder.ts';
import type { LinkTable } from './link-table.ts';
import { Pacer } from './pacer.ts';
import { View } from './view.ts';
import type { World } from './world.ts';

const MAIN: Omit<SpaceChange, 'after'> = { ...MAIN_SITE, id: 0 };

/**
 * One client's stream of snapshots. While it is in step and nothing is being lost, each is an increment. Any other is a
 * delta from a baseline.
 */
export class SnapshotStream implements Subject {
  readonly view = new View();
  readonly backlog: Backlog;
  readonly events: EventQueue;
  emitters: Emitters | null = null;
  protocol = 1;
  selfId = 0;
  owned: Values = [];
  offset: Point | null = null;
  /** Of the snapshot that is being made. */
  tick = -1;
  inputAck = 0;
  inputLead = 0;
  budgetBytes = 0;
  ackedTick = NOTHING.tick;

  /** The last snapshot that was sent. */
  sentTick = -1;

  /** That of the view, the id of the one that the client was last told, and whether they differ. */
  space = MAIN;
  private toldSpace = 0;
  private owesSpace = false;
  /** The avatar's own fields as its zone has sent them. `owned` may hold stand-ins for their maps. */
  private allOwned: Values = [];
  private readonly bulk = new BulkAllowance();
  private predicting = false;
  private lossless = false;
  private chain: Chain | null = null;
  private readonly baselines = new Baselines();
  private readonly pacer: Pacer;
  /** The last snapshot that no datagram may overtake: it was too large for one, or the first in its space. */
  private largeTick = -1;

  /** The last snapshot's size, and whether it left out an emitter. No more events go until one does not. */
  private sentBytes = 0;
  private behind = false;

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
    this.pacer = new Pacer(world.model, socket, udp, budgetBytes);
  }

  get throttled(): boolean {
    return this.pacer.congestion.throttled;
  }

  get baseline(): Baseline {
    return this.baselines.baseline;
  }

  get despawned(): Map<number, number> | null {
    return this.view.despawned;
  }

  /** Names the client's avatar. */
  follow(selfId: number, protocol: number, lossless: boolean): void {
    this.selfId = selfId;
    this.protocol = protocol;
    this.lossless = protocol > 1 && lossless;
  }

  /** Goes on from the stream that the client had before a patch, with a full snapshot that no datagram overtakes. */
  succeed(old: SnapshotStream): void {
    this.follow(old.selfId, old.protocol, old.lossless);
    this.predicting = old.predicting;
    this.sentTick = old.sentTick;
    this.largeTick = old.sentTick + 1;
  }

  /** The tick for an event of `tick` that goes at once: one from which the snapshots hold its emitter. */
  stampFor(emitter: number, tick: number): number {
    const stamp = Math.max(tick, this.sentTick + 1);
    (this.emitters ??= new Emitters()).add(emitter, stamp);
    return stamp;
  }

  /** Takes the row of a zone that has just claimed the client. */
  restart(table: LinkTable, { enters, owned }: ViewerRow, { despawned, region, space, key }: Claim): void {
    this.breakChain();
    if (siteIdOf(region) !== this.space.id) {
      this.space = { id: siteIdOf(region), name: space || MAIN_SPACE, key: key ? (parseJson(key) as string) : null };
      this.owesSpace = this.space.id !== this.toldSpace;
      this.view.distrust();
    }
    for (const id of despawned) this.noteDespawn(id, table.tick);
    this.view.restart(table, enters);
    if (owned) this.owned = this.allOwned = this.world.model.avatar.owned.read(new BitReader(owned));
  }

  /** Takes any later row. */
  update(table: LinkTable, { leaves, enters, owned }: ViewerRow): void {
    const { view, chain } = this;
    if (chain) chain.latestEdits = chain.log.length;
    for (let i = 0; i < leaves.length; i++) {
      const [handle, despawned] = [leaves[i] >>> 1, leaves[i] & 1];
      const place = view.leave(handle);
      chain?.noteEdit(handle, place, despawned ? DESPAWNED : LEFT);
      if (despawned) this.noteDespawn(table.ids[handle], table.tick);
    }
    if (enters.length > 1) enters.sort((a, b) => table.ids[a] - table.ids[b]);
    for (let i = 0; i < enters.length; i++) {
      const place = view.enter(enters[i]);
      chain?.noteEdit(enters[i], place, ENTERED);
    }
    if (!owned) return;
    chain?.noteOwned();
    this.owned = this.allOwned = this.world.model.avatar.owned.readChanges(new BitReader(owned), this.allOwned);
  }

  /** How much may be sent in this tick, beside the budget, of what is too large to go at once. */
  bulkBytes(now: number): number {
    return this.bulk.at(this.tick, this.throttled ? this.pacer.congestion.budgetAt(now) : null);
  }

  /** Sends the snapshot of a tick, whose row has been taken. */
  send(row: ViewerRow, tick: number, now: number): void {
    const { pacer, tally } = this;
    if (tick <= this.sentTick) return;
    this.events.expire(tick);
    const decision = pacer.decide(now);
    if (decision !== 'snapshot') return this.skip(decision === 'probe', now);
    this.tick = tick;
    if (this.owesSpace) this.tellSpace();
    this.offset = this.predicting ? row.offset : null;
    this.inputAck = row.applied + row.guessed;
    this.inputLead = row.inputLead;

    // Events get what the snapshots leave of the budget, and up to half if they leave less.
    const budget = pacer.congestion.budgetAt(now);
    const events = this.events.take(tick, this.behind ? 0 : budget - Math.min(this.sentBytes, budget / 2));
    const { takenBytes } = this.events;
    this.budgetBytes = Math.ceil(Math.max(budget - takenBytes, budget / 2));
    if (events) for (const { from } of events) this.stampFor(from, tick);

    const bytes = this.sendIncrement(now) || this.sendDelta(now);
    if (events) for (const event of events) this.sendReliably(event.stampedWith(tick));
    if (bytes === 0) return;
    pacer.noteSent(tick, bytes + takenBytes, now);
    this.sentBytes = bytes;
    this.sentTick = tick;
    if (!tally.weighs() || (this.world.showsMaps && this.showsLargeMap())) return;
    tally.metrics.sampledBytes.inc({ as: 'sent' }, bytes);
    tally.metrics.sampledBytes.inc({ as: 'full' }, this.world.encoder.fullBytes(this, this.view.versions()));
  }

  acknowledge({ ack, predicting, lossless = false, quiet = false }: Update, byUdp: boolean, now: number): void {
    const { baselines, pacer, chain } = this;
    const { metrics } = this.tally;
    const newest = ack.ticks[0] ?? NOTHING.tick;
    this.predicting = predicting;
    if (this.lossless && !lossless) pacer.noteGap(now);
    this.lossless = lossless && !byUdp;
    pacer.noteHeard(quiet, now);
    const confirmed = pacer.flights.find(newest, this.lossless);
    const inChain = chain !== null && Math.max(newest, this.ackedTick) > chain.firstTick;
    if (inChain ? !confirmed && newest > this.ackedTick : !baselines.acknowledge(ack))
      metrics.refusals.inc({ reason: 'ack' });
    else {
      if (confirmed) this.ackedTick = newest;
      if (confirmed && inChain) this.acknowledgeIncrement(chain, newest);
      const lagMs = pacer.noteAck(ack, confirmed, this.lossless, now);
      if (lagMs !== null) this.bulk.noteAck(newest, lagMs);
      if (lagMs !== null && this.tally.samples(this.seat)) metrics.ackLag.observe(lagMs / 1000);
    }
    if (this.lossless) return;
    this.breakChain();
    baselines.doubt();
  }

  /** Once a tick, before its link's table forgets. */
  keepHistory(): void {
    const { chain } = this;
    if (!chain) return;
    // A client that frees its window without ACKing must not make the whole link keep its history.
    const isStale = chain.tick - chain.ackedTick > 2 * snapshotWindow(this.world.model);
    if (chain.tick === chain.table.tick && !isStale) chain.table.keepFrom(chain.ackedTick);
    else this.breakChain();
  }

  private tellSpace(): void {
    this.toldSpace = this.space.id;
    this.owesSpace = false;
    this.largeTick = this.tick;
    this.baselines.changeSpace(this.selfId);
    this.backlog.clear();
    this.sendReliably(encodeJson(TO_CLIENT.space, { ...this.space, after: this.sentTick }));
  }

  private showsLargeMap(): boolean {
    const inView = this.view.versions().some(({ kind, values }) => hasLargeMap(kind.shown, values));
    return inView || hasLargeMap(this.world.model.avatar.owned, this.allOwned);
  }

  private noteDespawn(id: number, tick: number): void {
    if (!this.view.noteDespawn(id, tick)) this.tally.metrics.overflows.inc({ queue: 'despawns' });
  }

  private skip(probes: boolean, now: number): void {
    this.tally.noteSkipped();
    this.breakChain();
    const probe = probes && encodeSignal(TO_CLIENT.probe, this.sentTick);
    if (probe && this.transmit(probe, now)) this.pacer.congestion.noteProbe(probe.length);
  }

  /** Returns its size, or 0 if none was sent. */
  private sendIncrement(now: number): number {
    const { chain, view, tally } = this;
    if (!chain) return 0;
    const bytes = chain.tick === chain.table.previousTick && this.world.increments.encode(chain, view.handles, this);
    if (!bytes || bytes.length > this.budgetBytes || !this.transmit(bytes, now)) {
      this.breakChain();
      return 0;
    }
    tally.noteSnapshot(false, false, view.handles.length);
    if (tally.samples(this.seat)) tally.metrics.baselineAge.observe(this.tick - this.sentTick);
    return bytes.length;
  }

  private sendDelta(now: number): number {
    const { baselines, tally, view, tick, lossless } = this;
    const { encoder, increments } = this.world;
    const { baseline } = baselines;
    const trickle = this.world.showsMaps ? new Trickle(() => this.bulkBytes(now)) : null;
    const owned = (this.owned =
      trickle?.values(this.world.model.avatar.owned, baseline.owned, this.allOwned) ?? this.allOwned);
    const versions = trickle ? trickle.versions(baseline.versions, view.versions()) : view.versions();
    this.budgetBytes += trickle?.usedBytes ?? 0;
    this.emitters?.review(tick, baseline, versions);
    const plain = encoder.encode(this, versions);
    const { edits } = encoder;
    this.behind = edits !== null && this.emitters !== null && this.emitters.areLeftOut(edits, baselines, versions);
    const mayChain = lossless && !edits && !view.isPinned && !this.throttled && !trickle?.isActive;
    const chaining =
      mayChain && encoder.extend(this.budgetBytes, (out) => increments.writeCoders(out, view.table!, view.handles));
    const bytes = this.behind ? encoder.markBehind() : mayChain ? chaining || encoder.encode(this, versions) : plain;
    if (bytes.length > MAX_DATAGRAM_BYTES) this.largeTick = tick;
    if (!this.transmit(bytes, now)) return 0;

    baselines.add({ tick, owned, versions, edits }, lossless);
    const { inputAck, inputLead } = this;
    if (chaining)
      this.chain = new Chain(view.table!, { tick, inputAck, inputLead, owned, hasOffset: this.offset !== null });
    tally.noteSnapshot(baseline === NOTHING, edits !== null, versions.length);
    if (baseline !== NOTHING && tally.samples(this.seat)) tally.metrics.baselineAge.observe(tick - baseline.tick);
    return bytes.length;
  }

  private acknowledgeIncrement(chain: Chain, tick: number): void {
    if (chain.ackedTick === chain.firstTick) this.baselines.reset(NOTHING);
    chain.acknowledge(tick);
    this.view.forgetDespawns(tick);
    this.emitters?.forget(tick);
  }

  /** Gives the baselines every view that the client may have got by increments, so that deltas can go on from any. */
  private breakChain(): void {
    const { chain, baselines, view } = this;
    this.chain = null;
    if (!chain || this.sentTick === chain.firstTick) return;
    const { firstTick, ackedTick } = chain;
    const ticks = this.pacer.flights.ticks().filter((tick) => tick > ackedTick);
    const views = chain.viewsAt(ackedTick > firstTick ? [...ticks, ackedTick] : ticks, view.handles);
    view.noteTold(views[0]?.versions ?? []);
    if (ackedTick > firstTick) baselines.reset(views.pop()!);
    for (const each of views.reverse()) baselines.add({ ...each, edits: null }, true);
  }

  private transmit(bytes: Uint8Array, now: number): boolean {
    // A datagram could overtake a large snapshot, which the client would then drop, so those that follow one wait with it.
    const sent = (this.largeTick <= this.ackedTick && this.udp.send(bytes, now)) || this.socket.send(bytes);
    if (sent) this.tally.noteSent(bytes.length);
    else this.tally.noteSkipped();
    return sent;
  }
}
