import { MemoryBus } from '../../lib/cluster/bus/memory-bus.ts';
import type { AcceptLink, LinkServer } from '../../lib/cluster/link/link.ts';
import { MemoryLinks } from '../../lib/cluster/link/memory-link.ts';
import { goAheadNow } from '../../lib/cluster/patch.ts';
import { hashOf } from '../../lib/cluster/schema-record.ts';
import { sleep, systemClock } from '../../lib/runtime/clock.ts';
import { SetupError } from '../../lib/runtime/errors.ts';
import { accept } from '../../lib/runtime/shape.ts';
import { checkGame, type Game } from '../../lib/schema/game.ts';
import { MemoryStore } from '../../lib/store/memory-store.ts';
import { type BotScript, Swarm } from '../../lib/swarm/swarm.ts';
import { type ClusterOptions, linkDialler, linkListener } from './links.ts';
import { DEV_OPTIONS } from './options.ts';
import { Service, type ServiceOptions, type WorldOptions } from './service.ts';
import { authenticatorFor, type GatewayHandle, type Pages, runGateway, type SocketOptions } from './start-gateway.ts';
import { type RuleOptions, type RunningZone, runZone, serveInspector } from './start-zone.ts';

export interface DevOptions extends Partial<WorldOptions>, ServiceOptions, SocketOptions, RuleOptions, ClusterOptions {
  /** How many bots to play along. */
  bots?: number;
  /** Plays each of them, in place of the random player. */
  botScript?: BotScript;
}

export interface ReloadableDev extends GatewayHandle {
  /** Whether the admin port serves the inspector. */
  readonly inspector: boolean;
  /** Patches the world with another game. One in memory that can't be patched starts afresh, and it returns why. */
  reload(game: Game): Promise<string | undefined>;
}

const READY_MS = 5000;
/** How often a patch is told to go ahead, since undoing an edit goes back. */
const CONFIRM_MS = 50;

/** Runs a zone and a gateway in one process, with guests admitted. Without `redis`, the world lives in memory. */
export async function startDev(game: Game, options: DevOptions = {}): Promise<GatewayHandle> {
  checkGame(game, "startDev's first argument");
  const { id, url, port, engine, udpPort, adminPort, close } = await startReloadable(game, options);
  return { id, url, port, engine, udpPort, adminPort, close };
}

export async function startReloadable(first: Game, options: DevOptions, pages?: Pages): Promise<ReloadableDev> {
  accept(DEV_OPTIONS, options);
  return Service.start(options, async (service) => {
    const authenticate = authenticatorFor(service, options, true);
    const shared = options.redis === undefined ? undefined : { redis: options.redis, world: options.world };
    const store = shared
      ? await service.openStore(shared)
      : await MemoryStore.open(() => performance.timeOrigin + performance.now());
    const bus = shared ? await service.openBus(shared) : new MemoryBus();
    // A world in Redis can have other processes, which must be able to reach this one.
    const links = new MemoryLinks();
    const { clusterSecret, otherClusterSecret } = options;
    let listeners = 0;
    const listen = shared
      ? linkListener(service, { clusterSecret, otherClusterSecret })
      : async (onLink: AcceptLink): Promise<LinkServer> => links.listen(`memory-${++listeners}`, onLink);
    const dial = shared ? linkDialler({ clusterSecret, otherClusterSecret }) : links.dial;
    const { details, gateway } = await runGateway(service, options, authenticate, store, dial, pages);
    let game = first;
    let zone: RunningZone | undefined;
    let swarm: Swarm | undefined;

    const start = async (): Promise<void> => {
      zone = await runZone(service, game, options, store, bus, listen);
      const deadline = performance.now() + READY_MS;
      while (gateway.readiness() !== true && performance.now() < deadline) await sleep(systemClock, 10);
      swarm = options.bots
        ? new Swarm({ urls: [details.url], count: options.bots, script: options.botScript })
        : undefined;
      swarm?.start();
    };
    const stop = async (): Promise<void> => {
      await swarm?.close();
      await zone?.close();
      zone = swarm = undefined;
    };
    const patch = async (next: Game): Promise<void> => {
      const old = zone;
      const starting = runZone(service, next, { ...options, upgrade: true }, store, bus, listen);
      const confirming = setInterval(() => void goAheadNow(store).catch(() => {}), CONFIRM_MS);
      zone = await starting.finally(() => clearInterval(confirming));
      game = next;
      await old?.close();
    };
    const reload = async (next: Game): Promise<string | undefined> => {
      try {
        const why = store instanceof MemoryStore ? changedBeginning(game, next) : undefined;
        if (why) throw new SetupError(why);
        await patch(next);
        return undefined;
      } catch (error) {
        // A mistake in the game's own code, which has a cause, must not cost the world.
        if (!(error instanceof SetupError && store instanceof MemoryStore) || error.cause !== undefined) throw error;
        await stop();
        game = next;
        store.clear();
        gateway.dismissAll('shutdown');
        await start();
        return error.message;
      }
    };

    service.own({ close: stop });
    service.checks.push(() => zone?.readiness() ?? 'no game is running');
    serveInspector(service, options, store, bus, () => game);
    await start();
    return { ...details, inspector: service.route !== undefined, reload };
  });
}

/** An edit to only these would not show in a world that goes on. */
function changedBeginning(old: Game, next: Game): string | undefined {
  const name = (['populate', 'join'] as const).find((each) => `${old.rules[each]}` !== `${next.rules[each]}`);
  return name && hashOf(old.schema.spec) === hashOf(next.schema.spec) ? `The game's ${name} has changed.` : undefined;
}
