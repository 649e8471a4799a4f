import type { Registry } from 'prom-client';
import type { DialLink } from '../../lib/cluster/link/link.ts';
import {
  EARLIER_RELEASE,
  type GatewayDetails,
  gatewaysIn,
  type LiveZone,
  waitingIn,
  zonesIn,
} from '../../lib/cluster/members.ts';
import { Membership } from '../../lib/cluster/membership.ts';
import { patchIn, shareOf } from '../../lib/cluster/patch.ts';
import { schemasIn } from '../../lib/cluster/schema-record.ts';
import { SteadyDetails } from '../../lib/cluster/steady-details.ts';
import type { CloseCause } from '../../lib/protocol/close-causes.ts';
import type { Cancel, Clock } from '../../lib/runtime/clock.ts';
import type { Logger } from '../../lib/runtime/logger.ts';
import { changedGeometry } from '../../lib/schema/evolution.ts';
import { type BeatReply, type Store, STORE_FORMAT } from '../../lib/store/store.ts';
import { BroadcastLog } from './events/broadcast-log.ts';
import { EarlyLinks } from './links/early-links.ts';
import { FrameReader } from './links/frame-reader.ts';
import { Owners } from './links/owners.ts';
import { ZoneLink } from './links/zone-link.ts';
import { type OpenLink, ZoneLinks } from './links/zone-links.ts';
import { gatewayMetrics } from './metrics/metrics.ts';
import { NO_ANSWER, StoreFailures } from './metrics/store-failures.ts';
import { Tally } from './metrics/tally.ts';
import { Affinity } from './sessions/affinity.ts';
import { Broadcasts } from './sessions/broadcasts.ts';
import { Connection, dismiss } from './sessions/connection.ts';
import { Door, type DoorOptions } from './sessions/door.ts';
import { DEFAULT_DRAIN_SECONDS, drain } from './sessions/drain.ts';
import { GuestLimit } from './sessions/guest-limit.ts';
import { type Authenticate, Refusal } from './sessions/identity.ts';
import { Logins } from './sessions/login.ts';
import { Session, type Setting } from './sessions/session.ts';
import { Tickets } from './sessions/tickets.ts';
import type { UplinkTarget } from './sessions/upstream.ts';
import { SnapshotStream } from './snapshots/stream.ts';
import { World } from './snapshots/world.ts';
import type { AcceptSocket, ClientSocket, OpenDatagrams } from './transport/transport.ts';
import { UdpPath } from './transport/udp-path.ts';
import { Subscriptions } from './watches/subscriptions.ts';

/** Fits one datagram. */
export const DEFAULT_BUDGET_BYTES = 1000;

/** Inputs go up this far into a tick: as late as lets them reach their zones before the next. */
const UPLINK_PHASE = 0.8;
const IDLE_TICK_MS = 100;
/** Time enough for a zone that was started along with the gateway. */
const ZONELESS_MS = 5000;

export interface GatewayOptions extends DoorOptions {
  id: string;
  store: Store;
  dial: DialLink;
  clock: Clock;
  logger: Logger;
  registry: Registry;
  authenticate: Authenticate;
  budgetBytes?: number;
  publicUrl?: string;
  drainSeconds?: number;
  openDatagrams?: OpenDatagrams;
}

/** What a gateway has for as long as the world keeps its schema. */
interface Joined {
  world: World;
  links: ZoneLinks;
  affinity: Affinity;
  subscriptions: Subscriptions;
}

/** One gateway, without its sockets: the caller passes them to `accept`. */
export class Gateway {
  /** By seat. The parts only read it. */
  private readonly sessions = new Map<number, Session>();
  private readonly tally: Tally;
  private readonly storeFailures: StoreFailures;
  private readonly door: Door;
  private readonly logins: Logins;
  private readonly membership: Membership;
  private readonly broadcasts: BroadcastLog;
  private readonly earlyLinks: EarlyLinks;
  /** Null until a zone has given the world a schema. */
  private joined: Joined | null = null;
  private learning = false;
  private awaitsUpgrade = false;
  stopping = false;
  private closed = false;
  /** The other gateways that take clients. */
  private peers: GatewayDetails[] = [];
  /** When to warn that the world has no zone: null while it has one, and Infinity once that has been said. */
  private warnAt: number | null = null;
  private lastSeat = 0;
  private cancelTimer: Cancel | null = null;
  private stopListening: Cancel[] = [];
  private members = 0;

