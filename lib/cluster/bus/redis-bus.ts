import type { Observers } from '../../redis/connection.ts';
import { channelPrefix, shardedChannel } from '../../redis/names.ts';
import { Shards } from '../../redis/shards.ts';
import { RedisSubscriber } from '../../redis/subscriber.ts';
import { parseRedisUrl } from '../../redis/url.ts';
import type { Cancel } from '../../runtime/clock.ts';
import type { Bus, BusListener } from './bus.ts';

/** Publishes are dropped while more than this waits for the socket. It leaves room for a tick full of keyframes. */
export const MAX_UNSENT_BYTES = 8 * 1024 * 1024;

/** `unconfirmed`: it was sent, but Redis refused it or the connection broke first, so it may have arrived. */
export const DROP_REASONS = ['disconnected', 'backlog', 'unconfirmed'] as const;
export type DropReason = (typeof DROP_REASONS)[number];

export interface RedisBusOptions extends Observers {
  url: string;
  world: string;
  onDrop?: (reason: DropReason) => void;
}

export async function openRedisBus({
  url,
  world,
  onDrop = () => {},
  ...observers
}: RedisBusOptions): Promise<RedisBus> {
  const target = parseRedisUrl(url);
  const prefix = channelPrefix(world, target.db, 'bus');
  const shards = await Shards.open(target, PUBLISHER, observers);
  const nameOf = (channel: string): string => (shards.isCluster ? shardedChannel(world, channel) : prefix + channel);
  try {
    return await shards.first.setUp(async () => {
      const probe = shards.isCluster ? nameOf('') : channelPrefix(world, target.db, 'bell');
      const { client } = await shards.connection(shards.nodeOf(probe), PUBLISHER);
      // A user who may not use channels would otherwise start well and lose every message.
      await client[shards.isCluster ? 'spublish' : 'publish'](probe, '');
      return new RedisBus(
        shards,
        nameOf,
        await RedisSubscriber.open(shards, 'bus-subscriber', observers.logger),
        onDrop,
      );
    });
  } catch (error) {
    await shards.close();
    throw error;
  }
}

const PUBLISHER = 'bus-publisher';

export class RedisBus implements Bus {
  private readonly onUnconfirmed = (): void => this.onDrop('unconfirmed');

  constructor(
    private readonly shards: Shards,
    private readonly nameOf: (channel: string) => string,
    private readonly subscriber: RedisSubscriber,
    private readonly onDrop: (reason: DropReason) => void,
  ) {
    shards.onChange = () => {
      for (const node of shards.nodes) shards.opened(node, PUBLISHER);
      subscriber.follow();
    };
    shards.onChange();
  }

  /** On a cluster, one shard is enough. */
  get isUp(): boolean {
    return this.shards.nodes.some((node) => this.shards.opened(node, PUBLISHER)?.isUp) && this.subscriber.isUp;
  }

  publish(channel: string, payload: Uint8Array): void {
    const { shards } = this;
    const name = this.nameOf(channel);
    const { client, isUp } = shards.opened(shards.nodeOf(name), PUBLISHER) ?? {};
    if (!client || !isUp || !client.stream.writable) return this.onDrop('disconnected');
    const socket = client.stream;
    if (socket.writableLength > MAX_UNSENT_BYTES) return this.onDrop('backlog');
    // One system call for the whole turn of the event loop.
    if (socket.writableCorked === 0) {
      socket.cork();
      setImmediate(() => socket.uncork());
    }
    // ioredis would send a plain Uint8Array as the text "1,2,3".
    const bytes = Buffer.from(payload.buffer, payload.byteOffset, payload.length);
    client[shards.isCluster ? 'spublish' : 'publish'](name, bytes).catch(this.onUnconfirmed);
  }

  subscribe(channel: string, listener: BusListener): Cancel {
    return this.subscriber.subscribe(this.nameOf(channel), listener);
  }

  async close(): Promise<void> {
    this.subscriber.close();
    await this.shards.close();
  }
}
