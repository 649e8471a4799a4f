import type { Counter } from 'prom-client';
import { emptyViewerRow, readViewerRow } from '../../../lib/cluster/link/link-rows.ts';
import type { Claim, Frame } from '../../../lib/cluster/link/link.ts';
import { BitReader, WireError } from '../../../lib/model/bits.ts';
import { readPacketHeader, StreamReader } from '../../../lib/replication/version-stream.ts';
import type { Session, Sessions } from '../sessions/session.ts';
import type { SnapshotStream } from '../snapshots/stream.ts';
import type { Row, View } from '../snapshots/view.ts';
import type { World } from '../snapshots/world.ts';
import type { Owners } from './owners.ts';
import { UplinkQueue } from './uplink-queue.ts';

/** Turns each frame of one zone into a snapshot for each of that zone's viewers. */
export class FrameReader {
  /** Where the clients that this zone claims send their inputs. */
  readonly uplink: UplinkQueue;
  /** By handle. A dropped row stays until its handle is used again, since that frame's leaves still name it. */
  private readonly rows: Row[] = [];
  private readonly reader: StreamReader<Row>;
  private readonly viewer = emptyViewerRow();
  private started = false;

  constructor(
    private readonly world: World,
    private readonly sessions: Sessions,
    private readonly owners: Owners,
    private readonly overflows: Counter,
  ) {
    this.uplink = new UplinkQueue(world.model);
    this.reader = new StreamReader<Row>(world.model, {
      add: (version, handle) => (this.rows[handle] = { id: version.id, version, events: null }),
      change: (row, version) => void (row.version = version),
      drop: () => {},
    });
  }

  /** It has had a frame. */
  get live(): boolean {
    return this.started;
  }

  /** Throws a `WireError` if the frame can't be read. */
  apply(frame: Frame, now: number): void {
    const { sessions, viewer, world, uplink, owners } = this;
    const versions = new BitReader(frame.versions);
    const header = readPacketHeader(versions);
    if (!this.reader.follows(header)) throw new WireError('a frame is missing');
    this.reader.readRows(versions, header);
    this.started = true;
    world.encoder.begin(header.tick);
    for (const event of frame.events)
      (this.rowAt(event.handle).events ??= []).push(world.events.take(event, frame.tick));
    for (const event of frame.directed) {
      const heard = world.events.take(event, frame.tick);
      for (const seat of event.seats) sessions.get(seat)?.snapshots.events.add(heard);
    }

    const claims = new Map(frame.claims.map((claim) => [claim.seat, claim]));
    const source = new BitReader(frame.viewers);
    while (readViewerRow(source, world.model, viewer)) {
      const session = sessions.get(viewer.seat);
      const claim = claims.size > 0 ? claims.get(viewer.seat) : undefined;
      if (!session) uplink.addDetached(viewer.seat);
      else if (claim ? session.attachment.honour(uplink, claim, owners) : session.attachment.isTo(uplink)) {
        this.serve(session, claim, frame, now);
      }
    }

    for (const { handle } of frame.events) this.rows[handle].events = null;
    for (const { seat, region } of frame.departures) {
      // With a claim in the same frame, the avatar has arrived already, in another region of that zone.
      if (!claims.has(seat)) sessions.get(seat)?.attachment.depart(uplink, region, owners.uplinkTo(region));
    }
  }

  private serve(session: Session, claim: Claim | undefined, { tick, events }: Frame, now: number): void {
    const { viewer } = this;
    const { snapshots } = session;
    const { view } = snapshots;
    if (claim) {
      for (const id of claim.despawned) this.noteDespawn(view, id, tick);
      view.restart(
        viewer.enters.map((handle) => this.rowAt(handle)),
        tick,
      );
    } else {
      for (const leave of viewer.leaves) {
        const { id } = this.rowAt(leave >>> 1);
        view.leave(id);
        if (leave & 1) this.noteDespawn(view, id, tick);
      }
      for (const handle of viewer.enters) view.enter(this.rowAt(handle));
    }
    if (viewer.owned) snapshots.noteOwned(viewer.owned);
    session.upstream.noteApplied(viewer.applied);
    session.noteServed(now);
    if (events.length > 0) this.queueEvents(snapshots);
    if (session.welcomed) snapshots.send(viewer, tick, now);
  }

  /** An event is for those who see its emitter, and for those who did in the tick before. */
  private queueEvents({ view, events: queue }: SnapshotStream): void {
    const left = this.viewer.leaves.map((leave) => this.rows[leave >>> 1]);
    for (const rows of [view.rows, left]) {
      for (const { events } of rows) if (events) for (const event of events) queue.add(event);
    }
  }

  private noteDespawn(view: View, id: number, tick: number): void {
    if (!view.noteDespawn(id, tick)) this.overflows.inc({ queue: 'despawns' });
  }

  private rowAt(handle: number): Row {
    const row = this.rows[handle];
    if (!row) throw new WireError('a frame names an unknown entity');
    return row;
  }
}
