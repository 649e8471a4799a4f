import { readInputRows } from '../../../lib/cluster/link/input-rows.ts';
import type { Claim, Departure, Downlink, LinkEnd, NearbyEvent, Uplink } from '../../../lib/cluster/link/link.ts';
import { emptyViewerRow, writeViewerRow } from '../../../lib/cluster/link/viewer-rows.ts';
import { BitReader, BitWriter } from '../../../lib/model/bits.ts';
import { writeRecordChanges } from '../../../lib/model/editors.ts';
import type { Model } from '../../../lib/model/model.ts';
import { FINE_PER_TRACK } from '../../../lib/model/units.ts';
import { Words } from '../../../lib/model/words.ts';
import { decodeCommand } from '../../../lib/protocol/commands.ts';
import type { EmittedEvent } from '../../../lib/replication/nearby-event.ts';
import { NO_SLOT, type Table } from '../../../lib/replication/table.ts';
import { Track } from '../../../lib/replication/track.ts';
import { empty } from '../../../lib/runtime/arrays.ts';
import { MAIN_SPACE, siteIdOf } from '../../../lib/schema/spaces.ts';
import { sameValues } from '../../../lib/schema/values.ts';
import type { Feed } from './feed.ts';
import type { Interest } from './interest.ts';
import { LinkEntities, NO_HANDLE } from './link-entities.ts';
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
  /** The first frame always goes, since it tells the gateway that the link works. */
  private hasGreeted = false;
  private readonly entities: LinkEntities;
  private readonly words = new Words();
  private readonly out = new BitWriter();
  private readonly ownedOut = new BitWriter();
  private readonly row = emptyViewerRow();
  private readonly track = Track.scratch();

  constructor(
    readonly end: LinkEnd<Downlink>,
    private readonly model: Model,
    private readonly table: Table,
    private readonly interest: Interest,
    private readonly sights: Sights,
    private readonly feed: Feed,
  ) {
    this.entities = new LinkEntities(feed);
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
    if (viewer.claimed) for (const slot of viewer.members) this.entities.release(slot, viewer.coarse?.get(slot) ?? 0);
  }

  removeAll(): void {
    for (const viewer of this.viewers.values()) this.remove(viewer);
    this.entities.recycle();
  }

  noteDeparture(viewer: Viewer, region: number, zone: string): void {
    if (this.viewers.get(viewer.seat) === viewer) this.departures.push({ seat: viewer.seat, region, zone });
  }

  /** Hands what the gateway sent to the avatars. What names an avatar that is not here, it will send again. */
  takeUplinks(): void {
    for (const { inputs, commands, eventAcks, endedWatches, detached } of this.uplinks.splice(0)) {
      readInputRows(new BitReader(inputs), this.model, (seat, list, patience) =>
        this.present(seat)?.avatar.inputs.add(list, patience),
      );
      for (const batch of commands) {
        const viewer = this.present(batch.seat);
        viewer?.host.region.offer(
          viewer.avatar,
          batch.commands.map((bytes) => decodeCommand(bytes, this.model)),
          batch.asks,
        );
      }
      for (const { seat, number } of eventAcks) this.present(seat)?.avatar.acknowledgeEvents(number);
      for (const { seat, target } of endedWatches) {
        const viewer = this.present(seat);
        viewer?.host.region.effects.setWatches(
          viewer.avatar.index,
          viewer.avatar.watches.filter((each) => each !== target),
        );
      }
      for (const seat of detached) {
        const viewer = this.present(seat);
        if (!viewer) continue;
        this.remove(viewer);
        viewer.host.region.unseat(viewer.avatar);
      }
    }
  }

  sendFrame(tick: number, emitted: readonly EmittedEvent[]): void {
    const { out, words, entities, table } = this;
    if (this.hasGreeted && this.viewers.size + this.departures.length === 0) return entities.recycle();
    this.hasGreeted = true;
    const claims: Claim[] = [];
    const directed = new Map<EmittedEvent, number[]>();
    const ofUnseen = emitted.filter(({ unseen }) => unseen);
    const astray = this.model.spec.spaces ? emitted.filter((event) => this.isAstray(event)) : [];
    const direct = (event: EmittedEvent, { seat }: Viewer): void => {
      if (!directed.get(event)?.push(seat)) directed.set(event, [seat]);
    };
    out.reset();
    words.length = 0;
    if (tick - this.touredTick >= TOUR_TICKS) this.planTour(tick);
    for (const viewer of this.tour) {
      if (viewer.closed) continue;
      const { id } = viewer.avatar;
      if (table.idOf(viewer.self) !== id || !table.isShown(viewer.self)) viewer.self = table.find(id);
      const { self } = viewer;
      if (self === NO_SLOT || !viewer.isWanted || table.siteOf(self) !== viewer.site) {
        this.remove(viewer);
        continue;
      }
      this.interest.update(viewer, self);
      // A claim names no leaves, so the gateway can't tell who was in view in the tick before.
      const unknown = viewer.claimed ? ofUnseen : emitted;
      for (const event of unknown) if (this.interest.hadInView(viewer, event)) direct(event, viewer);
      for (const event of astray) if (this.hears(viewer, event)) direct(event, viewer);
      if (!viewer.claimed) claims.push(this.claimOf(viewer));
      this.writeViewer(viewer, self, tick);
    }
    const viewers = { viewers: words.toBytes(), viewerExtras: out.finish() };

    const events: NearbyEvent[] = [];
    for (const event of emitted) {
      if (astray.includes(event)) continue;
      for (const level of this.feed.detail.grains.keys()) {
        const handle = entities.find(table.slotOf(event.id), level);
        if (handle !== NO_HANDLE) events.push(onLink(event, handle, []));
      }
    }
    entities.recycle();
    const rows = { changes: entities.takeChanges(), entities: entities.takeRows(out.reset(), tick) };
    const frame = { tick, ...rows, ...viewers, claims, departures: this.departures.splice(0), events };
    const addressed = Array.from(directed, ([event, seats]) => onLink(event, 0, seats));
    this.end.send({ frame: { ...frame, directed: addressed }, replies: [], watches: [] });
  }

  /** A gateway gives an event to all who see its emitter or just did, and for this one some of those are in another space. */
  private isAstray({ id, region }: EmittedEvent): boolean {
    const slot = this.table.slotOf(id);
    return slot !== NO_SLOT && (this.table.crossed.has(slot) || this.table.siteOf(slot) !== siteIdOf(region));
  }

  /** For the viewer that was updated last. */
  private hears({ site, members }: Viewer, { id, region }: EmittedEvent): boolean {
    const slot = this.table.slotOf(id);
    return site === siteIdOf(region) && (members.includes(slot) || this.interest.sets.left.includes(slot));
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
    const { name, key } = region.site;
    const site = { space: name === MAIN_SPACE ? '' : name, key: key === null ? '' : JSON.stringify(key) };
    return { seat, region: region.index, epoch: region.epoch, since: avatar.since, despawned, ...site };
  }

  private writeViewer(viewer: Viewer, self: number, tick: number): void {
    const { row, table } = this;
    const { avatar } = viewer;
    this.listEdits(viewer, self);

    const track = table.copies.trackOf(table.shownCopyOf(self), this.track);
    row.seat = viewer.seat;
    row.applied = avatar.inputs.applied;
    row.guessed = avatar.inputs.guessed;
    row.inputLead = avatar.inputs.lead;
    row.owned = this.newOwned(viewer);
    row.offset.x = avatar.settledOn(0) - track.xAt(tick) * FINE_PER_TRACK;
    row.offset.y = avatar.settledOn(1) - track.yAt(tick) * FINE_PER_TRACK;
    row.offset.z = avatar.settledOn(2) - track.zAt(tick) * FINE_PER_TRACK;
    writeViewerRow(this.words, this.out, this.model, row);
  }

  /** A member whose level of detail changes leaves as one handle, and enters as another. */
  private listEdits(viewer: Viewer, self: number): void {
    const { entities, table } = this;
    const { leaves, enters } = this.row;
    const { left, entered } = this.interest.sets;
    const { detail } = this.feed;
    const coarse = detail.isOff ? null : (viewer.coarse ??= new Map<number, number>());
    empty(leaves);
    empty(enters);
    for (let i = 0; viewer.claimed && i < left.length; i++) {
      leaves.push(2 * entities.release(left[i], coarse?.get(left[i]) ?? 0) + +table.hasDespawned(left[i]));
      coarse?.delete(left[i]);
    }
    // New members come last.
    const { members } = viewer;
    const firstNew = viewer.claimed ? members.length - entered.length : 0;
    viewer.claimed = true;
    for (let i = coarse ? 0 : firstNew; i < members.length; i++) {
      const slot = members[i];
      const before = coarse?.get(slot) ?? 0;
      const level = coarse ? detail.levelFor(slot, self, before) : 0;
      if (i < firstNew && level === before) continue;
      if (i < firstNew) leaves.push(2 * entities.release(slot, before));
      enters.push(entities.hold(slot, level));
      coarse?.set(slot, level);
    }
  }

  private newOwned(viewer: Viewer): Uint8Array | null {
    const kind = this.model.avatar;
    if (viewer.sentOwned !== null && kind.owned.names.length === 0) return null;
    const { values } = viewer.avatar;
    if (values === viewer.seenValues) return null;
    const first = kind.shown.names.length;
    const owned = values.slice(first, first + kind.owned.names.length);
    viewer.seenValues = values;
    const { sentOwned } = viewer;
    if (sentOwned !== null && sameValues(sentOwned, owned)) return null;
    viewer.sentOwned = owned;
    const out = this.ownedOut.reset();
    if (sentOwned) writeRecordChanges(out, kind.owned, sentOwned, owned);
    else kind.owned.write(out, owned);
    return out.view();
  }
}

function onLink({ id, message, tick, serial, early }: EmittedEvent, handle: number, seats: number[]): NearbyEvent {
  return { handle, message, from: id, tick, serial, early, seats };
}
