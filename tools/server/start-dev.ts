import { MemoryBus } from '../../lib/bus/memory-bus.ts';
import { dialGrpc, listenGrpc } from '../../lib/link/grpc-link.ts';
import { MemoryLinks } from '../../lib/link/memory-link.ts';
import { sleep, systemClock } from '../../lib/runtime/clock.ts';
import { checkGame, type Game } from '../../lib/schema/game.ts';
import { MemoryStore } from '../../lib/store/memory-store.ts';
import { Swarm } from '../bots/swarm.ts';
import { Service, type ServiceOptions, type WorldOptions } from './service.ts';
import { authenticatorFor, runGateway, type GatewayHandle, type SocketOptions } from './start-gateway.ts';
import { runZone, type RuleOptions } from './start-zone.ts';

export interface DevOptions extends Partial<WorldOptions>, ServiceOptions, SocketOptions, RuleOptions {
  /** How many bots to play along. */
  bots?: number;
}

const READY_MS = 5000;

/** Runs a zone and a gateway in one process, with guests admitted. Without `redis`, the world lives in memory. */
export async function startDev(game: Game, options: DevOptions = {}): Promise<GatewayHandle> {
  checkGame(game, "startDev's first argument");
  const authenticate = authenticatorFor(options, true);
  return Service.start(options, async (service) => {
    const shared = options.redis === undefined ? undefined : { redis: options.redis, world: options.world };
    const store = shared ? await service.openStore(shared) : new MemoryStore(() => performance.now());
    const bus = shared ? await service.openBus(shared) : new MemoryBus();
    // A world in Redis can have other processes, which must be able to reach this one.
    const links = new MemoryLinks();
    const gateway = await runGateway(service, options, authenticate, store, shared ? dialGrpc : links.dial);
    await runZone(service, game, options, store, bus, async (accept) =>
      shared ? listenGrpc({ host: service.host, port: 0, accept }) : links.listen('memory', accept),
    );
    const deadline = performance.now() + READY_MS;
    while (service.checks.some((check) => check() !== true) && performance.now() < deadline)
      await sleep(systemClock, 10);
    if (options.bots) service.own(new Swarm({ urls: [gateway.url], count: options.bots })).start();
    return gateway;
  });
}
