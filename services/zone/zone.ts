import type { Registry } from 'prom-client';
import type { Bus } from '../../lib/cluster/bus/bus.ts';
import { IdSource } from '../../lib/cluster/id-source.ts';
import { gatewaysIn, takersAmong, zonesIn, type ZoneDetails } from '../../lib/cluster/members.ts';
import { Membership } from '../../lib/cluster/membership.ts';
import { Atlas } from '../../lib/topology/atlas.ts';
import { hashOf } from '../../lib/cluster/schema-record.ts';
import type { AcceptLink } from '../../lib/cluster/link/link.ts';
import { sleep, type Cancel, type Clock } from '../../lib/runtime/clock.ts';
import { SetupError } from '../../lib/runtime/errors.ts';
import type { Logger } from '../../lib/runtime/logger.ts';
import type { Random } from '../../lib/runtime/random.ts';
import type { Game } from '../../lib/schema/game.ts';
import type { SchemaSpec } from '../../lib/schema/spec.ts';
import type { ClusterState, Store } from '../../lib/store/store.ts';
import { Model } from '../../lib/model/model.ts';
import { Borders } from './borders/borders.ts';
import type { Environment } from './environment.ts';
import { GatewayLinks } from './interest/gateway-links.ts';
import { Interest } from './interest/interest.ts';
import { Scene } from './interest/scene.ts';
import { zoneMetrics } from './metrics.ts';
import { adoptSchema } from './ownership/adopt-schema.ts';
import { Ownership } from './ownership/ownership.ts';
import { EntityMaker } from './rules/entity.ts';
import { RuleErrors } from './rules/rule-errors.ts';
import { Runner } from './rules/runner.ts';
import { DEFAULT_RULE_TIMEOUT_MS, Watchdog } from './rules/watchdog.ts';
import { answerSurveys } from './survey.ts';
import { Tick } from './tick.ts';
import { Ticker, type TickObserver } from './ticker.ts';

export const DEFAULT_GRACE_SECONDS = 10;
const ID_BLOCK = 32_768;
/** How long a stopping zone tries to hand its regions over. */
const DRAIN_MS = 10_000;
/** How long a new zone waits for the gateways. Players in a region that came sooner would freeze until they had linked. */
const JOIN_MS = 1000;
const POLL_MS = 10;

export interface ZoneOptions {
  id: string;
  game: Game;
  store: Store;
  bus: Bus;
  clock: Clock;
  random: Random;
  logger: Logger;
  registry: Registry;
  graceSeconds?: number;
  ruleTimeoutMs?: number;
  observer?: TickObserver;
  onRuleError?(error: unknown, rule: string): void;
  /** The zone has stopped, because the world's schema is no longer its own. */
  onFatal(error: SetupError): void;
}

/** One zone, without its sockets: the caller passes gateways' links to `accept`. */
export class Zone {
  readonly accept: AcceptLink;
  readonly environment: Environment;
  readonly ownership: Ownership;
  readonly runner: Runner;
  readonly ticker: Ticker;
  private readonly borders: Borders;
  private readonly membership: Membership;
  private readonly stopSurveys: Cancel;
  private address = '';
  private started = false;
  /** Null once it takes regions. */
  private joinBy: number | null = Infinity;
  private adopting = false;
  private failure: SetupError | null = null;

  constructor(private readonly options: ZoneOptions) {
    const { store, clock, logger } = options;
    const environment = (this.environment = environmentOf(options, () => this.membership.beatSoon()));
    warnOfUnseenFields(options.game.schema.spec, logger);
    this.accept = environment.links.accept;
    this.borders = new Borders(environment, options.bus);
    this.runner = new Runner(environment);
    this.ownership = new Ownership(environment, this.borders, {
      currentTick: () => this.ticker.tick + 1,
      beatSoon: () => this.membership.beatSoon(),
      onLoadError: (error) => {
        if (this.started) logger.error({ err: error.cause }, error.message);
        else this.failure = error;
      },
    });
    this.membership = new Membership({
      store,
      clock,
      logger,
      describe: () => ({
        member: { id: options.id, role: 'zone', details: JSON.stringify(this.details()) },
        schemaHash: environment.schemaHash,
        plan: this.ownership.proposal,
      }),
      onState: (state) => this.observe(state),
    });
    this.stopSurveys = answerSurveys(environment, options.bus, this.ownership.running);
    const phases = new Tick(environment, this.ownership, this.borders, this.runner);
    this.ticker = new Ticker(environment, this.membership.worldClock, phases, this.borders, options.observer);
  }

