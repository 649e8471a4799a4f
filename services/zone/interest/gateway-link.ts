import type { Claim, Departure, Downlink, LinkEnd, NearbyEvent, Uplink } from '../../../lib/cluster/link/link.ts';
import { empty } from '../../../lib/runtime/arrays.ts';
import type { Values } from '../../../lib/schema/spec.ts';
import { sameValues } from '../../../lib/schema/values.ts';
import { BitReader, BitWriter } from '../../../lib/model/bits.ts';
import { decodeCommand } from '../../../lib/protocol/commands.ts';
import { emptyViewerRow, endRows, readInputRows, writeViewerRow } from '../../../lib/cluster/link/link-rows.ts';
import type { Model } from '../../../lib/model/model.ts';
import { FINE_PER_TRACK } from '../../../lib/model/space.ts';
import { StreamWriter } from '../../../lib/replication/version-stream.ts';
import type { Interest } from './interest.ts';
import type { SceneEvent } from './scene-event.ts';
import { NO_SLOT, type Body, type Scene } from './scene.ts';
import type { Viewer } from './viewer.ts';

const TOUR_TICKS = 40;

/** The zone's end of one gateway's link: that gateway's viewers, and the entities that any of them sees. */
export class GatewayLink {
  readonly uplinks: Uplink[] = [];
  readonly departures: Departure[] = [];
  readonly viewers = new Map<number, Viewer>();
  /**
   * The viewers with neighbours side by side, and some that have closed. In this order each finds most of what it
   * sees still in the processor's cache, here and in the gateway.
   */
  private tour: Viewer[] = [];
  private touredTick = -Infinity;
  private readonly stream: StreamWriter;
  private readonly out = new BitWriter();
  private readonly row = emptyViewerRow();

  constructor(
    readonly end: LinkEnd<Downlink>,
    private readonly model: Model,
    private readonly scene: Scene,
    private readonly interest: Interest,
  ) {
    this.stream = new StreamWriter(model, 0);
  }

  add(viewer: Viewer): void {
    const { avatar, entity, members } = viewer;
    this.viewers.get(viewer.seat)?.close();
    this.viewers.set(viewer.seat, viewer);
    this.tour.push(viewer);
    avatar.viewer = viewer;
    for (const id of avatar.remembered) {
      const body = this.scene.shown(id);
      if (body) members.push(body.slot);
    }
    // A handoff's commit leaves before its tick's interest pass, so that pass is made up for here.
    const body = this.scene.shown(entity.id);
    if (body && members.length > 0) {
      this.interest.screenNow(viewer);
      this.interest.update(viewer, body);
    }
    avatar.remembered = [];
  }

  remove(viewer: Viewer): void {
    if (this.viewers.get(viewer.seat) !== viewer) return;
    this.viewers.delete(viewer.seat);
    viewer.closed = true;
    viewer.avatar.viewer = null;
    viewer.avatar.remembered = this.idsSeenBy(viewer);
    if (viewer.claimed) for (const id of viewer.avatar.remembered) this.stream.release(id, false);
  }

  removeAll(): void {
    for (const viewer of this.viewers.values()) this.remove(viewer);
  }

  idsSeenBy(viewer: Viewer): number[] {
    return viewer.members.map((slot) => this.scene.bodies[slot].id);
  }

  /** Hands what the gateway sent to the avatars. What names an avatar that is not here, it will send again. */
  takeUplinks(): void {
    for (const { inputs, commands, eventAcks, detached } of this.uplinks.splice(0)) {
      readInputRows(new BitReader(inputs), this.model, (seat, list) => this.present(seat)?.avatar.inputs.add(list));
      for (const batch of commands) {
        const viewer = this.present(batch.seat);
        const repeats = viewer?.avatar.offer(batch.commands.map((bytes) => decodeCommand(bytes, this.model)));
        if (repeats) viewer!.region.replyAfterCommit(viewer!.entity);
      }
      for (const { seat, number } of eventAcks) this.present(seat)?.avatar.acknowledgeEvents(number);
      for (const seat of detached) {
        const viewer = this.present(seat);
        if (!viewer) continue;
        viewer.close();
        viewer.avatar.record.seat = 0;
        viewer.region.noteChange(viewer.entity);
      }
    }
  }

