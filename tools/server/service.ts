import { randomBytes } from 'node:crypto';
import { Registry } from 'prom-client';
import type { Bus } from '../../lib/bus/bus.ts';
import { DROP_REASONS, openRedisBus } from '../../lib/bus/redis-bus.ts';
import type { Observers } from '../../lib/redis/connection.ts';
import { bareHost, joinAddress } from '../../lib/runtime/address.ts';
import { SetupError } from '../../lib/runtime/errors.ts';
import type { Logger } from '../../lib/runtime/logger.ts';
import { MetricMaker } from '../../lib/runtime/metrics.ts';
import { openRedisStore } from '../../lib/store/redis-store.ts';
import type { Store } from '../../lib/store/store.ts';
import { startAdmin, type AdminOptions } from './admin.ts';
import { createLogger } from './logger.ts';
import { watchProcess, watchRedis } from './process-metrics.ts';

export const DEFAULT_HOST = '127.0.0.1';
export const DEFAULT_WORLD = 'default';

export interface WorldOptions {
  /** The store's URL, such as redis://localhost:6379. */
  redis: string;
  /** Lets several worlds share one Redis. Default "default". */
  world?: string;
}

export interface ServiceOptions {
  /** The address to bind every port to. Default 127.0.0.1. */
  host?: string;
  /** Serves /metrics, /healthz and /readyz. Default: a free port. */
  adminPort?: number;
  /** Default: pino on stdout. */
  logger?: Logger;
}

export interface ServiceHandle {
  readonly adminPort: number;
  /** Stops cleanly. It is safe to call twice. */
  close(): Promise<void>;
}

/** The resources of one running process. They are closed in reverse order, also when starting fails halfway. */
export class Service {
  readonly registry = new Registry();
  readonly traffic = watchRedis(this.registry);
  readonly logger: Logger;
  readonly host: string;
  /** Each is true, or says why the service is not ready. */
  readonly checks: (() => true | string)[] = [];
  adminPort = 0;
  /** More pages for the admin port. */
  route: AdminOptions['route'];
  private started = false;
  private readonly closers: (() => unknown)[] = [];
  private closing: Promise<void> | null = null;

  private constructor(options: ServiceOptions) {
    this.logger = options.logger ?? createLogger();
    this.host = bareHost(options.host ?? DEFAULT_HOST);
  }

  static async start<Details>(
    options: ServiceOptions,
    build: (service: Service) => Promise<Details>,
  ): Promise<Details & ServiceHandle> {
    const service = new Service(options);
    try {
      const { host, registry } = service;
      const admin = await startAdmin({
        host,
        port: options.adminPort ?? 0,
        registry,
        isReady: () => service.readiness(),
        route: (request, response) => service.route?.(request, response) ?? false,
      });
      service.adminPort = service.own(admin).port;
      watchProcess(registry, () => service.readiness() === true);
      const details = await build(service);
      service.started = true;
      return { ...details, adminPort: service.adminPort, close: () => service.close() };
    } catch (error) {
      await service.close();
      throw error;
    }
  }

  own<Resource extends { close(): unknown }>(resource: Resource): Resource {
    this.closers.push(() => resource.close());
    return resource;
  }

  async openStore(options: WorldOptions): Promise<Store> {
    return this.own(await openStore(options, this));
  }

  async openBus({ redis, world = DEFAULT_WORLD }: WorldOptions): Promise<Bus> {
    const { logger, traffic } = this;
    const make = new MetricMaker(this.registry);
    const drops = make.counterBy('bus_drops_total', 'Messages that the bus dropped.', 'reason', DROP_REASONS);
    return this.own(
      await openRedisBus({ url: redis, world, logger, traffic, onDrop: (reason) => drops.inc({ reason }) }),
    );
  }

  close(): Promise<void> {
    return (this.closing ??= (async () => {
      for (const close of this.closers.toReversed()) await close();
    })());
  }

  private readiness(): true | string {
    const reason = this.checks.map((check) => check()).find((result) => result !== true);
    return reason ?? (this.started || 'starting');
  }
}

export function openStore(
  { redis, world = DEFAULT_WORLD }: WorldOptions,
  { logger, traffic }: Observers,
): Promise<Store> {
  if (typeof redis !== 'string')
    throw new SetupError('The redis option is missing. Give it a URL such as redis://localhost:6379.');
  return openRedisStore({ url: redis, world, logger, traffic });
}

/** A restarted process is a new member, so that nothing meant for the old one reaches it. */
export function memberId(role: string): string {
  return `${role}-${randomBytes(4).toString('hex')}`;
}

export function hostAndPort(host: string, port: number): string {
  return joinAddress(host === '0.0.0.0' || host === '::' ? 'localhost' : host, port);
}
