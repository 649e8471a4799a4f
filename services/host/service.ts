import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Registry } from 'prom-client';
import { DROP_REASONS, openRedisBus, type RedisBus } from '../../lib/cluster/bus/redis-bus.ts';
import type { Observers } from '../../lib/redis/connection.ts';
import { RedisUnreachable } from '../../lib/redis/diagnosis.ts';
import { bareHost, isWildcard, joinAddress } from '../../lib/runtime/address.ts';
import { systemClock } from '../../lib/runtime/clock.ts';
import type { Logger } from '../../lib/runtime/logger.ts';
import { MetricMaker } from '../../lib/runtime/metrics.ts';
import { ThrottledWarning } from '../../lib/runtime/throttled-warning.ts';
import { openRedisStore } from '../../lib/store/redis-store.ts';
import type { Store } from '../../lib/store/store.ts';
import { type AdminOptions, startAdmin } from './admin.ts';
import { DEFAULT_WORLD } from './back-end/stored-schemas.ts';
import { createLogger } from './logger.ts';
import { watchProcess, watchRedis } from './process-metrics.ts';

export const DEFAULT_HOST = '127.0.0.1';
/** Between attempts to open Redis, which can fail at once while it loads its data. */
const REOPEN_MS = 250;
const WAITING = 'waiting for Redis';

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
  /** Waits for a Redis that is not up yet, for as long as it takes. Default: the start fails after 3 s. */
  waitForRedis?: boolean;
  /** Ends that wait, or a zone's wait for an earlier release to stop. The start then rejects with the signal's reason. It does not stop a running service. */
  signal?: AbortSignal;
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
  /** Why it is not ready, until it has started. */
  private starting: string | null = 'starting';
  private readonly closers: (() => unknown)[] = [];
  private closing: Promise<void> | null = null;

  private constructor(private readonly options: ServiceOptions) {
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
      service.starting = null;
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
    const waits = new MetricMaker(this.registry).histogram(
      'replica_wait_seconds',
      "Time that each WAIT for a shard's replicas took.",
      [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2],
    );
    return this.openRedis((observers) =>
      openStore(options, { ...observers, onWait: (seconds) => waits.observe(seconds) }),
    );
  }

  async openBus({ redis, world = DEFAULT_WORLD }: WorldOptions): Promise<RedisBus> {
    const make = new MetricMaker(this.registry);
    const drops = make.counterBy('bus_drops_total', 'Messages that the bus dropped.', 'reason', DROP_REASONS);
    return this.openRedis((observers) =>
      openRedisBus({ url: redis, world, ...observers, onDrop: (reason) => drops.inc({ reason }) }),
    );
  }

  /** Waits for a part to start, which may take any time. Meanwhile it says why it is not ready, and the signal stops it. */
  async untilStarted(starting: Promise<void>, readiness: () => true | string, stop: () => unknown): Promise<void> {
    const { signal } = this.options;
    this.checks.push(readiness);
    signal?.addEventListener('abort', stop);
    try {
      if (signal?.aborted) stop();
      await starting;
      signal?.throwIfAborted();
    } finally {
      signal?.removeEventListener('abort', stop);
      this.checks.splice(this.checks.indexOf(readiness), 1);
    }
  }

  close(): Promise<void> {
    return (this.closing ??= (async () => {
      for (const close of this.closers.toReversed()) await close();
    })());
  }

  private async openRedis<Resource extends { close(): unknown }>(
    open: (observers: Observers) => Promise<Resource>,
  ): Promise<Resource> {
    const { logger, traffic } = this;
    const { waitForRedis, signal } = this.options;
    const warning = new ThrottledWarning(logger, systemClock, WAITING);
    this.starting = WAITING;
    for (;;) {
      try {
        const resource = this.own(await open({ logger, traffic, signal }));
        this.starting = 'starting';
        return resource;
      } catch (error) {
        signal?.throwIfAborted();
        if (!waitForRedis || !(error instanceof RedisUnreachable)) throw error;
        this.starting = `${WAITING}: ${error.message}`;
        warning.raise({ cause: error.message });
      }
      await sleep(REOPEN_MS);
    }
  }

  readiness(): true | string {
    if (this.starting?.startsWith(WAITING)) return this.starting;
    const reason = this.checks.map((check) => check()).find((result) => result !== true);
    return reason ?? this.starting ?? true;
  }
}

export function openStore({ redis, world = DEFAULT_WORLD }: WorldOptions, observers: Observers): Promise<Store> {
  return openRedisStore({ url: redis, world, ...observers });
}

/** A restarted process is a new member, so that nothing meant for the old one reaches it. */
export function memberId(role: string): string {
  return `${role}-${randomBytes(4).toString('hex')}`;
}

export function hostAndPort(host: string, port: number): string {
  return joinAddress(isWildcard(host) ? 'localhost' : host, port);
}
