import type { AcceptLink } from '../../lib/cluster/link/link.ts';
import { EARLIER_RELEASE, gatewaysIn, takersAmong, type ZoneDetails, zonesIn } from '../../lib/cluster/members.ts';
import { Membership } from '../../lib/cluster/membership.ts';
import { hashOf } from '../../lib/cluster/schema-record.ts';
import { type Cancel, sleep } from '../../lib/runtime/clock.ts';
import { SetupError } from '../../lib/runtime/errors.ts';
import type { Logger } from '../../lib/runtime/logger.ts';
import { isInstance } from '../../lib/schema/spaces.ts';
import type { SchemaSpec } from '../../lib/schema/spec.ts';
import { type Beat, type BeatReply, type ClusterState, STORE_FORMAT } from '../../lib/store/store.ts';
import { assemble, ID_BLOCK, type PartOptions, type ZoneParts } from './assemble.ts';
import { takeCensus } from './census.ts';
import { adoptSchema, checkSchema } from './placement/adopt-schema.ts';
import { burdenOf } from './placement/instance-moves.ts';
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
/** Short, because players wait from the moment that the last zone of the earlier release has left. */
const UPGRADE_RETRY_MS = 100;

export interface ZoneOptions extends PartOptions {
  observer?: TickObserver;
  /** The zone has stopped, because the world's schema is no longer its own. */
  onFatal(error: SetupError): void;
}

/** One zone, without its sockets: the caller passes gateways' links to `accept`. */
export class Zone {
  readonly accept: AcceptLink;
  readonly parts: ZoneParts;
  readonly ticker: Ticker;
  private readonly schemaHash: string;
  private readonly membership: Membership;
  private readonly surveys: Surveys;
  /** The next beat has news that others wait for. */
  private urgent = false;
  private awaitsUpgrade = false;
  private address = '';
  private started = false;
  /** Null once it takes regions. */
  private joinBy: number | null = Infinity;
  private adopting = false;
  private stopListening: Cancel | null = null;
  private failure: SetupError | null = null;

  constructor(private readonly options: ZoneOptions) {
    const { id, game, store, bus, clock, logger } = options;
    this.parts = assemble(options, {
      nextTick: () => Math.max(this.ticker.tick + 1, this.ticker.due),
      beatSoon: (urgent) => {
        this.urgent ||= urgent !== undefined;
        this.membership.beatSoon();
      },
      onLoadError: (error, region) => {
        if (this.started || isInstance(region)) logger.error({ err: error.cause }, error.message);
        else this.failure = error;
      },
    });
    const { model, atlas, links, hosting, watchdog, troubles } = this.parts;
    warnOfUnseenFields(game.schema.spec, logger);
    this.schemaHash = hashOf(game.schema.spec);
    this.accept = links.accept;
    const onState = (state: BeatReply): void => this.observe(state);
    this.membership = new Membership({ id, store, clock, logger, describe: () => this.nextBeat(), onState });
    this.surveys = new Surveys(bus, id, model.units, atlas, hosting.running);
    const timing = { model, clock, worldClock: this.membership.worldClock, watchdog, metrics: troubles.metrics };
    this.ticker = new Ticker(timing, new Tick(this.parts), options.observer);
  }

  /** Joins the world, and resolves when the zone runs its share of it. `address` is what gateways are to dial. */
  async start(address: string): Promise<void> {
    const { clock } = this.options;
    const { ownership, ids } = this.parts;
    this.address = address;
    await this.adopt();
    if (!ownership.draining) await ids.reserve(ID_BLOCK);
    if (ownership.draining) return;
    this.joinBy = clock.now() + JOIN_MS;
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
    if (this.awaitsUpgrade) return EARLIER_RELEASE;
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
    while (running && !ownership.empty && clock.now() < startedAt + DRAIN_MS) {
      if (clock.now() >= startedAt + PRELOAD_MS) ownership.hurry();
      await sleep(clock, POLL_MS);
    }
    if (running && !ownership.empty) logger.error({}, 'stopping without a last commit: the store did not take one');
    await this.halt();
  }

  private async halt(): Promise<void> {
    const { ownership, acquisitions, hosting, reader, writer } = this.parts;
    this.ticker.stop();
    this.stopListening?.();
    ownership.drain();
    hosting.abandon();
    for (const part of [acquisitions, reader, writer, this.surveys]) part.close();
    await this.membership.stop();
  }

  /** Brings the stored world to this release's format and this game's schema, unless the zone is stopped first. */
  private async adopt(): Promise<void> {
    const { store, clock, game, logger } = this.options;
    // An earlier release can't open an upgraded world, so a zone that is going to be refused must not upgrade it.
    await checkSchema(store, game);
    for (let outcome; (outcome = await store.upgrade()) !== 'current';) {
      if (outcome === 'upgraded') logger.info({ format: STORE_FORMAT }, "upgraded the world's stored format");
      else if (!this.awaitsUpgrade) logger.warn({}, EARLIER_RELEASE);
      this.awaitsUpgrade = outcome === 'in-use';
      if (this.awaitsUpgrade) await sleep(clock, UPGRADE_RETRY_MS);
      if (this.parts.ownership.draining) return;
    }
    this.awaitsUpgrade = false;
    await adoptSchema(store, clock, game);
  }

  private nextBeat(): Omit<Beat, 'worldMs' | 'known'> {
    const { urgent, schemaHash } = this;
    const { ownership, auditor } = this.parts;
    this.urgent = false;
    const details = this.details();
    const member = { id: this.options.id, role: 'zone' as const, details: JSON.stringify(details) };
    const burden = details.draining || details.joining ? undefined : burdenOf(details.load);
    return { member, schemaHash, burden, plan: ownership.proposal, urgent, audit: auditor.next() };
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
    };
  }

  private observe(state: BeatReply): void {
    const { atlas, auditor, ownership, hosting, troubles } = this.parts;
    const { metrics } = troubles;
    // A Redis that has lost writes may have lost the upgrade.
    if (state.format < STORE_FORMAT) hosting.abandon();
    auditor.settle(state);
    if (state.schemaHash !== this.schemaHash || state.format < STORE_FORMAT) return void this.readopt(state);
    if (!state.intact) this.membership.beatSoon();
    metrics.worldRegions.set(atlas.count);
    metrics.deadLetters.set(state.deadLetters);
    metrics.droppedOutputs.set(state.droppedOutputs);
    this.ticker.start();
    ownership.observe(state, this.options.clock.now());
    if (this.joinBy !== null) this.join(state, this.joinBy);
  }

  private join(state: ClusterState, deadline: number): void {
    const { links, clock } = this.parts;
    const needed = takersAmong(zonesIn(state)).length === 0;
    if (!needed && clock.now() < deadline && !gatewaysIn(state).every(({ id }) => links.has(id))) return;
    this.joinBy = null;
    this.membership.beatSoon();
  }

  /** The store has lost the world or this zone's schema, or another schema took its place while this zone was away. */
  private async readopt(state: ClusterState): Promise<void> {
    const { logger } = this.options;
    if (this.adopting) return;
    this.adopting = true;
    if (state.schemaHash === null) logger.error({}, 'the store has lost the world, which starts again from nothing');
    try {
      await this.adopt();
    } catch (error) {
      if (!(error instanceof SetupError)) return;
      this.failure = error;
      if (this.started) await this.halt().then(() => this.options.onFatal(error));
    } finally {
      this.adopting = this.failure !== null;
    }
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
