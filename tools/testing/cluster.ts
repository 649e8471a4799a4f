import { Registry } from 'prom-client';
import type { Platform } from '../../lib/client/types.ts';
import { MemoryBus } from '../../lib/cluster/bus/memory-bus.ts';
import { MemoryLinks } from '../../lib/cluster/link/memory-link.ts';
import { type Logger, silentLogger } from '../../lib/runtime/logger.ts';
import { type Random, seededRandom } from '../../lib/runtime/random.ts';
import type { Game } from '../../lib/schema/game.ts';
import { MemoryStore } from '../../lib/store/memory-store.ts';
import type { Lua } from '../../lib/store/memory/lua.ts';
import { Gateway } from '../../services/gateway/gateway.ts';
import { authenticator } from '../../services/gateway/sessions/identity.ts';
import type { TickObserver } from '../../services/zone/ticker.ts';
import { Zone } from '../../services/zone/zone.ts';
import { Network } from './network.ts';
import { Process } from './process.ts';
import { ShardedStore } from './sharded-store.ts';
import { VirtualClock } from './virtual-clock.ts';

export interface ClusterOptions {
  seed?: number;
  graceSeconds?: number;
  ruleTimeoutMs?: number;
  maxInstances?: number;
  budgetBytes?: number;
  affinity?: boolean;
  partitions?: number;
  logger?: Logger;
}

export interface Member<Service> {
  readonly id: string;
  readonly service: Service;
  readonly process: Process;
  readonly registry: Registry;
}

/** The production zones and gateways as simulated processes, on one virtual clock and one seed. */
export class SimulatedCluster {
  readonly clock = new VirtualClock();
  readonly random: Random;
  /** Added to the store's clock. */
  wallOffsetMs = 0;
  readonly store: MemoryStore | ShardedStore;
  readonly redis = new Process(this.clock);
  readonly network: Network;
  readonly zones: Member<Zone>[] = [];
  readonly gateways: Member<Gateway>[] = [];
  /** What the game's code threw, and what stopped a zone. */
  readonly ruleErrors: { error: unknown; rule: string }[] = [];
  readonly failures: unknown[] = [];
  private readonly bus = new MemoryBus();
  private readonly links = new MemoryLinks();

  constructor(
    lua: Lua,
    private readonly options: ClusterOptions,
  ) {
    const { partitions = 1 } = options;
    const wallClockMs = (): number => this.clock.now() + this.wallOffsetMs;
    this.store =
      partitions > 1 ? new ShardedStore(lua, this.clock, wallClockMs, partitions) : new MemoryStore(lua, wallClockMs);
    this.random = seededRandom(options.seed ?? 1);
    this.network = new Network(this.redis, this.fork());
  }

  /** A generator of its own, so that one user's draws don't shift another's. */
  fork(): Random {
    return seededRandom(Math.floor(this.random() * 2 ** 32));
  }

  addZone(game: Game, observer?: TickObserver, upgrade = false): Member<Zone> & { started: Promise<void> } {
    const parts = this.newProcess(`zone-${this.zones.length}`);
    const { id, clock: process } = parts;
    const service = new Zone({
      ...parts,
      game,
      bus: this.network.bus(this.bus, process),
      random: this.fork(),
      graceSeconds: this.options.graceSeconds,
      ruleTimeoutMs: this.options.ruleTimeoutMs,
      maxInstances: this.options.maxInstances,
      observer,
      upgrade,
      onRuleError: (error, rule) => this.ruleErrors.push({ error, rule }),
      onFatal: (error) => this.failures.push(error),
    });
    this.links.listen(id, this.network.acceptLinks(service.accept, process));
    const member = { id, service, process, registry: parts.registry, started: service.start(id) };
    member.started.catch(() => process.kill());
    this.zones.push(member);
    return member;
  }

  /** Its tokens are the claims themselves, in JSON. */
  addGateway(): Member<Gateway> {
    const parts = this.newProcess(`gateway-${this.gateways.length}`);
    const { id, clock: process } = parts;
    const service = new Gateway({
      ...parts,
      dial: this.network.dialLinks(this.links.dial, process),
      authenticate: authenticator(async (token) => JSON.parse(token) as Record<string, unknown>, true),
      budgetBytes: this.options.budgetBytes,
      publicUrl: this.options.affinity ? `ws://${id}/` : undefined,
    });
    service.start();
    this.gateways.push({ id, service, process, registry: parts.registry });
    return this.gateways.at(-1)!;
  }

  /** For one client. Unless it dials a gateway's own URL, it reaches the gateway that it prefers, or else any that is alive. */
  platform(preferred: number): Platform {
    const random = this.fork();
    const open = this.network.sockets(new Process(this.clock), (url) => {
      const named = this.gateways.find(({ id }) => url === `ws://${id}/`);
      if (named) return { process: named.process, accept: named.service.accept };
      // As a load balancer does, it passes over a gateway that says that it is stopping.
      const alive = this.gateways.filter(({ process, service }) => process.alive && !service.stopping);
      const usable = alive.includes(this.gateways[preferred]) && !this.gateways[preferred].process.paused;
      const gateway = usable ? this.gateways[preferred] : alive[Math.floor(random() * alive.length)];
      return gateway && { process: gateway.process, accept: gateway.service.accept };
    });
    return { open, clock: this.clock, random };
  }

  newProcess(id: string): {
    id: string;
    clock: Process;
    store: ReturnType<Network['store']>;
    logger: Logger;
    registry: Registry;
  } {
    const clock = new Process(this.clock);
    const logger = this.options.logger ?? silentLogger;
    const { network, store: shared } = this;
    const store = shared instanceof ShardedStore ? network.shardedStore(shared, clock) : network.store(shared, clock);
    return { id, clock, store, logger, registry: new Registry() };
  }
}
