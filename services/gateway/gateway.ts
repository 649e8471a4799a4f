import type { Registry } from 'prom-client';
import { IdSource } from '../../lib/cluster/id-source.ts';
import { gatewaysIn, zonesIn, type GatewayDetails } from '../../lib/cluster/members.ts';
import { Membership } from '../../lib/cluster/membership.ts';
import { schemasIn } from '../../lib/cluster/schema-record.ts';
import type { DialLink } from '../../lib/cluster/link/link.ts';
import type { Cancel, Clock } from '../../lib/runtime/clock.ts';
import type { Logger } from '../../lib/runtime/logger.ts';
import type { ClusterState, Store } from '../../lib/store/store.ts';
import type { CloseCause } from '../../lib/protocol/close-causes.ts';
import { Affinity } from './sessions/affinity.ts';
import { Broadcasts } from './sessions/broadcasts.ts';
import { Door, type DoorOptions } from './sessions/door.ts';
import { DEFAULT_DRAIN_SECONDS, drain } from './sessions/drain.ts';
import type { Environment } from './environment.ts';
import { Refusal, type Authenticate } from './sessions/identity.ts';
import { Tally, gatewayMetrics } from './metrics/metrics.ts';
import { Session, dismiss } from './sessions/session.ts';
import { NO_ANSWER, StoreFailures } from './metrics/store-failures.ts';
import type { AcceptSocket, OpenDatagrams } from './transport/transport.ts';
import { World } from './snapshots/world.ts';
import { ZoneLinks } from './links/zone-links.ts';

/** Fits one datagram. */
export const DEFAULT_BUDGET_BYTES = 1000;
const ID_BLOCK = 4096;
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

/** One gateway, without its sockets: the caller passes them to `accept`. */
export class Gateway {
  readonly environment: Environment;
  private readonly membership: Membership;
  private readonly broadcasts: Broadcasts;
  /** Null until a zone has given the world a schema. */
  private joined: { world: World; links: ZoneLinks; affinity: Affinity } | null = null;
  private learning = false;
  stopping = false;
  private closed = false;
  /** The other gateways that take clients. */
  private peers: GatewayDetails[] = [];
  /** When to warn that the world has no zone: null while it has one, and Infinity once that has been said. */
  private warnAt: number | null = null;
  private lastSeat = 0;
  private cancelTimer: Cancel | null = null;
  private stopListening: Cancel | null = null;

  constructor(private readonly options: GatewayOptions) {
    const { id, store, clock, logger, authenticate } = options;
    const metrics = gatewayMetrics(options.registry);
    this.environment = {
      gatewayId: id,
      store,
      storeFailures: new StoreFailures(logger, clock, metrics.storeErrors),
      ids: new IdSource(store, ID_BLOCK),
      clock,
      logger,
      tally: new Tally(metrics),
      door: new Door(options),
      authenticate,
      budgetBytes: options.budgetBytes ?? DEFAULT_BUDGET_BYTES,
      openDatagrams: options.openDatagrams,
      sessions: new Map(),
    };
    this.broadcasts = new Broadcasts(this.environment, () => this.joined?.world);
    this.membership = new Membership({
      store,
      clock,
      logger,
      describe: () => {
        const details: GatewayDetails = {
          clients: this.environment.sessions.size,
          publicUrl: options.publicUrl,
          draining: this.stopping,
        };
        return { member: { id, role: 'gateway', details: JSON.stringify(details) }, schemaHash: '' };
      },
      onState: (state) => this.observe(state),
    });
  }

  start(): void {
    this.stopListening = this.options.store.listen('log:broadcasts', () => void this.broadcasts.read());
    this.membership.start();
    this.tick();
  }