  constructor(private readonly options: GatewayOptions) {
    const { id, store, clock, logger, authenticate } = options;
    const metrics = gatewayMetrics(options.registry);
    this.tally = new Tally(metrics);
    this.storeFailures = new StoreFailures(logger, clock, metrics.storeErrors);
    this.door = new Door(options);
    this.earlyLinks = new EarlyLinks((address, handler) => options.dial(address, id, handler));
    const guests = new GuestLimit(this.door, clock, metrics.refusedGuests);
    this.logins = new Logins(id, authenticate, new Tickets(store, this.storeFailures), guests);
    const broadcasts = new Broadcasts(this.sessions, metrics.missedBroadcasts, logger);
    this.broadcasts = new BroadcastLog(store, this.storeFailures, (page) =>
      broadcasts.deliver(page, this.joined?.world.model),
    );
    // Affinity must hear soon of a count that has changed by much.
    const steady = new SteadyDetails<GatewayDetails>(clock, ({ clients, draining }) => [
      Math.round(8 * Math.log(clients + 20)),
      draining,
    ]);
    this.membership = new Membership({
      id,
      store,
      clock,
      logger,
      describe: () => {
        const details: GatewayDetails = {
          clients: this.sessions.size,
          publicUrl: options.publicUrl,
          draining: this.stopping,
        };
        const member = { id, role: 'gateway' as const, details: steady.textOf(details, this.members) };
        return { member, schemaHash: '', plan: this.joined?.affinity.proposal };
      },
      onState: (state) => this.observe(state),
    });
  }

  start(): void {
    const { id, store } = this.options;
    this.stopListening = [
      store.listen('log:broadcasts', () => this.learning || void this.broadcasts.read()),
      store.listen(`summons:${id}`, () => this.membership.beatSoon()),
    ];
    this.membership.start();
    this.tick();
  }

  readonly accept: AcceptSocket = (socket) => {
    const { joined } = this;
    const refuse = (cause: CloseCause, reason: string): ReturnType<AcceptSocket> => {
      dismiss(socket, cause, reason, this.tally, this.options.logger);
      return { message: () => {}, closed: () => {} };
    };
    if (this.stopping) return refuse('shutdown', '');
    if (!joined) return refuse('unavailable', this.membership.inTouch ? 'no zone has started yet' : NO_ANSWER);
    const leave = this.door.admit(socket);
    if (leave instanceof Refusal) return refuse(leave.closeCause, leave.message);
    return this.seat(joined, socket, leave);
  };

  /** True, or why not. */
  readiness(): true | string {
    if (this.stopping) return 'the gateway is stopping';
    if (!this.membership.inTouch) return 'the store is out of reach';
    if (this.awaitsUpgrade) return EARLIER_RELEASE;
    return (this.joined?.links.liveCount ?? 0) > 0 || 'no zone is linked yet';
  }

  dismissAll(cause: CloseCause): void {
    for (const { connection } of this.sessions.values()) connection.close(cause);
  }

  /** Turns unready, sends its clients to the other gateways a few at a time, and leaves the cluster. */
  async close(): Promise<void> {
    const { clock, logger, drainSeconds } = this.options;
    const { sessions } = this;
    this.stopping = true;
    this.membership.beatSoon();
    await drain(sessions, clock, () => this.peers, drainSeconds ?? DEFAULT_DRAIN_SECONDS);
    if (sessions.size > 0) logger.warn({ clients: sessions.size }, 'closing the clients that reached no other gateway');
    this.closed = true;
    this.cancelTimer?.();
    for (const stop of this.stopListening) stop();
    this.dismissAll('shutdown');
    this.joined?.links.close();
    this.earlyLinks.keep([]);
    await this.membership.stop();
  }

  private seat(joined: Joined, socket: ClientSocket, leave: () => void): Session {
    const { clock, logger, openDatagrams } = this.options;
    const { sessions, tally } = this;
    const seat = ++this.lastSeat;
    const udp = new UdpPath(openDatagrams, joined.world.model.tickMs);
    const connection = new Connection(socket, udp, tally, logger, () => {
      leave();
      // Its zone finds out with its next frame, which names a seat that is no longer there.
      sessions.delete(seat);
      session.watches?.close();
    });
    const session: Session = new Session(
      seat,
      connection,
      this.settingOf(joined, seat, connection),
      this.logins,
      clock,
      tally,
    );
    sessions.set(seat, session);
    return session;
  }

  private settingOf({ world, subscriptions }: Joined, seat: number, connection: Connection): Setting {
    const { budgetBytes = DEFAULT_BUDGET_BYTES } = this.options;
    const snapshots = new SnapshotStream(
      world,
      connection.socket,
      connection.udp,
      seat,
      this.tally,
      budgetBytes,
      (bytes) => connection.sendReliably(bytes),
    );
    return { world, subscriptions, snapshots };
  }

