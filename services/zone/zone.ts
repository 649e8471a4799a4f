import type { AcceptLink } from '../../lib/cluster/link/link.ts';
import { gatewaysIn, takersAmong, type ZoneDetails, zonesIn } from '../../lib/cluster/members.ts';
import { Membership } from '../../lib/cluster/membership.ts';
import { standstillIn } from '../../lib/cluster/patch.ts';
import { SteadyDetails } from '../../lib/cluster/steady-details.ts';
import { type Cancel, sleep } from '../../lib/runtime/clock.ts';
import type { SetupError } from '../../lib/runtime/errors.ts';
import type { Logger } from '../../lib/runtime/logger.ts';
import { isInstance } from '../../lib/schema/spaces.ts';
import type { SchemaSpec } from '../../lib/schema/spec.ts';
import type { Beat, BeatReply, ClusterState } from '../../lib/store/store.ts';
import { assemble, ID_BLOCK, type PartOptions, type ZoneParts } from './assemble.ts';
import { takeCensus } from './census.ts';
import { Standing } from './patch/standing.ts';
import { Standstill } from './patch/standstill.ts';
import { homesOf } from './placement/homes.ts';
import { burdenOf } from './placement/instance-moves.ts';
import { PartitionLeases } from './placement/partition-leases.ts';
import { MEASURING_TICKS } from './placement/region-load.ts';
import { Surveys } from './survey.ts';
import { Tick } from './tick.ts';
import { Ticker, type TickObserver } from './ticker.ts';

/** How long a stopping zone tries to hand its regions over, and how much of that it lets their next owners load them. */
const DRAIN_MS = 10_000;
const PRELOAD_MS = 7000;
/** How long a new zone waits for the gateways. Players in a region that came sooner would freeze until they had linked. */
const JOIN_MS = 1000;
const POLL_MS = 10;

const NO_HOMES = { of: null, partitions: new Set<number>() };

export interface ZoneOptions extends PartOptions {
  observer?: TickObserver;
  /** Patches a world that has another schema. */
  upgrade?: boolean;
  /** The zone has stopped, because the world's schema is no longer its own. */
  onFatal(error: SetupError): void;
  /** How many a world that this zone creates is to have. It refuses one that has another number. */
  partitions?: number;
}

/** One zone, without its sockets: the caller passes gateways' links to `accept`. */
export class Zone {
  readonly accept: AcceptLink;
  readonly parts: ZoneParts;
  readonly ticker: Ticker;
  readonly standing: Standing;
  private readonly standstill: Standstill;
  private readonly membership: Membership;
  private readonly leases: PartitionLeases;
  private readonly steady: SteadyDetails<ZoneDetails>;
  private readonly surveys: Surveys;
  /** As of the last beat: how many members there are, and the burden that it gives for its load and all its instances. */
  private members = 0;
  private burden: number | undefined;
  /** Empty while it does not run the world. */
  private homes: { of: readonly number[] | null; partitions: ReadonlySet<number> } = NO_HOMES;
  /** The next beat has news that others wait for. */
  private urgent = false;
  private birthMs = 0;
  private address = '';
  private started = false;
  /** Null once it takes regions. */
  private joinBy: number | null = Infinity;

  private stopListening: Cancel | null = null;
  private failure: SetupError | null = null;

