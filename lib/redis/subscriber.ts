import type { Cancel } from '../runtime/clock.ts';
import type { Logger } from '../runtime/logger.ts';
import type { RedisConnection } from './connection.ts';
import { causeOf } from './diagnosis.ts';
import type { Shards } from './shards.ts';

type Listener = (payload: Uint8Array) => void;

/** A connection that could not be opened is tried again this often. */
const RETRY_MS = 250;

/** Subscriptions that outlive their connection. On a cluster each is at the primary of its slot, and follows that. */
export class RedisSubscriber {
  private readonly channels = new Map<string, { node: string; listeners: Set<Listener> }>();
  /** By node. */
  private readonly connections = new Map<string, RedisConnection | 'opening'>();
  private isClosed = false;

  private constructor(
    private readonly shards: Shards,
    private readonly purpose: string,
    private readonly logger: Logger,
  ) {}

  /** It opens its connections among those of `shards`, which closes them. */
  static async open(shards: Shards, purpose: string, logger: Logger): Promise<RedisSubscriber> {
    const subscriber = new RedisSubscriber(shards, purpose, logger);
    if (!shards.isCluster) subscriber.adopt('', await shards.connection('', purpose));
    return subscriber;
  }

  get isUp(): boolean {
    const connection = this.connections.get('');
    return typeof connection !== 'object' || connection.isUp;
  }

  subscribe(channel: string, listener: Listener): Cancel {
    const known = this.channels.get(channel);
    const own = known ?? { node: this.shards.nodeOf(channel), listeners: new Set<Listener>() };
    this.channels.set(channel, own);
    own.listeners.add(listener);
    if (!known) this.request('subscribe', own.node, channel);
    return () => {
      if (!own.listeners.delete(listener) || own.listeners.size > 0) return;
      this.channels.delete(channel);
      this.request('unsubscribe', own.node, channel);
    };
  }

  /** Moves each channel whose slot has another primary. */
  follow(): void {
    const { shards, connections } = this;
    for (const node of connections.keys()) if (!shards.nodes.includes(node)) connections.delete(node);
    for (const [channel, own] of this.channels) {
      if (own.node !== shards.nodeOf(channel)) this.request('subscribe', (own.node = shards.nodeOf(channel)), channel);
    }
  }

  close(): void {
    this.isClosed = true;
    this.channels.clear();
  }

  private connect(node: string): void {
    if (this.isClosed || !this.shards.nodes.includes(node)) return;
    this.connections.set(node, 'opening');
    this.shards.connection(node, this.purpose).then(
      (connection) => this.connections.get(node) === 'opening' && this.adopt(node, connection),
      () => setTimeout(() => this.connect(node), RETRY_MS).unref(),
    );
  }

  private adopt(node: string, connection: RedisConnection): void {
    const subscribeAll = (): void => {
      for (const [channel, own] of this.channels) if (own.node === node) this.request('subscribe', node, channel);
    };
    this.connections.set(node, connection);
    const event = this.shards.isCluster ? 'smessageBuffer' : 'messageBuffer';
    connection.client
      .on(event, (channel: Buffer, payload: Buffer) => this.dispatch(channel.toString(), payload))
      .on('ready', subscribeAll);
    subscribeAll();
  }

  /** A request that is lost with its connection needs no retry: the next connection starts from `channels`. */
  private request(command: 'subscribe' | 'unsubscribe', node: string, channel: string): void {
    const connection = this.connections.get(node);
    if (!connection && command === 'subscribe') this.connect(node);
    if (typeof connection !== 'object' || !connection.isUp) return;
    const { client, target } = connection;
    client[this.shards.isCluster ? (`s${command}` as const) : command](channel).catch((error: Error) => {
      if (error.name !== 'ReplyError') return;
      if (error.message.startsWith('MOVED')) return void this.shards.refresh();
      this.logger.warn({ channel, cause: causeOf(error, target) }, `Redis refused to ${command}`);
      // A busy server refuses only for now. Missing permission stays missing.
      if (!error.message.startsWith('NOPERM')) client.disconnect(true);
    });
  }

  private dispatch(channel: string, buffer: Buffer): void {
    const listeners = this.channels.get(channel)?.listeners;
    if (!listeners) return;
    // A plain view, because a Buffer's `slice` doesn't copy as a Uint8Array's does.
    const payload = new Uint8Array(buffer.buffer, buffer.byteOffset, buffer.length);
    for (const listener of [...listeners]) listener(payload);
  }
}
