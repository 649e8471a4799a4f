import { RedisConnection, type Observers } from '../../redis/connection.ts';
import { channelPrefix } from '../../redis/names.ts';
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
  const publisher = await RedisConnection.open(target, 'bus-publisher', observers);
  return publisher.setUp(async () => {
    // A user who may not use channels would otherwise start well and lose every message.
    await publisher.client.publish(channelPrefix(world, target.db, 'bell'), '');
    return new RedisBus(prefix, publisher, await RedisSubscriber.open(target, 'bus-subscriber', observers), onDrop);
  });
}

export class RedisBus implements Bus {
  private readonly onUnconfirmed = (): void => this.onDrop('unconfirmed');

  constructor(
    private readonly prefix: string,
    private readonly publisher: RedisConnection,
    private readonly subscriber: RedisSubscriber,
    private readonly onDrop: (reason: DropReason) => void,
  ) {}

  get isUp(): boolean {
    return this.publisher.isUp && this.subscriber.isUp;
  }

  publish(channel: string, payload: Uint8Array): void {
    const { client, isUp } = this.publisher;
    const socket = client.stream;
    if (!isUp || !socket.writable) return this.onDrop('disconnected');
    if (socket.writableLength > MAX_UNSENT_BYTES) return this.onDrop('backlog');
    // One system call for the whole turn of the event loop.
    if (socket.writableCorked === 0) {
      socket.cork();
      setImmediate(() => socket.uncork());
    }
    // ioredis would send a plain Uint8Array as the text "1,2,3".
    const bytes = Buffer.from(payload.buffer, payload.byteOffset, payload.length);
    client.publish(this.prefix + channel, bytes).catch(this.onUnconfirmed);
  }

  subscribe(channel: string, listener: BusListener): Cancel {
    return this.subscriber.subscribe(this.prefix + channel, listener);
  }

  async close(): Promise<void> {
    await Promise.all([this.publisher.close(), this.subscriber.close()]);
  }
}