  constructor(private readonly options: ZoneOptions) {
    const { id, game, store, bus, clock, logger, upgrade = false, partitions } = options;
    const beatSoon = (urgent?: 'urgent'): void => {
      this.urgent ||= urgent !== undefined;
      this.membership.beatSoon();
    };
    const onFailure = (error: SetupError): void => void this.fail(error);
    this.parts = assemble(options, {
      nextTick: () => Math.max(this.ticker.tick + 1, this.ticker.due),
      birthMs: () => this.birthMs,
      mayLoad: (region) => this.leases.want(store.partitions.ofRegion(region)),
      beatSoon,
      onLoadError: (error, region) => {
        if (this.standing.successor || !(this.started || isInstance(region))) onFailure(error);
        else logger.error({ err: error.cause }, error.message);
      },
    });
    const { model, atlas, links, hosting, ownership, watchdog, troubles } = this.parts;
    warnOfUnseenFields(game.schema.spec, logger);
    this.standing = new Standing({ ...this.parts, game, upgrade, partitions, beatSoon, onFailure });
    this.accept = links.accept;
    const onState = (state: BeatReply): void => this.observe(state);
    this.membership = new Membership({ id, store, clock, logger, describe: () => this.nextBeat(), onState });
    this.steady = new SteadyDetails(clock, (details) => ({
      ...details,
      load: 0,
      entities: 0,
      regionLoads: 0,
      instances: 0,
      shelved: 0,
    }));
    this.leases = new PartitionLeases({
      ...this.parts,
      worldClock: this.membership.worldClock,
      describe: (partition) => this.standingIn(partition),
      isHome: (partition) => this.homes.partitions.has(partition),
      onState: (partition, state) => this.observePartition(partition, state),
    });
    this.surveys = new Surveys(bus, id, model.units, atlas, hosting.running, (host, name) =>
      this.parts.watches.watchersOf(host, name),
    );
    const timing = { model, clock, worldClock: this.membership.worldClock, watchdog, metrics: troubles.metrics };
    this.ticker = new Ticker(timing, new Tick(this.parts), options.observer);
    this.standstill = new Standstill(ownership, this.ticker, clock, troubles, beatSoon);
  }

  /** Joins the world, and resolves when the zone runs its share of it. `address` is what gateways are to dial. */
  async start(address: string): Promise<void> {
    const { clock } = this.options;
    const { ownership, ids } = this.parts;
    this.address = address;
    await this.standing.adopt();
    if (!ownership.draining) await ids.reserve(ID_BLOCK);
    if (ownership.draining) return;
    this.joinBy = this.standing.successor ? null : clock.now() + JOIN_MS;
    this.stopListening = this.options.store.listen(`offers:${this.options.id}`, () => this.membership.beatSoon());
    this.membership.start();
    while (!this.failure && !ownership.draining && !ownership.settled) await sleep(clock, POLL_MS);
    if (this.failure) {
      await this.halt();
      throw this.failure;
    }
    this.started = true;
  }

  /** True, or why not. */
  readiness(): true | string {
    if (this.parts.ownership.draining) return 'the zone is stopping';
    if (this.standing.reason) return this.standing.reason;
    if (!this.started) return 'the zone is loading its regions';
    return this.membership.inTouch || 'the store is out of reach';
  }

  /** Hands every region to another zone, or commits it if there is none, and leaves the cluster. */
  async close(): Promise<void> {
    const { clock, logger } = this.options;
    const { ownership } = this.parts;
    const startedAt = clock.now();
    const running = !ownership.draining;
    ownership.drain();
    this.urgent = true;
    this.membership.beatSoon();
    const holds = (): boolean => running && !ownership.empty && !this.standing.isRetired;
    while (holds() && clock.now() < startedAt + DRAIN_MS) {
      if (clock.now() >= startedAt + PRELOAD_MS) ownership.hurry();
      await sleep(clock, POLL_MS);
    }
    if (holds()) logger.error({}, 'stopping without a last commit: the store did not take one');
    await this.halt();
  }

  private async halt(): Promise<void> {
    const { ownership, acquisitions, hosting, reader, writer } = this.parts;
    this.ticker.stop();
    this.standstill.observe(null, 0);
    this.standing.successor?.end();
    this.stopListening?.();
    ownership.drain();
    hosting.abandon();
    for (const part of [acquisitions, reader, writer, this.surveys]) part.close();
    await Promise.all([this.leases.close(), this.membership.stop()]);
  }

  private async fail(error: SetupError): Promise<void> {
    if (this.failure) return;
    this.failure = error;
    if (this.started) await this.halt().then(() => this.options.onFatal(error));
  }

  private nextBeat(): Omit<Beat, 'worldMs' | 'known'> {
    const { urgent } = this;
    const { ownership, auditors } = this.parts;
    this.urgent = false;
    const details = this.details();
    const { draining, joining, load, instances = {} } = details;
    const member = { id: this.options.id, role: 'zone' as const, details: this.steady.textOf(details, this.members) };
    const tookInstances = this.burden !== undefined;
    this.burden =
      draining || joining ? undefined : Object.values(instances).reduce((sum, count) => sum + count, burdenOf(load));
    if (tookInstances !== (this.burden !== undefined)) this.leases.beatSoon();
    return { ...this.standingIn(0), member, plan: ownership.proposal, urgent, audit: auditors.at(0).next() };
  }

