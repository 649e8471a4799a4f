import { join } from 'node:path';
import type { Logger } from '../../lib/runtime/logger.ts';
import { PACKAGE_ROOT } from '../../lib/runtime/package-root.ts';
import { checkGame, type Game } from '../../lib/schema/game.ts';
import { createLogger } from '../../services/host/logger.ts';
import type { ServiceHandle } from '../../services/host/service.ts';
import type { DevOptions } from '../../services/host/start-dev.ts';
import { type GatewayOptions, startGateway } from '../../services/host/start-gateway.ts';
import { startZone, type ZoneOptions } from '../../services/host/start-zone.ts';
import { fail, onStopSignal } from './exit.ts';
import { loadGameModule } from './load-game.ts';
import { required, secret } from './settings.ts';

export interface LogFlags {
  logLevel?: string;
  logFormat?: 'pretty' | 'json';
}

export const DEMO_GAME = join(PACKAGE_ROOT, 'examples', 'demo', 'game.ts');

const REDIS_EXAMPLE = 'redis://localhost:6379';

export async function zoneCommand(path: string | undefined, flags: Partial<ZoneOptions> & LogFlags): Promise<void> {
  const redis = required(flags.redis, 'redis', REDIS_EXAMPLE);
  const logger = loggerFor(flags, 'zone');
  const { game } = await loadGame(path);
  if (path === undefined) logger.info({}, 'no game file was named, so this zone runs the demo');
  const { id, address, adminPort } = await serve(logger, (signal) =>
    startZone(game, { ...flags, ...secrets(), redis, logger, signal, onFatal: fail }),
  );
  logger.info({ id, world: flags.world, address, adminPort }, 'zone ready');
}

export async function gatewayCommand(flags: Partial<GatewayOptions> & LogFlags): Promise<void> {
  const redis = required(flags.redis, 'redis', REDIS_EXAMPLE);
  const logger = loggerFor(flags, 'gateway');
  const { id, url, engine, udpPort, adminPort } = await serve(logger, (signal) =>
    startGateway({ ...flags, ...secrets(), redis, logger, signal }),
  );
  logger.info({ id, world: flags.world, url, engine, udpPort, adminPort }, 'gateway listening');
}

export function secrets(): Pick<
  DevOptions,
  `${'token' | 'otherToken' | 'inspector' | 'cluster' | 'otherCluster'}Secret`
> {
  return {
    tokenSecret: secret('TOKEN'),
    otherTokenSecret: secret('OTHER_TOKEN'),
    inspectorSecret: secret('INSPECTOR'),
    clusterSecret: secret('CLUSTER'),
    otherClusterSecret: secret('OTHER_CLUSTER'),
  };
}

export function loggerFor({ logLevel, logFormat }: LogFlags, name?: string): Logger {
  return createLogger({ level: logLevel, format: logFormat, name });
}

export async function loadGame(path: string | undefined): Promise<{ game: Game; files: string[] }> {
  const { exported, files } = await loadGameModule(path ?? DEMO_GAME);
  checkGame(exported, `The default export of ${path}`);
  return { game: exported, files };
}

/** A stop signal ends a wait for Redis, or a zone's start. It lets any other part of the start finish, so that it too ends cleanly. */
export function serve<Handle extends ServiceHandle>(
  logger: Logger,
  start: (signal: AbortSignal) => Promise<Handle>,
): Promise<Handle> {
  const stopping = new AbortController();
  const starting = start(stopping.signal).catch((error: unknown) => {
    if (stopping.signal.aborted && error === stopping.signal.reason) process.exit();
    throw error;
  });
  onStopSignal(async () => {
    logger.info({}, 'stopping');
    stopping.abort();
    await (await starting).close();
  });
  return starting;
}
