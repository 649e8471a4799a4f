import type { OpenSocket } from '../../lib/client/socket.ts';
import type { Bus } from '../../lib/cluster/bus/bus.ts';
import type { AcceptLink, DialLink, LinkEnd, LinkHandler } from '../../lib/cluster/link/link.ts';
import type { Cancel } from '../../lib/runtime/clock.ts';
import type { Random } from '../../lib/runtime/random.ts';
import { aroundCalls } from '../../lib/store/around-calls.ts';
import { ScriptStore } from '../../lib/store/script-store.ts';
import type { Store } from '../../lib/store/store.ts';
import type { AcceptSocket, SocketHandler } from '../../services/gateway/transport/transport.ts';
import type { Process } from './process.ts';
import type { ShardedStore } from './sharded-store.ts';

/** One hop between processes. */
const HOP_MS = 0.5;
const STORE_TIMEOUT_MS = 1000;
const ABNORMAL_CLOSE = 1006;

type Request = (run: () => Promise<unknown>) => Promise<unknown>;
type Lane = (deliver: () => void) => void;

/** Faults that strike at random, each as the share of messages that it takes. */
export interface Faults {
  lostRequests: number;
  lostReplies: number;
  lostBells: number;
  /** How much longer the store takes to answer, half of it each way. */
  storeDelayMs: number;
  /** Whether to drop one bus message on its way to one subscriber. */
  dropsMessage(channel: string): boolean;
  /** How much longer one bus message takes to reach the bus. */
  delayMs(channel: string): number;
}

/** Stands between simulated processes and the in-memory store, bus and links, and adds time and trouble. */
export class Network {
  readonly faults: Faults = {
    lostRequests: 0,
    lostReplies: 0,
    lostBells: 0,
    storeDelayMs: 0,
    dropsMessage: () => false,
    delayMs: () => 0,
  };

  /** What has been sent so far. */
  readonly traffic = { busBytes: 0, linkMessages: 0 };

  /** `redis` is the process in which the store and the bus run. */
  constructor(
    private readonly redis: Process,
    private readonly random: Random,
  ) {}

  store(store: Store, user: Process): Store {
    const listen: Store['listen'] = (bell, listener) => this.listen(user, listener, (pass) => store.listen(bell, pass));
    const request = this.connection(user, this.redis);
    const remote = aroundCalls(store, async (call, name) => (name === 'close' ? undefined : request(call)));
    return new Proxy(remote, { get: (target, name: keyof Store) => (name === 'listen' ? listen : target[name]) });
  }

  /** Each process relays for itself, so here the network is between its store and the shards. */
  shardedStore({ shardOf }: ShardedStore, user: Process): Store {
    const connections = new Map<string, Request>();
    return new ScriptStore({
      run: (tag, script, list, durable) => {
        const [shard, name] = [shardOf(tag), `${tag} ${durable}`];
        if (!connections.has(name)) connections.set(name, this.connection(user, shard.process));
        return connections.get(name)!(() => shard.run(script, list, durable));
      },
      listen: (tag, bell, listener) => this.listen(user, listener, (pass) => shardOf(tag).bells.listen(bell, pass)),
      makeTags: () => [],
      close: async () => {},
    }).following();
  }

  bus(bus: Bus, user: Process): Bus {
    return {
      publish: (channel, payload) => {
        this.traffic.busBytes += payload.length;
        if (this.connected(user, 'bus'))
          this.redis.after(HOP_MS + this.faults.delayMs(channel), () => bus.publish(channel, payload));
      },
      subscribe: (channel, listener) =>
        this.whileSubscribed(
          user,
          'bus',
          listener,
          () => this.faults.dropsMessage(channel),
          (pass) => bus.subscribe(channel, pass),
        ),
      close: async () => {},
    };
  }

  acceptLinks(accept: AcceptLink, zone: Process): AcceptLink {
    return (gatewayId, end) => {
      let handler: ReturnType<AcceptLink> | undefined;
      zone.after(HOP_MS, () => (handler = accept(gatewayId, end)));
      return this.linkEnd(
        zone,
        () => end,
        () => handler!,
      );
    };
  }

  dialLinks(dial: DialLink, gateway: Process): DialLink {
    return (address, gatewayId, handler) => {
      const end: ReturnType<DialLink> = dial(
        address,
        gatewayId,
        this.linkEnd(
          gateway,
          () => end,
          () => handler,
        ),
      );
      return end;
    };
  }

