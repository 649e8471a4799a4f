import type { AcceptLink } from '../../lib/cluster/link/link.ts';
import { gatewaysIn, takersAmong, type ZoneDetails, zonesIn } from '../../lib/cluster/members.ts';
import { Membership } from '../../lib/cluster/membership.ts';
import { standstillIn } from '../../lib/cluster/patch.ts';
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

export interface ZoneOptions extends PartOptions {
  observer?: TickObserver;
  /** Patches a world that has another schema. */
  upgrade?: boolean;
  /** The zone has stopped, because the world's schema is no longer its own. */
  onFatal(error: SetupError): void;
}

/** One zone, without its sockets: the caller passes gateways' links to `accept`. */
export class Zone {
  readonly accept: AcceptLink;
  readonly parts: ZoneParts;
  readonly ticker: Ticker;
  readonly standing: Standing;
  private readonly standstill: Standstill;
  private readonly membership: Membership;
  private readonly surveys: Surveys;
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
    const { id, game, store, bus, clock, logger, upgrade = false } = options;
    const beatSoon = (urgent?: 'urgent'): void => {
      this.urgent ||= urgent !== undefined;
      this.membership.beatSoon();
    };
    const onFailure = (error: SetupError): void => void this.fail(error);
    this.parts = assemble(options, {
      nextTick: () => Math.max(this.ticker.tick + 1, this.ticker.due),
      birthMs: () => this.birthMs,
      beatSoon,
      onLoadError: (error, region) => {
        if (this.standing.successor || !(this.started || isInstance(region))) onFailure(error);
        else logger.error({ err: error.cause }, error.message);
      },
    });
    const { model, atlas, links, hosting, ownership, watchdog, troubles } = this.parts;
    warnOfUnseenFields(game.schema.spec, logger);
    this.standing = new Standing({ ...this.parts, game, upgrade, beatSoon, onFailure });
    this.accept = links.accept;
    const onState = (state: BeatReply): void => this.observe(state);
    this.membership = new Membership({ id, store, clock, logger, describe: () => this.nextBeat(), onState });
    this.surveys = new Surveys(bus, id, model.units, atlas, hosting.running);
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
    await this.membership.stop();
  }

  private async fail(error: SetupError): Promise<void> {
    if (this.failure) return;
    this.failure = error;
    if (this.started) await this.halt().then(() => this.options.onFatal(error));
  }

  private nextBeat(): Omit<Beat, 'worldMs' | 'known'> {
    const { urgent, standing } = this;
    const { ownership, auditor } = this.parts;
    this.urgent = false;
    const details = this.details();
    const member = { id: this.options.id, role: 'zone' as const, details: JSON.stringify(details) };
    const burden = details.draining || details.joining ? undefined : burdenOf(details.load);
    return {
      member,
      schemaHash: standing.hash,
      waits: standing.successor !== null,
      burden,
      plan: ownership.proposal,
      urgent,
      audit: auditor.next(),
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
    const { atlas, auditor, ownership, troubles } = this.parts;
    const { metrics } = troubles;
    const runs = this.standing.observe(state);
    auditor.settle(state);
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