  readonly accept: AcceptSocket = (socket) => {
    const { environment, joined } = this;
    const refuse = (cause: CloseCause, reason: string): ReturnType<AcceptSocket> => {
      dismiss(environment, socket, cause, reason);
      return { message: () => {}, closed: () => {} };
    };
    if (this.stopping) return refuse('shutdown', '');
    if (!joined) return refuse('unavailable', this.membership.inTouch ? 'no zone has started yet' : NO_ANSWER);
    const leave = environment.door.admit(socket);
    if (leave instanceof Refusal) return refuse(leave.closeCause, leave.message);
    const session = new Session(environment, joined.world, ++this.lastSeat, socket, leave);
    environment.sessions.set(session.seat, session);
    return session;
  };

  /** True, or why not. */
  readiness(): true | string {
    if (this.stopping) return 'the gateway is stopping';
    if (!this.membership.inTouch) return 'the store is out of reach';
    return (this.joined?.links.liveCount ?? 0) > 0 || 'no zone is linked yet';
  }

  dismissAll(cause: CloseCause): void {
    for (const session of this.environment.sessions.values()) session.close(cause);
  }

  /** Turns unready, sends its clients to the other gateways a few at a time, and leaves the cluster. */
  async close(): Promise<void> {
    this.stopping = true;
    this.membership.beatSoon();
    await drain(this.environment, () => this.peers, this.options.drainSeconds ?? DEFAULT_DRAIN_SECONDS);
    this.closed = true;
    this.cancelTimer?.();
    this.stopListening?.();
    this.dismissAll('shutdown');
    this.joined?.links.close();
    await this.membership.stop();
  }

  private tick(): void {
    const { clock, sessions, tally } = this.environment;
    const now = clock.now();
    for (const session of sessions.values()) {
      session.upstream.flush(now);
      session.check(now);
      if (session.snapshots.udp?.inUse(now)) tally.onUdp++;
      if (session.snapshots.throttled) tally.throttled++;
    }
    this.joined?.links.flush();
    tally.flush(sessions.size);
    tally.metrics.zoneLinks.set(this.joined?.links.liveCount ?? 0);

    const tickMs = this.joined?.world.model.tickMs ?? IDLE_TICK_MS;
    const phase = this.membership.worldClock.now() / tickMs - UPLINK_PHASE;
    // A timer that fires a little early must not make this tick happen twice.
    this.cancelTimer = clock.after((Math.floor(phase + 0.1) + 1 - phase) * tickMs, () => this.tick());
  }

  private observe(state: ClusterState): void {
    if (this.closed) return;
    this.peers = gatewaysIn(state).filter(({ id, draining }) => id !== this.options.id && !draining);
    this.watchZones(state);
    void this.broadcasts.read();
    if (state.schemaHash === this.joined?.world.hash) {
      this.joined.links.observe(state);
      this.joined.affinity.observe(state);
    } else if (state.schemaHash !== null && !this.learning) void this.learnSchema();
  }

  private watchZones(state: ClusterState): void {
    const { clock, logger } = this.environment;
    this.warnAt = zonesIn(state).length > 0 ? null : (this.warnAt ?? clock.now() + ZONELESS_MS);
    if (this.warnAt === null || clock.now() < this.warnAt) return;
    this.warnAt = Infinity;
    logger.warn({}, 'no zone is running: start one with the same --redis and --world');
  }

  private async learnSchema(): Promise<void> {
    const { store, dial, logger } = this.options;
    const { storeFailures } = this.environment;
    this.learning = true;
    const record = await store.readSchema().catch((error: unknown) => void storeFailures.report('schema', error));
    this.learning = false;
    if (!record || this.stopping || record.hash === this.joined?.world.hash) return;
    if (this.joined) logger.info({}, "the world's schema has changed, so every client must connect again");
    this.dismissAll('schema');
    this.joined?.links.close();
    const world = new World(record.hash, schemasIn(record).current);
    this.joined = {
      world,
      links: new ZoneLinks(this.environment, world, dial),
      affinity: new Affinity(this.environment, world),
    };
    this.membership.beatSoon();
  }
}
