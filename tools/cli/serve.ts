import type { Logger } from '../../lib/runtime/logger.ts';
import { checkGame, type Game } from '../../lib/schema/game.ts';
import demo from '../../examples/demo/game.ts';
import { createLogger } from '../server/logger.ts';
import { DEFAULT_HOST, hostAndPort, type ServiceHandle } from '../server/service.ts';
import { startDev, type DevOptions } from '../server/start-dev.ts';
import { startGateway, type GatewayOptions } from '../server/start-gateway.ts';
import { startZone, type ZoneOptions } from '../server/start-zone.ts';
import { fail, onStopSignal } from './exit.ts';
import { loadGameModule } from './load-game.ts';
import { required, variable } from './settings.ts';

interface LogFlags {
  logLevel?: string;
  logFormat?: 'pretty' | 'json';
}

const REDIS_EXAMPLE = 'redis://localhost:6379';

export async function zoneCommand(path: string | undefined, flags: Partial<ZoneOptions> & LogFlags): Promise<void> {
  const redis = required(flags.redis, 'redis', REDIS_EXAMPLE);
  const logger = loggerFor(flags, 'zone');
  const game = await loadGame(path);
  const { id, address, adminPort } = await serve(logger, startZone(game, { ...flags, redis, logger, onFatal: fail }));
  logger.info({ id, address, adminPort }, 'zone ready');
}

export async function gatewayCommand(flags: Partial<GatewayOptions> & LogFlags): Promise<void> {
  const redis = required(flags.redis, 'redis', REDIS_EXAMPLE);
  const logger = loggerFor(flags, 'gateway');
  const tokenSecret = variable('SHARDLESS_TOKEN_SECRET');
  const { id, url, engine, adminPort } = await serve(logger, startGateway({ ...flags, redis, tokenSecret, logger }));
  logger.info({ id, url, engine, adminPort }, 'gateway listening');
}

export async function devCommand(path: string | undefined, flags: DevOptions & LogFlags): Promise<void> {
  const logger = loggerFor({ logFormat: 'pretty', logLevel: 'warn', ...flags });
  const game = await loadGame(path);
  const tokenSecret = variable('SHARDLESS_TOKEN_SECRET');
  const dev = await serve(logger, startDev(game, { ...flags, tokenSecret, logger, onFatal: fail }));
  const { width, height, regions, tickRate } = game.schema.world;
  const admin = `http://${hostAndPort(flags.host ?? DEFAULT_HOST, dev.adminPort)}`;
  console.log(`
  Shardless is running ${path ?? 'the demo'}${flags.bots ? ` with ${flags.bots} bots` : ''}.

  World     ${width} × ${height} in ${regions.join(' × ')} regions, ${tickRate} ticks a second, ${flags.redis ? 'stored in Redis' : 'in memory'}
  Connect   ${dev.url} (${dev.engine})
  Metrics   ${admin}/metrics
  Load it   npx shardless bots ${dev.url} --count 100

  Press Ctrl-C to stop.
`);
}

function loggerFor({ logLevel, logFormat }: LogFlags, name?: string): Logger {
  return createLogger({ level: logLevel, format: logFormat, name });
}

async function loadGame(path: string | undefined): Promise<Game> {
  if (path === undefined) return demo;
  const { exported } = await loadGameModule(path);
  checkGame(exported, `The default export of ${path}`);
  return exported;
}

/** A signal that comes while the service is starting waits for that, so that it too ends cleanly. */
function serve<Handle extends ServiceHandle>(logger: Logger, starting: Promise<Handle>): Promise<Handle> {
  onStopSignal(async () => {
    logger.info({}, 'stopping');
    await (await starting).close();
  });
  return starting;
}