  private tick(): void {
    const { clock } = this.options;
    const { sessions, tally } = this;
    const now = clock.now();
    let onUdp = 0;
    let throttled = 0;
    let watches = 0;
    for (const session of sessions.values()) {
      session.upstream.flush(now);
      session.snapshots.keepHistory();
      session.check(now);
      if (session.connection.udp.inUse(now)) onUdp++;
      if (session.snapshots.throttled) throttled++;
      watches += session.watches?.size ?? 0;
    }
    this.joined?.subscriptions.flush(now);
    tally.metrics.watches.set(watches);
    tally.metrics.subscriptions.set(this.joined?.subscriptions.size ?? 0);
    this.joined?.links.flush();
    tally.flush(sessions.size, onUdp, throttled);
    tally.metrics.zoneLinks.set(this.joined?.links.liveCount ?? 0);
    tally.metrics.failingLinks.set(this.joined?.links.failingCount ?? 0);

    const tickMs = this.joined?.world.model.tickMs ?? IDLE_TICK_MS;
    const phase = this.membership.worldClock.now() / tickMs - UPLINK_PHASE;
    // A timer that fires a little early must not make this tick happen twice.
    this.cancelTimer = clock.after((Math.floor(phase + 0.1) + 1 - phase) * tickMs, () => this.tick());
  }

  private observe(state: BeatReply): void {
    if (this.closed) return;
    const earlier = state.format < STORE_FORMAT;
    if (earlier && !this.awaitsUpgrade) this.options.logger.warn({}, EARLIER_RELEASE);
    this.awaitsUpgrade = earlier;
    if (earlier) return;
    this.members = state.members.length;
    const gateways = gatewaysIn(state);
    const zones = zonesIn(state);
    this.peers = gateways.filter(({ id, draining }) => id !== this.options.id && !draining);
    this.watchZones(zones.length);
    if (state.schemaHash === this.joined?.world.hash || !this.joined) void this.broadcasts.read();
    if (state.schemaHash === this.joined?.world.hash) {
      const { world, links, affinity } = this.joined;
      world.adoptPriorities(zones.at(-1)?.priorities ?? []);
      this.link(links, zones, state);
      affinity.observe(gateways, state.areas, this.options.clock.now());
    } else if (state.schemaHash !== null && !this.learning) void this.learnSchema();
  }

  private link(links: ZoneLinks, zones: readonly LiveZone[], state: BeatReply): void {
    const { earlyLinks } = this;
    const regions = new Set<number>();
    for (const { attachment } of this.sessions.values()) if (attachment.region !== null) regions.add(attachment.region);
    const dialledEarly = zones.flatMap(({ id, address }) => (earlyLinks.has(address) ? id : []));
    links.owners.observe(state);
    links.observe(zones, regions, [...state.summons, ...dialledEarly]);
    const patch = patchIn(state);
    const heirs = patch ? links.zoneIds.map((id) => patch.holders[shareOf(patch, id)]) : [];
    earlyLinks.keep(waitingIn(state).flatMap(({ id, address }) => (heirs.includes(id) ? address : [])));
  }

  private watchZones(count: number): void {
    const { clock, logger } = this.options;
    this.warnAt = count > 0 ? null : (this.warnAt ?? clock.now() + ZONELESS_MS);
    if (this.warnAt === null || clock.now() < this.warnAt) return;
    this.warnAt = Infinity;
    logger.warn({}, 'no zone is running: start one with the same --redis and --world');
  }

  private async learnSchema(): Promise<void> {
    const { id, store, clock, logger } = this.options;
    const { storeFailures } = this;
    this.learning = true;
    const record = await store.readSchema().catch((error: unknown) => void storeFailures.report('schema', error));
    this.learning = false;
    if (!record || this.closed || record.hash === this.joined?.world.hash) return;
    const { current } = schemasIn(record);
    const old = this.joined?.world.model.spec;
    if (old) logger.info({ version: current.version }, "the world's schema has changed");
    // Only a world that has been started afresh has another tick rate or size.
    if (old && changedGeometry(old, current)) this.dismissAll('schema');
    this.joined?.links.close();
    const world = new World(record.hash, current);
    const uplinkTo = (region: number, zoneId?: string): UplinkTarget | null => links.uplinkTo(region, zoneId);
    const subscriptions = new Subscriptions({ model: world.model, store, clock, failures: storeFailures, uplinkTo });
    const { sessions, tally } = this;
    const owners = new Owners(world.atlas);
    const open: OpenLink = (zone, onClosed) => {
      const frames = new FrameReader(world, sessions, owners, uplinkTo, zone.id);
      const link = new ZoneLink(frames, sessions, subscriptions, clock, tally, onClosed);
      return link.open((events) => this.earlyLinks.dial(zone.address, events));
    };
    const links = new ZoneLinks(id, owners, open, clock, logger);
    this.joined = { world, links, subscriptions, affinity: new Affinity(id, world, sessions, owners) };
    for (const [seat, session] of this.sessions) session.patch(this.settingOf(this.joined, seat, session.connection));
    this.membership.beatSoon();
  }
}
