import type { Registry } from 'prom-client';
import type { Bus } from '../../lib/cluster/bus/bus.ts';
import { IdSource } from '../../lib/cluster/id-source.ts';
import { Model } from '../../lib/model/model.ts';
import { NO_SLOT, Table } from '../../lib/replication/table.ts';
import { Views } from '../../lib/replication/views.ts';
import type { Clock } from '../../lib/runtime/clock.ts';
import { SetupError } from '../../lib/runtime/errors.ts';
import type { Logger } from '../../lib/runtime/logger.ts';
import type { Random } from '../../lib/runtime/random.ts';
import { ThrottledWarning } from '../../lib/runtime/throttled-warning.ts';
import type { Game } from '../../lib/schema/game.ts';
import type { Site } from '../../lib/schema/spaces.ts';
import type { Store } from '../../lib/store/store.ts';
import { Atlas } from '../../lib/topology/atlas.ts';
import { territoryOf } from '../../lib/topology/territory.ts';
import type { StoreAccess } from './courier/access.ts';
import { Auditors } from './courier/auditor.ts';
import { Courier } from './courier/courier.ts';
import { Interiors } from './handoff/interiors.ts';
import { Acquisitions } from './placement/acquisitions.ts';
import { Hosting } from './placement/hosting.ts';
import { InstanceMoves } from './placement/instance-moves.ts';
import { Ownership } from './placement/ownership.ts';
import { RegionLoader } from './placement/region-loader.ts';
import { Seeder } from './placement/seeding.ts';
import { Region } from './region/region.ts';
import { Rows } from './region/rows.ts';
import type { Surroundings } from './region/surroundings.ts';
import type { CallState } from './rules/call-state.ts';
import { Caller } from './rules/call.ts';
import { createCtx } from './rules/ctx.ts';
import { Rulebook } from './rules/rulebook.ts';
import { TableSenses } from './rules/senses.ts';
import { DEFAULT_RULE_TIMEOUT_MS, Watchdog } from './rules/watchdog.ts';
import { BorderReader } from './subscriptions/borders/border-reader.ts';
import { BorderWriter } from './subscriptions/borders/border-writer.ts';
import { GatewayLinks } from './subscriptions/gateway-links.ts';
import { Interest } from './subscriptions/interest.ts';
import { Summons } from './subscriptions/summons.ts';
import { Watches } from './subscriptions/watches/watches.ts';
import { zoneMetrics } from './telemetry/metrics.ts';
import { QueueWatch } from './telemetry/queue-watch.ts';
import { RuleErrors } from './telemetry/rule-errors.ts';
import type { TickParts } from './tick.ts';

const DEFAULT_GRACE_SECONDS = 10;
const DEFAULT_MAX_INSTANCES = 10_000;
export const ID_BLOCK = 32_768;

export interface PartOptions {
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
  maxInstances?: number;
  onRuleError?(error: unknown, rule: string): void;
}

/** What the parts ask of the zone that holds them. */
export interface PartHooks {
  nextTick(): number;
  /** See `ClusterState`. */
  birthMs(): number;
  /** An `urgent` beat has the other members look at this zone's details at once. */
  beatSoon(urgent?: 'urgent'): void;
  onLoadError(error: SetupError, region: number): void;
  /** See `AcquisitionListener`. */
  mayLoad(region: number): boolean;
}

export interface ZoneParts extends TickParts {
  model: Model;
  atlas: Atlas;
  rulebook: Rulebook;
  caller: Caller;
  rows: Rows;
  interiors: Interiors;
  access: StoreAccess;
  auditors: Auditors;
  acquisitions: Acquisitions;
  watches: Watches;
}

