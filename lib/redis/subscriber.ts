import type { Cancel } from '../runtime/clock.ts';
import type { Logger } from '../runtime/logger.ts';
import { RedisConnection, type Observers } from './connection.ts';
import { causeOf } from './diagnosis.ts';
import type { RedisTarget } from './url.ts';

type Listener = (payload: Uint8Array) => void;

/** Subscriptions that outlive their connection. */
export class RedisSubscriber {
  private readonly listeners = new Map<string, Set<Listener>>();

  private constructor(
    private readonly connection: RedisConnection,
    private readonly logger: Logger,
  ) {
    const { client } = connection;
    client.on('messageBuffer', (channel: Buffer, payload: Buffer) => this.dispatch(channel.toString(), payload));
    client.on('ready', () => {
      for (const channel of this.listeners.keys()) this.request('subscribe', channel);
    });
  }

  static async open(target: RedisTarget, purpose: string, observers: Observers): Promise<RedisSubscriber> {
    return new RedisSubscriber(await RedisConnection.open(target, purpose, observers), observers.logger);
  }

  get isUp(): boolean {
    return this.connection.isUp;
  }

  subscribe(channel: string, listener: Listener): Cancel {
    const listeners = this.listeners.get(channel) ?? new Set();
    if (listeners.size === 0) this.request('subscribe', channel);
    this.listeners.set(channel, listeners.add(listener));
    return () => {
      if (!listeners.delete(listener) || listeners.size > 0) return;
      this.listeners.delete(channel);
      this.request('unsubscribe', channel);
    };
  }

  async close(): Promise<void> {
    this.listeners.clear();
    await this.connection.close();
  }

  /** A request that is lost with its connection needs no retry: the next connection starts from `listeners`. */
  private request(command: 'subscribe' | 'unsubscribe', channel: string): void {
    const { client, isUp, target } = this.connection;
    if (!isUp) return;
    client[command](channel).catch((error: Error) => {
      if (error.name !== 'ReplyError') return;
      this.logger.warn({ channel, cause: causeOf(error, target) }, `Redis refused to ${command}`);
      // A busy server refuses only for now. Missing permission stays missing.
      if (!error.message.startsWith('NOPERM')) client.disconnect(true);
    });
  }

  private dispatch(channel: string, buffer: Buffer): void {
    const listeners = this.listeners.get(channel);
    if (!listeners) return;
    // A plain view, because a Buffer's `slice` doesn't copy as a Uint8Array's does.
    const payload = new Uint8Array(buffer.buffer, buffer.byteOffset, buffer.length);
    for (const listener of [...listeners]) listener(payload);
  }
}
