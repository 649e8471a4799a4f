import { emptyViewerRow, endRows, readInputRows, writeViewerRow } from '../../../lib/cluster/link/link-rows.ts';
import type { Claim, Departure, Downlink, LinkEnd, NearbyEvent, Uplink } from '../../../lib/cluster/link/link.ts';
import { BitReader, BitWriter } from '../../../lib/model/bits.ts';
import type { Model } from '../../../lib/model/model.ts';
import { FINE_PER_TRACK } from '../../../lib/model/space.ts';
import { decodeCommand } from '../../../lib/protocol/commands.ts';
import type { EmittedEvent } from '../../../lib/replication/nearby-event.ts';
import { shownSource } from '../../../lib/replication/sources.ts';
import { NO_SLOT, type Table } from '../../../lib/replication/table.ts';
import { Track } from '../../../lib/replication/track.ts';
import { StreamWriter } from '../../../lib/replication/version-stream.ts';
import { empty } from '../../../lib/runtime/arrays.ts';
import type { Values } from '../../../lib/schema/spec.ts';
import { sameValues } from '../../../lib/schema/values.ts';
import type { Interest } from './interest.ts';
import type { Sights } from './sights.ts';
import type { Viewer } from './viewer.ts';

const TOUR_TICKS = 40;

/** The zone's end of one gateway's link: that gateway's viewers, and the entities that any of them sees. */
export class GatewayLink {
  readonly uplinks: Uplink[] = [];
  private readonly departures: Departure[] = [];
  private readonly viewers = new Map<number, Viewer>();
  /**
   * The viewers with neighbours side by side, and some that have closed. In this order each finds most of what it
   * sees still in the processor's cache, here and in the gateway.
   */
  private tour: Viewer[] = [];
  private touredTick = -Infinity;
  private readonly stream: StreamWriter;
  private readonly out = new BitWriter();
  private readonly row = emptyViewerRow();
  private readonly track = Track.scratch();

  constructor(
    readonly end: LinkEnd<Downlink>,
    private readonly model: Model,
    private readonly table: Table,
    private readonly interest: Interest,
    private readonly sights: Sights,
  ) {
    this.stream = new StreamWriter(model, shownSource(table));
  }

  add(viewer: Viewer): void {
    const replaced = this.viewers.get(viewer.seat);
    if (replaced) this.remove(replaced);
    this.viewers.set(viewer.seat, viewer);
    this.tour.push(viewer);
    this.sights.add(viewer);
    // A handoff's commit leaves before its tick's interest pass, so that pass is made up for here.
    const self = this.table.find(viewer.avatar.id);
    if (self !== NO_SLOT && viewer.members.length > 0) {
      this.interest.screenNow(viewer);
      this.interest.update(viewer, self);
    }
  }

  remove(viewer: Viewer): void {
    if (this.viewers.get(viewer.seat) !== viewer) return;
    this.viewers.delete(viewer.seat);
    this.sights.remove(viewer);
    viewer.closed = true;
    if (viewer.claimed) for (const slot of viewer.members) this.stream.release(slot, false);
  }

  removeAll(): void {
    for (const viewer of this.viewers.values()) this.remove(viewer);
  }

  noteDeparture(viewer: Viewer, region: number): void {
    if (this.viewers.get(viewer.seat) === viewer) this.departures.push({ seat: viewer.seat, region });
  }

  /** Hands what the gateway sent to the avatars. What names an avatar that is not here, it will send again. */
  takeUplinks(): void {
    for (const { inputs, commands, eventAcks, detached } of this.uplinks.splice(0)) {
      readInputRows(new BitReader(inputs), this.model, (seat, list) => this.present(seat)?.avatar.inputs.add(list));
      for (const batch of commands) {
        const viewer = this.present(batch.seat);
        viewer?.host.region.offer(
          viewer.avatar,
          batch.commands.map((bytes) => decodeCommand(bytes, this.model)),
        );
      }
      for (const { seat, number } of eventAcks) this.present(seat)?.avatar.acknowledgeEvents(number);
      for (const seat of detached) {
        const viewer = this.present(seat);
        if (!viewer) continue;
        this.remove(viewer);
        viewer.host.region.unseat(viewer.avatar);
      }
    }
  }