  sendFrame(tick: number, sceneEvents: readonly SceneEvent[]): void {
    const { out, stream } = this;
    const claims: Claim[] = [];
    const directed = new Map<SceneEvent, number[]>();
    const ofUnseen = sceneEvents.filter(({ unseen }) => unseen);
    out.reset();
    if (tick - this.touredTick >= TOUR_TICKS) this.planTour(tick);
    for (const viewer of this.tour) {
      if (viewer.closed) continue;
      const body = viewer.entity.holding?.body;
      if (!body || body.slot === NO_SLOT) {
        viewer.close();
        continue;
      }
      this.interest.update(viewer, body);
      // A claim names no leaves, so the gateway can't tell who was in view in the tick before.
      const unknown = viewer.claimed ? ofUnseen : sceneEvents;
      for (const event of unknown) {
        if (!this.interest.hadInView(body, event)) continue;
        if (!directed.get(event)?.push(viewer.seat)) directed.set(event, [viewer.seat]);
      }
      if (!viewer.claimed) claims.push(this.claimOf(viewer));
      this.writeViewer(viewer, body, tick);
    }
    const viewers = endRows(out);
    const events: NearbyEvent[] = [];
    for (const event of sceneEvents) {
      const entry = stream.find(event.id);
      if (entry) events.push(onLink(event, entry.handle, []));
    }
    stream.writePacket(out.reset(), tick, this.scene.changed);
    const frame = { tick, versions: out.finish(), viewers, claims, departures: this.departures.splice(0), events };
    const addressed = Array.from(directed, ([event, seats]) => onLink(event, 0, seats));
    this.end.send({ frame: { ...frame, directed: addressed }, replies: [] });
  }

  private planTour(tick: number): void {
    const placeOf = ({ entity }: Viewer): number => this.scene.placeOnTour(entity.holding?.body.slot ?? NO_SLOT) || 0;
    const stops = Array.from(this.viewers.values(), (viewer) => ({ viewer, place: placeOf(viewer) }));
    this.tour = stops.sort((a, b) => a.place - b.place).map(({ viewer }) => viewer);
    this.touredTick = tick;
  }

  private present(seat: number): Viewer | undefined {
    const viewer = this.viewers.get(seat);
    return viewer && viewer.region.entities.get(viewer.entity.id) === viewer.entity ? viewer : undefined;
  }

  private claimOf({ seat, region, avatar }: Viewer): Claim {
    const left = this.interest.sets.left.map((slot) => this.scene.bodies[slot]);
    const despawned = left.filter((body) => body.despawned).map((body) => body.id);
    return { seat, region: region.index, epoch: region.epoch, since: avatar.since, despawned };
  }

  private writeViewer(viewer: Viewer, self: Body, tick: number): void {
    const { row, stream, interest } = this;
    const { bodies } = this.scene;
    const { entity, avatar, members, claimed } = viewer;
    empty(row.leaves);
    empty(row.enters);
    if (claimed) {
      for (const slot of interest.sets.left) {
        const { id, despawned } = bodies[slot];
        row.leaves.push(2 * stream.release(id, despawned).handle + (despawned ? 1 : 0));
      }
    }
    for (const slot of claimed ? interest.sets.entered : members) {
      row.enters.push(stream.hold(bodies[slot].id, bodies[slot]).handle);
    }
    viewer.claimed = true;

    const { track } = self.version;
    row.seat = viewer.seat;
    row.applied = avatar.inputs.applied;
    row.guessed = avatar.inputs.guessed;
    row.inputLead = avatar.inputs.lead;
    row.owned = entity.values === viewer.seenValues ? null : this.newOwned(viewer);
    row.offset.x = entity.last.x - track.xAt(tick) * FINE_PER_TRACK;
    row.offset.y = entity.last.y - track.yAt(tick) * FINE_PER_TRACK;
    row.offset.z = entity.last.z - track.zAt(tick) * FINE_PER_TRACK;
    writeViewerRow(this.out, this.model, row);
  }

  private newOwned(viewer: Viewer): Values | null {
    const { values, kind } = viewer.entity;
    const first = kind.shown.names.length;
    const owned = values.slice(first, first + kind.owned.names.length);
    viewer.seenValues = values;
    return viewer.sentOwned !== null && sameValues(viewer.sentOwned, owned) ? null : (viewer.sentOwned = owned);
  }
}

function onLink(
  { id, message, tick, serial, early = false }: SceneEvent,
  handle: number,
  seats: number[],
): NearbyEvent {
  return { handle, message, from: id, tick, serial, early, seats };
}
