import { Barrier } from '../redis/barrier.ts';
import type { Observers, RedisConnection } from '../redis/connection.ts';
import { channelPrefix, keyPrefix, spreadTags } from '../redis/names.ts';
import { Shards } from '../redis/shards.ts';
import { RedisSubscriber } from '../redis/subscriber.ts';
import { describeTarget, parseRedisUrl } from '../redis/url.ts';
import type { Cancel } from '../runtime/clock.ts';
import { messageOf, SetupError } from '../runtime/errors.ts';
import type { Logger } from '../runtime/logger.ts';
import type { Argument } from './codec.ts';
import type { ScriptHost } from './script-runner.ts';
import { ScriptStore } from './script-store.ts';
import type { Script } from './script.ts';
import { STORE_FORMAT } from './store.ts';
import type * as S from './store.ts';

export interface RedisStoreOptions extends Observers {
  url: string;
  world: string;
}

/** Opening writes nothing. */
export async function openRedisStore({ url, world, ...observers }: RedisStoreOptions): Promise<S.Store> {
  const host = await openRedisHost({ url, world, ...observers });
  return host.setUp(() => ScriptStore.connect(host));
}

export async function openRedisHost({ url, world, ...observers }: RedisStoreOptions): Promise<RedisHost> {
  const target = parseRedisUrl(url);
  const root = `${keyPrefix(world)}world`;
  const shards = await Shards.open(target, 'store', observers);
  return setUp(shards, async () => {
    const connection = await shards.connection(shards.nodeOf(root), 'store');
    checkServer(connection, observers.logger);
    const format = Number(await connection.client.hget(root, 'format'));
    if (format > STORE_FORMAT) {
      throw new SetupError(
        `World "${world}" is stored in format ${format}, and this release reads up to ${STORE_FORMAT}. Upgrade Shardless`,
      );
    }
    return new RedisHost(shards, await RedisSubscriber.open(shards, 'store-bells', observers.logger), world, observers);
  });
}

function setUp<Result>(shards: Shards, step: () => Promise<Result>): Promise<Result> {
  return shards.first.setUp(step).catch(async (error: unknown) => {
    await shards.close();
    throw error;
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

export class RedisHost implements ScriptHost {
  /** By socket: the scripts that it has sent in full. */
  private readonly sent = new WeakMap<object, Set<Script>>();
  /** By node. */
  private readonly barriers = new Map<string, Barrier>();

  constructor(
    readonly shards: Shards,
    private readonly bells: RedisSubscriber,
    readonly world: string,
    private readonly observers: Observers,
  ) {
    shards.onChange = () => bells.follow();
  }

  /** Runs a step of starting up. If it fails, closes the host and rejects with a SetupError. */
  setUp<Result>(step: () => Promise<Result>): Promise<Result> {
    return setUp(this.shards, step);
  }

  listen(tag: string, bell: S.Bell, listener: () => void): Cancel {
    return this.bells.subscribe(this.bellPrefix(tag) + bell, () => listener());
  }

  makeTags(count: number, generation: number): string[] {
    return spreadTags(this.world, count, generation);
  }

  close(): Promise<void> {
    this.bells.close();
    return this.shards.close();
  }

  async run(tag: string, script: Script, list: Argument[], durable: boolean): Promise<unknown> {
    const { shards } = this;
    const prefix = keyPrefix(this.world, tag);
    // The scripts use keys that they don't declare, which a slot's migration could tear. With a key that never exists beside the first, a cluster starts none while the slot is on its way.
    const keys = shards.isCluster ? [2, `${prefix}world`, `${prefix}absent`] : [1, `${prefix}world`];
    const send = (connection: RedisConnection): Promise<unknown> =>
      this.send(connection, script, [...keys, this.bellPrefix(tag), ...list]);
    for (let isRetry = false; ; isRetry = true) {
      const node = shards.nodeOf(prefix);
      try {
        // One Redis goes back as a whole.
        if (durable && shards.isCluster) return await this.barrierAt(node).run(send);
        return await send(shards.opened(node, 'store') ?? (await shards.connection(node, 'store')));
      } catch (error) {
        // Either means that nothing ran.
        const [code] = /^(MOVED|NOSCRIPT)/.exec(messageOf(error)) ?? [];
        if (code === 'MOVED') await shards.refresh();
        if (!code || isRetry) throw withoutArguments(error);
      }
    }
  }

  /** A new socket sends each script in full once, because waiting for NOSCRIPT would let later calls overtake. */
  private async send({ client, isUp, target }: RedisConnection, script: Script, list: Argument[]): Promise<unknown> {
    if (!isUp) throw new Error(`Not connected to ${describeTarget(target)}`);
    const sent = this.sent.get(client.stream) ?? new Set<Script>();
    const isKnown = sent.has(script);
    this.sent.set(client.stream, sent.add(script));
    try {
      return await client.call(isKnown ? 'evalsha' : 'eval', [isKnown ? script.sha : script.source, ...list]);
    } catch (error) {
      if (!isKnown || messageOf(error).startsWith('NOSCRIPT')) sent.delete(script);
      throw error;
    }
  }

  private barrierAt(node: string): Barrier {
    if (!this.barriers.has(node)) this.barriers.set(node, new Barrier(this.shards, node, this.observers.onWait));
    return this.barriers.get(node)!;
  }

  private bellPrefix(tag: string): string {
    const { world, shards } = this;
    return shards.isCluster
      ? `${keyPrefix(world, tag)}bell:`
      : channelPrefix(world, shards.first.target.db, 'bell') + tag;
  }
}

/** ioredis attaches the whole command to its errors, and a logger would print every row of a commit. */
function withoutArguments(error: unknown): Error {
  return new Error(messageOf(error));
}