  sendFrame(tick: number, emitted: readonly EmittedEvent[]): void {
    const { out, stream, table } = this;
    const claims: Claim[] = [];
    const directed = new Map<EmittedEvent, number[]>();
    const ofUnseen = emitted.filter(({ unseen }) => unseen);
    out.reset();
    if (tick - this.touredTick >= TOUR_TICKS) this.planTour(tick);
    for (const viewer of this.tour) {
      if (viewer.closed) continue;
      const self = table.find(viewer.avatar.id);
      if (self === NO_SLOT || !viewer.isWanted) {
        this.remove(viewer);
        continue;
      }
      this.interest.update(viewer, self);
      // A claim names no leaves, so the gateway can't tell who was in view in the tick before.
      const unknown = viewer.claimed ? ofUnseen : emitted;
      for (const event of unknown) {
        if (!this.interest.hadInView(self, event)) continue;
        if (!directed.get(event)?.push(viewer.seat)) directed.set(event, [viewer.seat]);
      }
      if (!viewer.claimed) claims.push(this.claimOf(viewer));
      this.writeViewer(viewer, self, tick);
    }
    const viewers = endRows(out);
    const events: NearbyEvent[] = [];
    for (const event of emitted) {
      const entry = stream.find(table.slotOf(event.id));
      if (entry) events.push(onLink(event, entry.handle, []));
    }
    stream.writePacket(out.reset(), tick, table.changed.items);
    const frame = { tick, versions: out.finish(), viewers, claims, departures: this.departures.splice(0), events };
    const addressed = Array.from(directed, ([event, seats]) => onLink(event, 0, seats));
    this.end.send({ frame: { ...frame, directed: addressed }, replies: [] });
  }

  private planTour(tick: number): void {
    const placeOf = ({ avatar }: Viewer): number => this.interest.placeOnTour(this.table.find(avatar.id));
    const stops = Array.from(this.viewers.values(), (viewer) => ({ viewer, place: placeOf(viewer) }));
    this.tour = stops.sort((a, b) => a.place - b.place).map(({ viewer }) => viewer);
    this.touredTick = tick;
  }

  private present(seat: number): Viewer | undefined {
    const viewer = this.viewers.get(seat);
    return viewer?.isWanted && viewer.avatar.parting === null ? viewer : undefined;
  }

  private claimOf({ seat, host: { region }, avatar }: Viewer): Claim {
    const { table } = this;
    const despawned = this.interest.sets.left
      .filter((slot) => table.hasDespawned(slot))
      .map((slot) => table.idOf(slot));
    return { seat, region: region.index, epoch: region.epoch, since: avatar.since, despawned };
  }

  private writeViewer(viewer: Viewer, self: number, tick: number): void {
    const { row, stream, interest, table } = this;
    const { avatar, members, claimed } = viewer;
    empty(row.leaves);
    empty(row.enters);
    if (claimed) {
      for (const slot of interest.sets.left) {
        const despawned = table.hasDespawned(slot);
        row.leaves.push(2 * stream.release(slot, despawned).handle + (despawned ? 1 : 0));
      }
    }
    for (const slot of claimed ? interest.sets.entered : members) row.enters.push(stream.hold(slot).handle);
    viewer.claimed = true;

    const track = table.copies.trackOf(table.shownCopyOf(self), this.track);
    row.seat = viewer.seat;
    row.applied = avatar.inputs.applied;
    row.guessed = avatar.inputs.guessed;
    row.inputLead = avatar.inputs.lead;
    row.owned = avatar.values === viewer.seenValues ? null : this.newOwned(viewer);
    row.offset.x = avatar.settledOn(0) - track.xAt(tick) * FINE_PER_TRACK;
    row.offset.y = avatar.settledOn(1) - track.yAt(tick) * FINE_PER_TRACK;
    row.offset.z = avatar.settledOn(2) - track.zAt(tick) * FINE_PER_TRACK;
    writeViewerRow(this.out, this.model, row);
  }

  private newOwned(viewer: Viewer): Values | null {
    const [{ values }, kind] = [viewer.avatar, this.model.avatar];
    const first = kind.shown.names.length;
    const owned = values.slice(first, first + kind.owned.names.length);
    viewer.seenValues = values;
    return viewer.sentOwned !== null && sameValues(viewer.sentOwned, owned) ? null : (viewer.sentOwned = owned);
  }
}

function onLink({ id, message, tick, serial, early }: EmittedEvent, handle: number, seats: number[]): NearbyEvent {
  return { handle, message, from: id, tick, serial, early, seats };
}
