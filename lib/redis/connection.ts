import { once } from 'node:events';
import { isIP } from 'node:net';
import { Redis, type RedisOptions } from 'ioredis';
import { SetupError } from '../runtime/errors.ts';
import type { Logger } from '../runtime/logger.ts';
import { causeOf, refusal, unreachable } from './diagnosis.ts';
import type { RedisTraffic } from './traffic.ts';
import { describeTarget, type RedisTarget } from './url.ts';

export const CONNECTION_LIMITS = {
  /** How long to keep trying at start: enough for a Redis that was launched at the same moment. */
  startMs: 3000,
  /** A connection that is owed a reply and hears nothing for this long is cut, which rejects its commands. */
  silenceMs: 2000,
  /** Short enough to get past two dead Sentinels within `startMs`. */
  sentinelMs: 1000,
  firstRetryMs: 25,
  /** Well under a lease, so that every owner is back within its grace period. */
  longestRetryMs: 400,
  /** How long a closing socket may take to send what it holds. */
  lingerMs: 200,
} as const;

const OLDEST_MAJOR_VERSION = 7;

export interface Observers {
  logger: Logger;
  traffic?: RedisTraffic;
}

/**
 * One connection that mends itself. While it is down, commands reject at once; none is queued or sent twice.
 * It redials by itself because ioredis, when it redials, leaves cut-off commands pending, and can give up on Sentinels.
 */
export class RedisConnection {
  /** Emits 'ready' after each reconnection. */
  readonly client: Redis;
  /** The fields of INFO, as they were at start. */
  info: Record<string, string | undefined> = {};
  private state: 'starting' | 'up' | 'lost' | 'closed' = 'starting';
  private firstError: unknown;
  private retries = 0;
  private retryTimer: NodeJS.Timeout | undefined;

  private constructor(
    readonly target: RedisTarget,
    private readonly purpose: string,
    private readonly logger: Logger,
  ) {
    this.client = new Redis(optionsFor(target, purpose));
    this.client.on('error', (error) => this.onError(error));
    this.client.on('ready', () => this.onReady());
    this.client.on('end', () => this.onEnd());
  }

  /** `purpose` is one word that names the connection in logs and in CLIENT LIST. Rejects with a SetupError. */
  static async open(target: RedisTarget, purpose: string, { logger, traffic }: Observers): Promise<RedisConnection> {
    const connection = new RedisConnection(target, purpose, logger);
    traffic?.watch(purpose, connection.client);
    await connection.setUp(() => connection.start());
    return connection;
  }

  get isUp(): boolean {
    return this.client.status === 'ready';
  }

  /** Runs a step of starting up. If it fails, closes the connection and rejects with a SetupError. */
  async setUp<Result>(step: () => Promise<Result>): Promise<Result> {
    try {
      return await step();
    } catch (error) {
      await this.close();
      throw error instanceof SetupError ? error : (refusal(error, this.target) ?? unreachable(error, this.target));
    }
  }

  async close(): Promise<void> {
    if (this.state === 'closed') return;
    this.state = 'closed';
    clearTimeout(this.retryTimer);
    if (this.client.status === 'end') return;
    const closed = this.isUp ? once(this.client, 'end').catch(() => {}) : undefined;
    this.client.disconnect();
    await closed;
  }

  private async start(): Promise<void> {
    await this.firstReady();
    const lines = (await this.client.info()).matchAll(/^(\w+):(.*)$/gm);
    this.info = Object.fromEntries([...lines].map(([, name, value]) => [name, value]));
    const { redis_version: version = '', redis_mode: mode = this.info.server_mode } = this.info;
    const name = describeTarget(this.target);
    if (parseInt(version) < OLDEST_MAJOR_VERSION) {
      throw new SetupError(`${name} is version ${version}. Upgrade it to ${OLDEST_MAJOR_VERSION}.0 or later`);
    }
    if (mode === 'sentinel') throw new SetupError(`${name} is a Sentinel. Write redis+sentinel://host:port/master`);
  }