/** Makes a zone's parts, and gives each the others that it uses. */
export function assemble(options: PartOptions, hooks: PartHooks): ZoneParts {
  const { id: zoneId, store, bus, clock, random, logger } = options;
  const { schema, rules } = options.game;
  const model = new Model(schema.spec);
  const atlas = new Atlas(schema.spec);
  const table = new Table(model);
  const metrics = zoneMetrics(options.registry, model);
  const errors = new RuleErrors(clock, logger, metrics, options.onRuleError);
  const tooManyInstances = new ThrottledWarning(
    logger,
    clock,
    'a traveller was turned back, because too many instances are open. Add a zone, or raise --max-instances',
  );
  const troubles = { logger, metrics, errors, tooManyInstances, queues: new QueueWatch(metrics, logger) };

  const watchdog = new Watchdog({
    limitMs: ruleTimeoutOf(options),
    clock,
    onStall: () => hooks.beatSoon(),
    onStop: () => metrics.ruleTimeouts.inc(),
  });
  const rulebook = new Rulebook(model, rules, watchdog);
  const ids = new IdSource(store, ID_BLOCK);
  const views = new Views(table);
  const senses = new TableSenses(model, table, views, logger);
  const makeCtx = (call: CallState): object =>
    createCtx(call, rulebook, senses, { random, takeId: (region) => ids.takeIn(region) });
  const caller = new Caller(makeCtx, watchdog.suspects, errors, metrics.overflows);

  const interest = new Interest(rulebook, table, views, errors, watchdog);
  const watches = new Watches(rulebook, watchdog, troubles);
  const links = new GatewayLinks(model, table, interest, watches, new Summons(store, clock, zoneId), troubles);
  const borders = { zoneId, model, atlas, table, bus, troubles };
  const reader = new BorderReader(borders, clock, (event) => links.tell(event));
  const writer = new BorderWriter(borders);
  const interiors = new Interiors(table);
  const hosting = new Hosting({ model, table, interiors, links, reader, writer, troubles });

  const access = { store, clock, zoneId, maxInstances: maxInstancesOf(options) };
  const auditors = new Auditors(store);
  const rows = new Rows(rulebook);
  // An avatar needs a moment to meet its gateway, however short the grace.
  const graceTicks = model.ticksIn(Math.max(500, 1000 * (options.graceSeconds ?? DEFAULT_GRACE_SECONDS)));
  const unixAt = (tick: number): number => Math.round(hooks.birthMs() + tick * model.tickMs);
  const loader = new RegionLoader({
    stage: (index, site) =>
      interiors.stage(
        new Region(surroundingsOf(index, site, atlas, table), { rulebook, rows, caller, troubles, graceTicks, unixAt }),
        territoryOf(atlas, model, index),
      ),
    discard: (staged) => interiors.discard(staged),
    newCourier: (index, claim) => new Courier(access, auditors.of(index), troubles, index, claim),
    nextTick: hooks.nextTick,
    seeder: new Seeder(rulebook, atlas, ids, random, watchdog, errors),
    changes: metrics.instanceChanges,
    rows,
    watchdog,
    schemaVersion: model.spec.version,
  });
  const acquisitions = new Acquisitions(access, loader, logger, {
    has: (region) => hosting.has(region),
    onLoaded: (loaded) => hosting.add(loaded),
    onReady: () => hooks.beatSoon('urgent'),
    onSilence: (region) => auditors.of(region).doubt(region),
    mayLoad: hooks.mayLoad,
    onLoadError: hooks.onLoadError,
  });
  const moves = new InstanceMoves(zoneId, hosting, model.tickMs);
  const ownership = new Ownership(zoneId, atlas, hosting, acquisitions, writer, moves, hooks.beatSoon);
  const tickParts = { table, hosting, ownership, links, reader, writer, watchdog, ids, clock, troubles };
  return { ...tickParts, model, atlas, rulebook, caller, rows, interiors, access, auditors, watches, acquisitions };
}

function ruleTimeoutOf({ ruleTimeoutMs: limitMs = DEFAULT_RULE_TIMEOUT_MS }: PartOptions): number {
  if (limitMs === 0 || (limitMs >= 50 && limitMs < 2 ** 31)) return limitMs;
  throw new SetupError(`--rule-timeout-ms must be 50 or more, or 0 for no limit, but it is ${limitMs}.`);
}

function maxInstancesOf({ maxInstances = DEFAULT_MAX_INSTANCES }: PartOptions): number {
  if (Number.isInteger(maxInstances) && maxInstances >= 1 && maxInstances <= 1e9) return maxInstances;
  throw new SetupError(`--max-instances must be a whole number, 1 or more, but it is ${maxInstances}.`);
}

function surroundingsOf(region: number, site: Site | undefined, atlas: Atlas, table: Table): Surroundings {
  return {
    region,
    site: site ?? { name: atlas.gridOf(region)!.name, key: null },
    seenIn(id) {
      const slot = table.find(id);
      return slot === NO_SLOT ? undefined : table.copies.regions[table.shownCopyOf(slot)];
    },
    regionAt: (space, x, y) => (atlas.gridNamed(space) ?? atlas.grids[0]).at(x, y),
  };
}
