import type { Claim, DialLink, Downlink, Frame, LinkEnd, Uplink } from '../../../lib/cluster/link/link.ts';
import { BitReader, BitWriter, WireError } from '../../../lib/model/bits.ts';
import type { NumberedInput } from '../../../lib/protocol/inputs.ts';
import { emptyViewerRow, endRows, readViewerRow, writeInputRow } from '../../../lib/cluster/link/link-rows.ts';
import { readPacketHeader, StreamReader } from '../../../lib/replication/version-stream.ts';
import type { Environment } from '../environment.ts';
import type { Session } from '../sessions/session.ts';
import type { SnapshotStream } from '../snapshots/stream.ts';
import type { Row, View } from '../snapshots/view.ts';
import type { World } from '../snapshots/world.ts';

/** A zone that has not taken this many uplinks is not reading. Its link is closed, and dialled again. */
const MAX_BACKLOG = 200;

/** What a link needs to know of the others. */
export interface Placement {
  linkTo(region: number): ZoneLink | null;
  /** False if the region is known to have a newer epoch. */
  admits(claim: Claim): boolean;
  closed(link: ZoneLink, reason: string): void;
}

/** The gateway's end of one zone's link. It turns each frame into a snapshot for each of that zone's viewers. */
export class ZoneLink {
  /** What the next uplink will carry, beside inputs. */
  uplink = emptyUplink();
  /** It has had a frame. */
  live = false;
  private readonly end: LinkEnd<Uplink>;
  /** By handle. A dropped row stays until its handle is used again, since that frame's leaves still name it. */
  private readonly rows: Row[] = [];
  private readonly reader: StreamReader<Row>;
  private readonly inputs = new BitWriter();
  private readonly viewer = emptyViewerRow();
  private open = true;

  constructor(
    private readonly environment: Environment,
    private readonly world: World,
    private readonly placement: Placement,
    readonly zoneId: string,
    address: string,
    dial: DialLink,
  ) {
    this.reader = new StreamReader<Row>(world.model, {
      add: (version, handle) => (this.rows[handle] = { id: version.id, version, events: null }),
      change: (row, version) => void (row.version = version),
      drop: () => {},
    });
    this.end = dial(address, environment.gatewayId, {
      message: (downlink) => this.receive(downlink),
      closed: (reason) => this.close(reason),
    });
  }

  addInputs(seat: number, inputs: readonly NumberedInput[], first: number): void {
    writeInputRow(this.inputs, this.world.model, seat, inputs, first);
  }

  flush(): void {
    const { uplink } = this;
    if (this.inputs.bitCount + uplink.commands.length + uplink.eventAcks.length + uplink.detached.length === 0) return;
    this.end.send({ ...uplink, inputs: endRows(this.inputs) });
    this.inputs.reset();
    this.uplink = emptyUplink();
    if (this.end.backlog() <= MAX_BACKLOG) return;
    this.environment.tally.metrics.overflows.inc({ queue: 'link' });
    this.close('the zone is not reading');
  }

  close(reason: string): void {
    if (!this.open) return;
    this.open = false;
    this.end.close();
    for (const session of this.environment.sessions.values()) {
      if (session.link === this) session.link = null;
      session.upstream.forget(this);
    }
    this.placement.closed(this, reason);
  }

  private receive({ frame, replies }: Downlink): void {
    if (!this.open) return;
    const { sessions, clock, tally } = this.environment;
    for (const reply of replies) sessions.get(reply.seat)?.reply(reply);
    if (!frame) return;
    const now = clock.now();
    try {
      this.applyFrame(frame, now);
    } catch (error) {
      if (!(error instanceof WireError)) throw error;
      this.close(`a frame could not be read: ${error.message}`);
    }
    tally.frameMs += clock.now() - now;
  }

  private applyFrame(frame: Frame, now: number): void {
    const { sessions } = this.environment;
    const { viewer, world } = this;
    const versions = new BitReader(frame.versions);
    const header = readPacketHeader(versions);
    if (!this.reader.follows(header)) throw new WireError('a frame is missing');
    this.reader.readRows(versions, header);
    this.live = true;
    world.encoder.begin(header.tick);
    for (const event of frame.events) {
      const row = this.rowAt(event.handle);
      (row.events ??= []).push(world.events.take(event, row.id, frame.tick));
    }
    for (const event of frame.directed) {
      const heard = world.events.take(event, event.from, frame.tick);
      for (const seat of event.seats) sessions.get(seat)?.snapshots.events.add(heard);
    }

    const claims = new Map(frame.claims.map((claim) => [claim.seat, claim]));
    const source = new BitReader(frame.viewers);
    while (readViewerRow(source, world.model, viewer)) {
      const session = sessions.get(viewer.seat);
      const claim = claims.size > 0 ? claims.get(viewer.seat) : undefined;
      if (!session) this.uplink.detached.push(viewer.seat);
      else if (claim ? this.honour(claim, session) : session.link === this) this.serve(session, claim, frame, now);
    }

    for (const { handle } of frame.events) this.rows[handle].events = null;
    for (const { seat, region } of frame.departures) {
      const session = sessions.get(seat);
      if (session?.link === this && session.claim?.region === region && !claims.has(seat)) session.claim = null;
      // With a claim in the same frame, the avatar has arrived already, in another region of that zone.
      if (session?.link === this && !claims.has(seat)) session.upstream.reroute(this.placement.linkTo(region));
    }
  }

  private honour(claim: Claim, session: Session): boolean {
    const overtaken = session.link !== null && session.link !== this && claim.since < session.since;
    if (overtaken || !this.placement.admits(claim)) {
      if (session.link === this) session.link = null;
      return false;
    }
    const old = session.claim;
    if (old && (old.region === claim.region ? old.epoch < claim.epoch : !this.placement.admits(old))) {
      session.snapshots.view.distrust();
    }
    session.claim = claim;
    session.link = this;
    session.since = claim.since;
    session.upstream.reroute(this);
    return true;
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
    if (viewer.owned) snapshots.owned = viewer.owned;
    session.upstream.noteApplied(viewer.applied);
    session.noteServed(now);
    if (events.length > 0) this.queueEvents(snapshots);
    if (session.ticket) snapshots.send(viewer, tick, now);
  }

  /** An event is for those who see its emitter, and for those who did in the tick before. */
  private queueEvents({ view, events: queue }: SnapshotStream): void {
    const left = this.viewer.leaves.map((leave) => this.rows[leave >>> 1]);
    for (const rows of [view.rows, left]) {
      for (const { events } of rows) if (events) for (const event of events) queue.add(event);
    }
  }

  private noteDespawn(view: View, id: number, tick: number): void {
    if (!view.noteDespawn(id, tick)) this.environment.tally.metrics.overflows.inc({ queue: 'despawns' });
  }

  private rowAt(handle: number): Row {
    const row = this.rows[handle];
    if (!row) throw new WireError('a frame names an unknown entity');
    return row;
  }
}

function emptyUplink(): Omit<Uplink, 'inputs'> {
  return { commands: [], eventAcks: [], detached: [] };
}