  private standingIn(partition: number): Pick<Beat, 'schemaHash' | 'waits' | 'burden'> {
    const { standing, burden } = this;
    const isHome = this.options.store.partitions.count === 1 || this.homes.partitions.has(partition);
    // The store adds those that the zone has in this partition.
    const own = this.parts.auditors.at(partition).instances;
    return {
      schemaHash: standing.hash,
      waits: standing.successor !== null,
      burden: isHome && burden !== undefined ? Math.max(0, burden - own) : undefined,
    };
  }

  private details(): ZoneDetails {
    const { model, rulebook, hosting, ownership, acquisitions, troubles } = this.parts;

    const { draining } = ownership;
    return {
      address: this.address,
      draining,
      joining: this.joinBy !== null,
      load: +this.ticker.load.toFixed(4),
      ...takeCensus(model.spec, hosting.running.values(), troubles.metrics),
      gifts: ownership.instances.gifts,
      regionLoads: hosting.loads.report(model.tickMs),
      settling: !ownership.settled || this.ticker.tick <= hosting.startedTick + MEASURING_TICKS,
      // Loading is heavy work, so a zone that has no players yet finishes it before it takes any.
      ready: hosting.isEmpty && acquisitions.isReading ? [] : acquisitions.ready(),
      priorities: rulebook.kinds.map(({ priority = 1 }) => priority),
      stoodStill: this.standstill.stoodFor,
      waitsWith: this.standing.successor?.details,
    };
  }

  private observe(state: BeatReply): void {
    const { atlas, auditors, ownership, troubles } = this.parts;
    const { metrics } = troubles;
    this.leases.observe(state);
    const runs = this.standing.observe(state);
    auditors.at(0).settle(state);
    this.members = state.members.length;
    if (!runs) this.homes = NO_HOMES;
    this.birthMs = state.birthMs;
    this.parts.interiors.isUnwatched = this.standing.successor !== null;
    if (runs) this.standstill.observe(standstillIn(state), state.worldMs);
    else this.standstill.linger();
    // One that waits fills its table in its ticks.
    if (runs || this.standing.successor) this.ticker.start();
    if (!runs) return;
    if (!state.intact) this.membership.beatSoon();
    metrics.worldRegions.set(atlas.count);
    metrics.deadLetters.set(state.deadLetters);
    metrics.droppedOutputs.set(state.droppedOutputs);
    troubles.queues.observe(0, state.queues);
    ownership.observe(state, this.options.clock.now());
    this.findHomes();
    if (this.joinBy !== null) this.join(state, this.joinBy);
  }

  private findHomes(): void {
    const { planned } = this.parts.ownership;
    if (planned !== this.homes.of)
      this.homes = { of: planned, partitions: homesOf(this.options.id, planned, this.options.store.partitions) };
    for (const partition of this.homes.partitions) this.leases.want(partition);
  }

  private observePartition(partition: number, state: BeatReply): void {
    this.parts.troubles.queues.observe(partition, state.queues);
    if (this.homes === NO_HOMES) return;
    if (!state.intact) this.leases.beatSoon();
    this.parts.ownership.observePartition(partition, state);
  }

  private join(state: ClusterState, deadline: number): void {
    const { links, clock } = this.parts;
    const needed = takersAmong(zonesIn(state)).length === 0;
    if (!needed && clock.now() < deadline && !gatewaysIn(state).every(({ id }) => links.has(id))) return;
    this.joinBy = null;
    this.membership.beatSoon();
  }
}

function warnOfUnseenFields({ entities, avatar }: SchemaSpec, logger: Logger): void {
  const fields = Object.entries(entities).flatMap(([kind, record]) =>
    Object.keys(record).flatMap((name) =>
      kind !== avatar && record[name].audience === 'owner' ? `${kind}.${name}` : [],
    ),
  );
  if (fields.length === 0) return;
  logger.warn(
    { fields },
    `no client sees ${fields.join(', ')}: .owner() works only on the avatar. Make it public or .server()`,
  );
}