  /** `find` gives the gateway at a URL, if there is one. */
  sockets(client: Process, find: (url: string) => { process: Process; accept: AcceptSocket } | undefined): OpenSocket {
    return (url, events) => {
      const gateway = find(url);
      if (!gateway?.process.alive) {
        client.after(HOP_MS, () => events.closed(ABNORMAL_CLOSE, 'ECONNREFUSED'));
        return { send: () => {}, close: () => {} };
      }
      let handler: SocketHandler | undefined;
      let open = true;
      const close = (status: number): void => {
        if (!open) return;
        open = false;
        gateway.process.connections.delete(connection);
        client.after(HOP_MS, () => events.closed(status, ''));
        gateway.process.after(HOP_MS, () => handler?.closed(status));
      };
      const connection = { peer: 'clients' as const, sever: () => close(ABNORMAL_CLOSE) };
      gateway.process.connections.add(connection);
      const send = (bytes: Uint8Array): boolean => {
        const copy = bytes.slice();
        if (open) client.after(HOP_MS, () => events.message(copy));
        return open;
      };
      gateway.process.after(HOP_MS, () => {
        if (!open) return;
        client.after(HOP_MS, () => events.opened());
        handler = gateway.accept({ address: '127.0.0.1', send, bufferedBytes: () => 0, close });
      });
      return {
        send: (bytes) => void (open && gateway.process.after(HOP_MS, () => handler?.message(bytes))),
        close: () => close(1000),
      };
    };
  }

  private linkEnd<Incoming>(
    process: Process,
    end: () => LinkEnd<never>,
    handler: () => LinkHandler<Incoming>,
  ): LinkHandler<Incoming> {
    const connection = { peer: 'links' as const, sever: () => end().close() };
    process.connections.add(connection);
    if (!process.reaches('links')) queueMicrotask(connection.sever);
    return {
      message: (message) => {
        this.traffic.linkMessages++;
        process.after(HOP_MS, () => handler().message(message));
      },
      closed(reason) {
        process.connections.delete(connection);
        process.after(HOP_MS, () => handler().closed(reason));
      },
    };
  }

  /** One direction of a connection to the store. Nothing in it overtakes, when the delay falls. */
  private lane(receiver: Process): Lane {
    let lastAt = 0;
    return (deliver) => {
      lastAt = Math.max(lastAt, receiver.now() + HOP_MS + this.faults.storeDelayMs / 2);
      receiver.after(lastAt - receiver.now(), deliver);
    };
  }

  private connection(user: Process, server: Process): Request {
    const [there, back] = [this.lane(server), this.lane(user)];
    const isUp = (): boolean => this.connected(user, 'store') && server.reaches('store');
    return (run) =>
      new Promise((resolve, reject) => {
        const cancel = user.after(STORE_TIMEOUT_MS, () => reject(new Error('the store did not answer')));
        const answer = (settle: () => void): void => {
          if (!isUp() || this.strikes(this.faults.lostReplies)) return;
          back(() => {
            cancel();
            settle();
          });
        };
        if (!isUp() || this.strikes(this.faults.lostRequests)) return;
        there(() => {
          run().then(
            (result) => answer(() => resolve(result)),
            (error: Error) => answer(() => reject(error)),
          );
        });
      });
  }

  private listen(user: Process, listener: () => void, subscribe: (pass: () => void) => Cancel): Cancel {
    return this.whileSubscribed(user, 'store', listener, () => this.strikes(this.faults.lostBells), subscribe);
  }

  private whileSubscribed<Parameters extends unknown[]>(
    user: Process,
    peer: 'store' | 'bus',
    listener: (...parameters: Parameters) => void,
    isLost: () => boolean,
    subscribe: (pass: (...parameters: Parameters) => void) => () => void,
  ): () => void {
    let subscribed = true;
    const unsubscribe = subscribe((...parameters) => {
      if (this.connected(user, peer) && !isLost()) user.after(HOP_MS, () => subscribed && listener(...parameters));
    });
    return () => {
      subscribed = false;
      unsubscribe();
    };
  }

  private connected(user: Process, peer: 'store' | 'bus'): boolean {
    return user.reaches(peer) && this.redis.reaches(peer);
  }

  private strikes(share: number): boolean {
    return share > 0 && this.random() < share;
  }
}