  /** Joins the world, and resolves when the zone runs its share of it. `address` is what gateways are to dial. */
  async start(address: string): Promise<void> {
    const { store, clock, game } = this.options;
    this.address = address;
    await adoptSchema(store, clock, game);
    await this.environment.ids.reserve(ID_BLOCK);
    this.joinBy = clock.now() + JOIN_MS;
    this.membership.start();
    while (!this.failure && !this.ownership.draining && !this.ownership.settled) await sleep(clock, POLL_MS);
    if (this.failure) {
      await this.halt();
      throw this.failure;
    }
    this.started = true;
  }

  /** True, or why not. */
  readiness(): true | string {
    if (this.ownership.draining) return 'the zone is stopping';
    if (!this.started) return 'the zone is loading its regions';
    return this.membership.inTouch || 'the store is out of reach';
  }

  /** Hands every region to another zone, or commits it if there is none, and leaves the cluster. */
  async close(): Promise<void> {
    const { clock, logger } = this.options;
    const deadline = clock.now() + DRAIN_MS;
    const running = !this.ownership.draining;
    this.ownership.draining = true;
    this.membership.beatSoon();
    while (running && !this.ownership.empty && clock.now() < deadline) await sleep(clock, POLL_MS);
    if (running && !this.ownership.empty)
      logger.error({}, 'stopping without a last commit: the store did not take one');
    await this.halt();
  }

  private async halt(): Promise<void> {
    this.ticker.stop();
    this.ownership.abandon();
    this.borders.close();
    this.stopSurveys();
    await this.membership.stop();
  }

  private details(): ZoneDetails {
    let entities = 0;
    for (const region of this.ownership.running.values()) entities += region.entities.size;
    this.environment.metrics.entities.set(entities);
    const { model, rules } = this.environment;
    const priorities = model.kinds.list.map(({ name }) => rules.entities?.[name]?.priority ?? 1);
    const load = +this.ticker.load.toFixed(4);
    const measured = [...this.ownership.running.values()].filter((region) => region.load.known);
    const regionLoads = Object.fromEntries(
      measured.map((region) => [region.index, +(region.load.ms / model.tickMs).toFixed(5)]),
    );
    const { address, ownership, joinBy } = this;
    return { address, draining: ownership.draining, joining: joinBy !== null, load, entities, regionLoads, priorities };
  }

  private observe(state: ClusterState): void {
    const { metrics, schemaHash } = this.environment;
    if (state.schemaHash !== schemaHash) return void this.readopt(state);
    metrics.worldRegions.set(this.environment.grid.count);
    metrics.deadLetters.set(state.deadLetters);
    metrics.droppedOutputs.set(state.droppedOutputs);
    this.ticker.start();
    this.ownership.observe(state);
    if (this.joinBy !== null) this.join(state, this.joinBy);
  }

  private join(state: ClusterState, deadline: number): void {
    const { links, clock } = this.environment;
    const needed = takersAmong(zonesIn(state)).length === 0;
    if (!needed && clock.now() < deadline && !gatewaysIn(state).every(({ id }) => links.has(id))) return;
    this.joinBy = null;
    this.membership.beatSoon();
  }

  /** The store has lost the world or this zone's schema, or another schema took its place while this zone was away. */
  private async readopt(state: ClusterState): Promise<void> {
    const { store, clock, game, logger } = this.options;
    if (this.adopting) return;
    this.adopting = true;
    if (state.schemaHash === null) logger.error({}, 'the store has lost the world, which starts again from nothing');
    try {
      await adoptSchema(store, clock, game);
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

function environmentOf(options: ZoneOptions, onStall: () => void): Environment {
  const { store, clock, random, logger } = options;
  const { schema, rules } = options.game;
  const model = new Model(schema.spec);
  const metrics = zoneMetrics(options.registry, model.tickMs);
  const errors = new RuleErrors(clock, logger, metrics, options.onRuleError);
  const scene = new Scene(model);
  const limitMs = options.ruleTimeoutMs ?? DEFAULT_RULE_TIMEOUT_MS;
  if (!(limitMs === 0 || (limitMs >= 50 && limitMs < 2 ** 31))) {
    throw new SetupError(`--rule-timeout-ms must be 50 or more, or 0 for no limit, but it is ${limitMs}.`);
  }
  const watchdog = new Watchdog({ limitMs, clock, onStall, onStop: () => metrics.ruleTimeouts.inc() });
  return {
    zoneId: options.id,
    model,
    schemaHash: hashOf(schema.spec),
    rules,
    grid: new Atlas(schema.world),
    entities: new EntityMaker(model, rules),
    scene,
    links: new GatewayLinks(model, scene, new Interest(model, rules, scene, errors, watchdog), logger, metrics),
    store,
    ids: new IdSource(store, ID_BLOCK),
    clock,
    random,
    logger,
    metrics,
    errors,
    watchdog,
    // An avatar needs a moment to meet its gateway, however short the grace.
    graceTicks: model.ticksIn(Math.max(500, 1000 * (options.graceSeconds ?? DEFAULT_GRACE_SECONDS))),
  };
}
