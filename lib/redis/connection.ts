import { once } from 'node:events';
import type { Redis } from 'ioredis';
import { SetupError } from '../runtime/errors.ts';
import type { Logger } from '../runtime/logger.ts';
import { CONNECTION_LIMITS, createClient } from './client.ts';
import { causeOf, refusal, unreachable } from './diagnosis.ts';
import { isReplica, readInfo, type ServerInfo } from './server-info.ts';
import type { RedisTraffic } from './traffic.ts';
import { describeTarget, type RedisTarget } from './url.ts';

const OLDEST_MAJOR_VERSION = 7;

export interface Observers {
  logger: Logger;
  traffic?: RedisTraffic;
  /** Takes how long each WAIT for replicas took. */
  onWait?(seconds: number): void;
  /** Gives up on a connection that is not open yet. */
  signal?: AbortSignal;
}

/**
 * One connection that mends itself. While it is down, commands reject at once; none is queued or sent twice.
 * It redials by itself because ioredis, when it redials, leaves cut-off commands pending, and can give up on Sentinels.
 */
export class RedisConnection {
  /** Emits 'ready' after each reconnection. */
  readonly client: Redis;
  /** The fields of INFO, as they were at start. */
  info: ServerInfo = {};
  private state: 'starting' | 'up' | 'lost' | 'closed' = 'starting';
  private firstError: unknown;
  private retries = 0;
  private retryTimer: NodeJS.Timeout | undefined;
  private checkTimer: NodeJS.Timeout | undefined;

  private constructor(
    readonly target: RedisTarget,
    private readonly purpose: string,
    private readonly logger: Logger,
  ) {
    this.client = createClient(target, purpose);
    this.client.on('error', (error) => this.onError(error));
    this.client.on('ready', () => this.onReady());
    this.client.on('end', () => this.onEnd());
  }

  /** `purpose` is one word that names the connection in logs and in CLIENT LIST. Rejects with a SetupError. */
  static async open(
    target: RedisTarget,
    purpose: string,
    { logger, traffic, signal }: Observers,
  ): Promise<RedisConnection> {
    const connection = new RedisConnection(target, purpose, logger);
    traffic?.watch(purpose, connection.client, describeTarget(target));
    await connection.setUp(() => connection.start(signal));
    connection.checkLater();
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
    clearTimeout(this.checkTimer);
    if (this.client.status === 'end') return;
    const closed = this.isUp ? once(this.client, 'end').catch(() => {}) : undefined;
    this.client.disconnect();
    await closed;
  }

  private async start(signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    await this.firstReady(signal);
    this.info = await readInfo(this.client);
    const { redis_version: version = '', redis_mode: mode = this.info.server_mode } = this.info;
    const name = describeTarget(this.target);
    if (parseInt(version) < OLDEST_MAJOR_VERSION) {
      throw new SetupError(`${name} is version ${version}. Upgrade it to ${OLDEST_MAJOR_VERSION}.0 or later`);
    }
    if (mode === 'sentinel') throw new SetupError(`${name} is a Sentinel. Write redis+sentinel://host:port/master`);
  }

  private firstReady(signal?: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      let lastError: unknown;
      const finish = (failure?: SetupError): void => {
        clearTimeout(deadline);
        signal?.removeEventListener('abort', giveUp);
        this.client.off('ready', finish).off('error', judge);
        if (failure) reject(failure);
        else resolve();
      };
      const judge = (error: unknown): void => {
        lastError = this.firstError;
        const failure = refusal(error, this.target);
        if (failure) finish(failure);
      };
      const giveUp = (): void => finish(unreachable(lastError, this.target));
      const deadline = setTimeout(giveUp, CONNECTION_LIMITS.startMs);
      signal?.addEventListener('abort', giveUp);
      this.client.on('ready', finish).on('error', judge);
      this.dial();
    });
  }

  private checkLater(): void {
    if (this.state === 'closed') return;
    // A check that fails means a lost connection, which mends itself, or an address that leads nowhere yet.
    const check = (): void =>
      void this.followMaster()
        .catch(() => {})
        .then(() => this.checkLater());
    this.checkTimer = setTimeout(check, CONNECTION_LIMITS.checkMs).unref();
  }

  /**
   * A demoted master keeps its connections, and refuses only writes: what is published there reaches nobody on the new
   * one. So a connection leaves a replica by itself, as soon as its address leads to a master.
   */
  private async followMaster(): Promise<void> {
    if (!this.isUp || !(await isReplica(this.client))) return;
    const { stream } = this.client;
    const scout = createClient(this.target, 'scout').on('error', () => {});
    try {
      await scout.connect();
      if ((await isReplica(scout)) !== false) return;
      // The master that the scout has found may be this very server, promoted meanwhile.
      if (!(await isReplica(this.client)) || !this.isUp || this.client.stream !== stream) return;
    } finally {
      scout.disconnect();
    }
    this.firstError = 'it has become a replica';
    this.client.disconnect(true);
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
