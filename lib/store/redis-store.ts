import { type Observers, RedisConnection } from '../redis/connection.ts';
import { channelPrefix, keyPrefix } from '../redis/names.ts';
import { RedisSubscriber } from '../redis/subscriber.ts';
import { describeTarget, parseRedisUrl } from '../redis/url.ts';
import type { Cancel } from '../runtime/clock.ts';
import { messageOf, SetupError } from '../runtime/errors.ts';
import type { Logger } from '../runtime/logger.ts';
import type { Argument } from './codec.ts';
import { type ScriptHost, ScriptStore } from './script-store.ts';
import type { Script } from './script.ts';
import type * as S from './store.ts';
import { STORE_FORMAT } from './store.ts';

export interface RedisStoreOptions extends Observers {
  url: string;
  world: string;
}

/** Opening writes nothing. */
export async function openRedisStore({ url, world, ...observers }: RedisStoreOptions): Promise<S.Store> {
  const target = parseRedisUrl(url);
  const worldKey = `${keyPrefix(world)}world`;
  const connection = await RedisConnection.open(target, 'store', observers);
  return connection.setUp(async () => {
    checkServer(connection, observers.logger);
    const format = Number(await connection.client.hget(worldKey, 'format'));
    if (format > STORE_FORMAT) {
      throw new SetupError(
        `World "${world}" is stored in format ${format}, and this release reads up to ${STORE_FORMAT}. Upgrade Shardless`,
      );
    }
    const bells = await RedisSubscriber.open(target, 'store-bells', observers);
    return new ScriptStore(new RedisHost(connection, bells, worldKey, channelPrefix(world, target.db, 'bell')));
  });
}

/** From INFO, because hosted services forbid CONFIG. */
function checkServer({ info, target }: RedisConnection, logger: Logger): void {
  const redis = describeTarget(target);
  if (info.role === 'slave') throw new SetupError(`${redis} is a replica. Use its master, or redis+sentinel://…`);
  if (info.aof_enabled === '0') {
    logger.warn(
      { redis },
      'Redis has no append-only file (AOF), so its restart loses everything since its last snapshot. Set "appendonly yes"',
    );
  }
  const policy = info.maxmemory_policy;
  if (policy !== undefined && policy !== 'noeviction') {
    logger.warn({ redis, policy }, 'Redis may delete parts of the world when full. Set "maxmemory-policy noeviction"');
  }
}

class RedisHost implements ScriptHost {
  /** The scripts that this connection has sent in full. */
  private readonly sent = new Set<Script>();

  constructor(
    private readonly connection: RedisConnection,
    private readonly bells: RedisSubscriber,
    private readonly worldKey: string,
    private readonly bellPrefix: string,
  ) {
    connection.client.on('ready', () => this.sent.clear());
  }

  listen(bell: S.Bell, listener: () => void): Cancel {
    return this.bells.subscribe(this.bellPrefix + bell, () => listener());
  }

  async close(): Promise<void> {
    await Promise.all([this.connection.close(), this.bells.close()]);
  }

  /** A new connection sends each script in full once, because waiting for NOSCRIPT would let later calls overtake. */
  async run(script: Script, list: Argument[]): Promise<unknown> {
    const { client, isUp, target } = this.connection;
    if (!isUp) throw new Error(`Not connected to ${describeTarget(target)}`);
    const send = (command: string, code: string): Promise<unknown> =>
      client.call(command, [code, 1, this.worldKey, this.bellPrefix, ...list]);
    try {
      if (this.sent.has(script)) return await send('evalsha', script.sha);
    } catch (error) {
      // NOSCRIPT means that nothing ran.
      if (!messageOf(error).startsWith('NOSCRIPT')) throw withoutArguments(error);
    }
    this.sent.add(script);
    try {
      return await send('eval', script.source);
    } catch (error) {
      throw withoutArguments(error);
    }
  }
}

/** ioredis attaches the whole command to its errors, and a logger would print every row of a commit. */
function withoutArguments(error: unknown): Error {
  return new Error(messageOf(error));
}
