import type { Claim, Frame } from '../../../lib/cluster/link/link.ts';
import { emptyViewerRow, readViewerRow } from '../../../lib/cluster/link/viewer-rows.ts';
import { BitReader } from '../../../lib/model/bits.ts';
import { Words } from '../../../lib/model/words.ts';
import type { HeardEvent } from '../events/heard-events.ts';
import type { Epochs } from '../sessions/attachment.ts';
import type { Session, Sessions } from '../sessions/session.ts';
import type { UplinkTarget } from '../sessions/upstream.ts';
import { LinkTable } from '../snapshots/link-table.ts';
import type { SnapshotStream } from '../snapshots/stream.ts';
import type { World } from '../snapshots/world.ts';
import { UplinkQueue } from './uplink-queue.ts';

/** Turns each frame of one zone into a snapshot for each of that zone's viewers. */
export class FrameReader {
  /** Where the clients that this zone claims send their inputs. */
  readonly uplink: UplinkQueue;
  readonly table: LinkTable;
  private readonly words = new Words();
  private readonly viewer = emptyViewerRow();
  /** By handle: the nearby events of the frame being handled. */
  private readonly events: (HeardEvent[] | null)[] = [];

  constructor(
    private readonly world: World,
    private readonly sessions: Sessions,
    private readonly owners: Epochs,
    private readonly uplinkTo: (region: number, zoneId: string) => UplinkTarget | null,
    zoneId: string,
  ) {
    this.uplink = new UplinkQueue(world.model, zoneId);
    this.table = new LinkTable(world.model);
  }

  /** It has had a frame. */
  get live(): boolean {
    return this.table.tick >= 0;
  }

  /** Throws a `WireError` if the frame can't be read. */
  apply(frame: Frame, now: number): void {
    const { sessions, viewer, world, uplink, owners, table, words, events } = this;
    table.apply(frame);
    world.encoder.begin(frame.tick);
    world.increments.begin();
    while (events.length < table.ids.length) events.push(null);
    for (const event of frame.events)
      (events[table.check(event.handle)] ??= []).push(world.events.take(event, frame.tick));
    for (const event of frame.directed) {
      const heard = world.events.take(event, frame.tick);
      for (const seat of event.seats) sessions.get(seat)?.snapshots.events.add(heard);
    }

    const claims = new Map(frame.claims.map((claim) => [claim.seat, claim]));
    const extras = new BitReader(frame.viewerExtras);
    words.load(frame.viewers);
    for (let at = 0; at < words.length;) {
      at = readViewerRow(words, at, extras, world.model, viewer);
      const session = sessions.get(viewer.seat);
      const claim = claims.size > 0 ? claims.get(viewer.seat) : undefined;
      if (!session) uplink.addDetached(viewer.seat);
      else if (claim ? session.attachment.honour(uplink, claim, owners) : session.attachment.isTo(uplink)) {
        this.serve(session, claim, frame, now);
      }
    }

    for (const { handle } of frame.events) events[handle] = null;
    for (const { seat, region, zone } of frame.departures) {
      // With a claim in the same frame, the avatar has arrived already, in another region of that zone.
      if (!claims.has(seat)) sessions.get(seat)?.attachment.depart(uplink, region, this.uplinkTo(region, zone));
    }
  }

  private serve(session: Session, claim: Claim | undefined, { tick, events }: Frame, now: number): void {
    const { viewer, table } = this;
    const { snapshots } = session;
    if (claim) snapshots.restart(table, viewer, claim);
    else snapshots.update(table, viewer);
    session.noteServed(viewer.applied, now);
    if (events.length > 0) this.queueEvents(snapshots);
    if (session.welcomed) snapshots.send(viewer, tick, now);
    if (session.watches?.hasBulk && snapshots.sentTick === tick) session.watches.sendBulk(snapshots.bulkBytes(now));
  }

  /** An event is for those who see its emitter, and for those who did in the tick before. */
  private queueEvents({ view, events: queue }: SnapshotStream): void {
    for (const handles of [view.handles, this.viewer.leaves.map((leave) => leave >>> 1)]) {
      for (const handle of handles) {
        const events = this.events[handle];
        if (events) for (const event of events) queue.add(event);
      }
    }
  }
}