  private firstReady(): Promise<void> {
    return new Promise((resolve, reject) => {
      let lastError: unknown;
      const finish = (failure?: SetupError): void => {
        clearTimeout(deadline);
        this.client.off('ready', finish).off('error', judge);
        if (failure) reject(failure);
        else resolve();
      };
      const judge = (error: unknown): void => {
        lastError = this.firstError;
        const failure = refusal(error, this.target);
        if (failure) finish(failure);
      };
      const deadline = setTimeout(() => finish(unreachable(lastError, this.target)), CONNECTION_LIMITS.startMs);
      this.client.on('ready', finish).on('error', judge);
      this.dial();
    });
  }

  private dial(): void {
    this.firstError = undefined;
    // A failure also arrives as 'error' and 'end'.
    this.client.connect().catch(() => {});
  }

  private onError(error: Error & { command?: { name: string } }): void {
    // The first error on a socket is the cause; the rest follow from it.
    this.firstError ??= error;
    // ioredis would carry on in database 0.
    if (error.command?.name === 'select') this.client.disconnect(true);
  }

  private onReady(): void {
    if (this.state === 'closed') return;
    if (this.state === 'lost') this.logger.info(this.logFields(), 'Redis is back');
    this.state = 'up';
    this.retries = 0;
  }

  private onEnd(): void {
    if (this.state === 'closed') return;
    if (this.state === 'up') {
      this.state = 'lost';
      const cause = causeOf(this.firstError ?? 'connection closed', this.target);
      this.logger.warn({ ...this.logFields(), cause }, 'Lost Redis; reconnecting');
    }
    const { firstRetryMs, longestRetryMs } = CONNECTION_LIMITS;
    clearTimeout(this.retryTimer);
    this.retryTimer = setTimeout(() => this.dial(), Math.min(firstRetryMs * 2 ** this.retries++, longestRetryMs));
  }

  private logFields(): object {
    return { redis: describeTarget(this.target), connection: this.purpose };
  }
}

function optionsFor(target: RedisTarget, purpose: string): RedisOptions & { replyMapping?: 'legacy' } {
  const { addresses, tls, db, username, password, sentinel } = target;
  const common = {
    db,
    username,
    password,
    connectionName: `shardless-${purpose}`,
    lazyConnect: true,
    retryStrategy: null,
    enableOfflineQueue: false,
    autoResendUnfulfilledCommands: false,
    autoResubscribe: false,
    connectTimeout: CONNECTION_LIMITS.silenceMs,
    socketTimeout: CONNECTION_LIMITS.silenceMs,
    disconnectTimeout: CONNECTION_LIMITS.lingerMs,
    maxLoadingRetryTime: CONNECTION_LIMITS.longestRetryMs,
    // These notices would stretch the timeouts and hold writes back.
    maintNotifications: 'disabled' as const,
    // A demoted master: the name, or the Sentinels, may lead to the new one.
    reconnectOnError: (error: Error) => /READONLY|readonly replica/.test(error.message),
  };
  if (!sentinel) {
    const [{ host, port }] = addresses;
    // Node sends no server name unless told to, and hosted services route by it.
    return { ...common, host, port, tls: tls ? { servername: isIP(host) ? undefined : host } : undefined };
  }
  return {
    ...common,
    sentinels: addresses,
    name: sentinel.master,
    sentinelUsername: sentinel.username,
    sentinelPassword: sentinel.password,
    sentinelCommandTimeout: CONNECTION_LIMITS.sentinelMs,
    sentinelRetryStrategy: () => null,
    sentinelReconnectStrategy: () => CONNECTION_LIMITS.sentinelMs,
    failoverDetector: true,
    ...(tls && { tls: {}, sentinelTLS: {}, enableTLSForSentinelMode: true }),
  };
}
