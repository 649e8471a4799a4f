import type { Bus } from '../../lib/cluster/bus/bus.ts';
import type { AcceptLink, LinkServer } from '../../lib/cluster/link/link.ts';
import { isLoopback } from '../../lib/runtime/address.ts';
import { systemClock } from '../../lib/runtime/clock.ts';
import { checkGame, type Game } from '../../lib/schema/game.ts';
import type { Store } from '../../lib/store/store.ts';
import { Zone } from '../zone/zone.ts';
import { Desk } from './inspector/desk.ts';
import { Inspector } from './inspector/inspector.ts';
import { accept } from '../../lib/runtime/shape.ts';
import { linkListener, type ListenOptions } from './links.ts';
import { WORLD_OPTIONS } from './options.ts';
import { memberId, Service, type ServiceHandle, type ServiceOptions, type WorldOptions } from './service.ts';

export interface RuleOptions {
  /** How long an avatar stays in the world after its socket has gone. Default 10. */
  graceSeconds?: number;
  /** A call of a rule that runs longer is stopped, and counts as a throw. Default 1,500; 0 is no limit. */
  ruleTimeoutMs?: number;
  /** No arrival opens an instance while the world has this many open for each zone. Default 10,000. */
  maxInstances?: number;
  /** The inspector's password. Without one, it is served only if `host` is loopback. */
  inspectorSecret?: string;
  /** Lets the inspector send messages and retry dead letters. Default false. */
  inspectorActions?: boolean;
  /** The zone has closed by itself, because the world has taken another schema. Default: log it. */
  onFatal?(error: Error): void;
}

export interface ZoneOptions extends WorldOptions, ServiceOptions, RuleOptions, ListenOptions {
  /** Another Redis for border summaries. Default: the store's. */
  busRedis?: string;
  /** If the world has another schema, it waits beside the running zones, and patches the world with its peers. */
  upgrade?: boolean;
  /** How many partitions a world that this zone creates is to have. Default 1, or as many as the world has. */
  partitions?: number;
}

export interface ZoneHandle extends ServiceHandle {
  readonly id: string;
  /** What gateways dial. */
  readonly address: string;
}

/** Starts a zone, and resolves when it runs its share of the regions. `close` hands them to the other zones. */
export async function startZone(game: Game, options: ZoneOptions): Promise<ZoneHandle> {
  checkGame(game, "startZone's first argument");
  accept(WORLD_OPTIONS, options);
  return Service.start(options, async (service) => {
    const listen = linkListener(service, options);
    const store = await service.openStore(options);
    const bus = await service.openBus({ ...options, redis: options.busRedis ?? options.redis });
    const { id, address, readiness } = service.own(await runZone(service, game, options, store, bus, listen));
    service.checks.push(readiness, () => bus.isUp || 'the bus is out of reach');
    serveInspector(service, options, store, bus, () => game);
    return { id, address };
  });
}

/** The inspector shows every field of every entity, so beyond loopback it is served only behind a secret. */
export function serveInspector(
  service: Service,
  { inspectorSecret, inspectorActions = false }: RuleOptions,
  store: Store,
  bus: Bus,
  game: () => Game,
): void {
  // An empty one would match a request that has no password.
  const secret = inspectorSecret || undefined;
  if (secret === undefined && !isLoopback(service.host)) return;
  service.route = new Inspector(
    store,
    bus,
    () => game().schema.spec,
    secret,
    new Desk(store, service.logger, inspectorActions),
  ).route;
}

export interface RunningZone {
  id: string;
  address: string;
  readiness(): true | string;
  close(): Promise<void>;
}

export async function runZone(
  service: Service,
  game: Game,
  {
    graceSeconds,
    ruleTimeoutMs,
    maxInstances,
    onFatal,
    upgrade,
    partitions,
  }: RuleOptions & Pick<ZoneOptions, 'upgrade' | 'partitions'>,
  store: Store,
  bus: Bus,
  listen: (accept: AcceptLink) => Promise<LinkServer>,
): Promise<RunningZone> {
  const { logger, registry } = service;
  const id = memberId('zone');
  const report = onFatal ?? ((error: Error): void => logger.error({}, error.message));
  const zone = new Zone({
    id,
    game,
    store,
    bus,
    clock: systemClock,
    random: Math.random,
    logger,
    registry,
    graceSeconds,
    ruleTimeoutMs,
    maxInstances,
    upgrade,
    partitions,
    onFatal: (error) => void service.close().then(() => report(error)),
  });
  const server = await listen(zone.accept);
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => (closing ??= zone.close().then(() => server.close()));
  const readiness = (): true | string => zone.readiness();
  await service.untilStarted(zone.start(server.address), readiness, close).catch(async (error: unknown) => {
    await close();
    throw error;
  });
  return { id, address: server.address, readiness, close };
}
