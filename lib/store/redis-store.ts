import { RedisConnection, type Observers } from '../redis/connection.ts';
import { channelPrefix, keyPrefix } from '../redis/names.ts';
import { RedisSubscriber } from '../redis/subscriber.ts';
import { describeTarget, parseRedisUrl } from '../redis/url.ts';
import type { Cancel } from '../runtime/clock.ts';
import { messageOf, SetupError } from '../runtime/errors.ts';
import type { Logger } from '../runtime/logger.ts';
import { BEAT, CLAIM, LEAVE, LOOK, RESERVE_IDS, WRITE_SCHEMA } from './lua/cluster.ts';
import { COMMIT, READ_INBOX } from './lua/commit.ts';
import { CONSUME, READ_LOG } from './lua/logs.ts';
import { HAS_PLAYER, LOGIN, POST } from './lua/routing.ts';
import type { Script } from './lua/script.ts';
import {
  commitArguments,
  parseClaim,
  parsePage,
  parseReport,
  postArguments,
  quote,
  unquote,
  type Argument,
  type ClaimReply,
  type PageReply,
  type ReportReply,
} from './redis-codec.ts';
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
    return new RedisStore(connection, bells, worldKey, channelPrefix(world, target.db, 'bell'));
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

/** Each method is one script, which follows `MemoryStore` step for step. */
class RedisStore implements S.Store {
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

  async readSchema(): Promise<S.SchemaRecord | null> {
    const [hash, text] = await this.connection.client.hmget(this.worldKey, 'schemaHash', 'schemaText');
    return text === null ? null : { hash: unquote(hash)!, text };
  }

  writeSchema({ hash, text }: S.SchemaRecord, replacing: string | null): Promise<'written' | 'conflict' | 'in-use'> {
    return this.run(WRITE_SCHEMA, [quote(hash), text, quote(replacing)]);
  }

  async beat({ member: { id, role, details }, schemaHash, worldMs, plan }: S.Beat): Promise<S.ClusterState> {
    const list = [quote(id), role, quote(details), quote(schemaHash), Math.floor(worldMs), quote(plan)];
    return parseReport(await this.run<ReportReply>(BEAT, list));
  }

  async look(): Promise<S.ClusterState> {
    return parseReport(await this.run<ReportReply>(LOOK, []));
  }

  async leave(memberId: string): Promise<void> {
    await this.run(LEAVE, [quote(memberId)]);
  }

  reserveIds(count: number): Promise<number> {
    return this.run(RESERVE_IDS, [count]);
  }

  async claim(region: number, zoneId: string): Promise<S.LoadedRegion | null> {
    const reply = await this.run<ClaimReply | null>(CLAIM, [region, quote(zoneId)]);
    return reply && parseClaim(reply);
  }

  async commit(commit: S.Commit): Promise<{ inboxEnd: number } | 'stale'> {
    const reply = await this.run<number | 'stale'>(COMMIT, commitArguments(commit));
    return reply === 'stale' ? reply : { inboxEnd: reply };
  }

  readInbox({ region, epoch, cursor, mark, lastMark }: S.InboxRead): Promise<string[] | 'stale'> {
    return this.run(READ_INBOX, [region, epoch, cursor, mark, lastMark]);
  }

  async hasPlayer(player: string): Promise<boolean> {
    return (await this.run(HAS_PLAYER, [quote(player)])) === 1;
  }

  async login(login: S.Login): Promise<S.Admission | 'replaced'> {
    const { player, newId, newRegion, details } = login;
    const list = [quote(player), newId, newRegion, login.session ?? '', login.connection ?? '', details];
    const reply = await this.run<string>(LOGIN, list);
    if (reply === 'replaced') return reply;
    const [id, session, connection] = JSON.parse(reply) as number[];
    return { id, session, connection };
  }

  post(post: S.Post, key?: string): Promise<'posted' | 'repeat' | 'full'> {
    return this.run(POST, [...postArguments(post), quote(key)]);
  }

  async deadNames(): Promise<string[]> {
    return (await this.connection.client.smembers(this.worldKey.replace(/world$/, 'deadNames'))).sort();
  }

  async readLog(log: S.LogName, cursor: number | null): Promise<S.LogPage> {
    return parsePage(await this.run<PageReply>(READ_LOG, [log, cursor ?? '']));
  }

  async consume({ log, group, consumer, leaseMs, mark, done }: S.Consume): Promise<S.LogPage | 'held'> {
    const list = [log, quote(group), quote(consumer), Math.ceil(leaseMs), mark, done?.mark ?? '', done?.cursor ?? 0];
    const reply = await this.run<PageReply | 'held'>(CONSUME, list);
    return reply === 'held' ? reply : parsePage(reply);
  }

  listen(bell: S.Bell, listener: () => void): Cancel {
    return this.bells.subscribe(this.bellPrefix + bell, () => listener());
  }

  async close(): Promise<void> {
    await Promise.all([this.connection.close(), this.bells.close()]);
  }

  /** A new connection sends each script in full once, because waiting for NOSCRIPT would let later calls overtake. */
  private async run<Reply>(script: Script, list: Argument[]): Promise<Reply> {
    const { client, isUp, target } = this.connection;
    if (!isUp) throw new Error(`Not connected to ${describeTarget(target)}`);
    const send = (command: string, code: string): Promise<unknown> =>
      client.call(command, [code, 1, this.worldKey, this.bellPrefix, ...list]);
    try {
      if (this.sent.has(script)) return (await send('evalsha', script.sha)) as Reply;
    } catch (error) {
      // NOSCRIPT means that nothing ran.
      if (!messageOf(error).startsWith('NOSCRIPT')) throw withoutArguments(error);
    }
    this.sent.add(script);
    try {
      return (await send('eval', script.source)) as Reply;
    } catch (error) {
      throw withoutArguments(error);
    }
  }
}

/** ioredis attaches the whole command to its errors, and a logger would print every row of a commit. */
function withoutArguments(error: unknown): Error {
  return new Error(messageOf(error));
}
