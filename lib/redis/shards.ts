import type { Redis } from 'ioredis';
import { createClient } from './client.ts';
import { type Observers, RedisConnection } from './connection.ts';
import { slotOf } from './names.ts';
import { readPromotableMs, readTopology, type Shard, type Topology } from './topology.ts';
import { type Address, describeTarget, type RedisTarget } from './url.ts';

const POLL_MS = 1000;
/** While some shard does not answer, or has moved. */
const HURRIED_MS = 100;

interface Lane {
  readonly node: string;
  readonly opening: Promise<RedisConnection>;
  connection?: RedisConnection;
}

/**
 * The connections to a Redis, or to the primaries of a cluster. ioredis's own `Cluster` would follow a redirection on
 * another connection and resend what was cut off, and a WAIT that follows either says nothing.
 */
export class Shards {
  readonly isCluster: boolean;
  /** Called when a slot has another primary. */
  onChange = (): void => {};
  private topology: Topology = { shards: [], nodes: [] };
  /** By node and purpose. */
  private readonly lanes = new Map<string, Lane>();
  private scout: { client: Redis; at: Address } | null = null;
  private promotableMs = Infinity;
  private turn = 0;
  private refreshing: Promise<void> | null = null;
  private timer: NodeJS.Timeout | undefined;
  private isClosed = false;

  private constructor(
    /** The one to the URL itself. On a cluster, it is closed once it has shown the rest. */
    readonly first: RedisConnection,
    purpose: string,
    private readonly observers: Observers,
  ) {
    this.isCluster = (first.info.redis_mode ?? first.info.server_mode) === 'cluster';
    if (!this.isCluster)
      this.lanes.set(` ${purpose}`, { node: '', opening: Promise.resolve(first), connection: first });
  }

  static async open(target: RedisTarget, purpose: string, observers: Observers): Promise<Shards> {
    const first = await RedisConnection.open(target, purpose, observers);
    const shards = new Shards(first, purpose, observers);
    if (!shards.isCluster) return shards;
    await first.setUp(async () => {
      shards.promotableMs = await readPromotableMs(first.client);
      shards.topology = await readTopology(first.client, target.addresses[0], target.tls, shards.promotableMs);
      if (shards.topology.shards.length === 0) throw new Error('its cluster has no slots yet');
    });
    await first.close();
    shards.pollLater();
    return shards;
  }

  /** Each primary. A single Redis is the empty one. */
  get nodes(): string[] {
    return this.isCluster ? this.topology.shards.map(({ primary }) => nameOfNode(primary)) : [''];
  }

  nodeOf(key: string): string {
    if (!this.isCluster) return '';
    const slot = slotOf(key);
    const has = ({ slots }: Shard): boolean =>
      slots.some((first, i) => i % 2 === 0 && slot >= first && slot <= slots[i + 1]);
    // Any other will say that nobody serves it.
    return nameOfNode((this.topology.shards.find(has) ?? this.topology.shards[0]).primary);
  }

  /** How many replicas must have a write before no failover can undo it. */
  replicasOf(node: string): number {
    return this.topology.shards.find(({ primary }) => nameOfNode(primary) === node)?.replicas ?? Infinity;
  }

  /** Opens it if need be. */
  connection(node: string, purpose: string): Promise<RedisConnection> {
    return this.laneOf(node, purpose).opening;
  }

  /** The same without waiting. */
  opened(node: string, purpose: string): RedisConnection | undefined {
    return this.laneOf(node, purpose).connection;
  }

  /** Asks another node who has which slots. It does not reject. */
  refresh(): Promise<void> {
    if (!this.refreshing) this.dropScout();
    return (this.refreshing ??= this.read());
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.timer);
    this.dropScout();
    await Promise.all([...this.lanes.keys()].map((name) => this.closeLane(name)));
  }

  private laneOf(node: string, purpose: string): Lane {
    const name = `${node} ${purpose}`;
    const known = this.lanes.get(name);
    if (known) return known;
    const { target } = this.first;
    const own = node === '' ? target : { ...target, addresses: [JSON.parse(node) as Address] };
    const opening = this.isClosed
      ? Promise.reject(new Error(`Not connected to ${describeTarget(own)}`))
      : RedisConnection.open(own, purpose, { ...this.observers, signal: undefined });
    const lane: Lane = { node, opening };
    opening.then(
      (connection) => (lane.connection = connection),
      () => this.lanes.get(name) === lane && this.lanes.delete(name),
    );
    this.lanes.set(name, lane);
    return lane;
  }

  private async closeLane(name: string): Promise<void> {
    const { opening, connection } = this.lanes.get(name)!;
    this.lanes.delete(name);
    const closing = opening.then((each) => each.close()).catch(() => {});
    if (connection) await closing;
  }

  private pollLater(): void {
    if (this.isClosed) return;
    let waitedMs = 0;
    const check = (): void => {
      const isSound = [...this.lanes.values()].every(({ connection }) => connection?.isUp);
      if (isSound && (waitedMs += HURRIED_MS) < POLL_MS) this.timer!.refresh();
      else void (this.refreshing ??= this.read()).then(() => this.pollLater());
    };
    this.timer = setTimeout(check, HURRIED_MS).unref();
  }

  private async read(): Promise<void> {
    const { target } = this.first;
    try {
      const candidates = [...this.topology.nodes, ...target.addresses];
      const at = this.scout?.at ?? candidates[this.turn++ % candidates.length];
      const { client } = (this.scout ??= {
        at,
        client: createClient({ ...target, addresses: [at] }, 'scout').on('error', () => {}),
      });
      if (client.status === 'wait') await client.connect();
      this.adopt(await readTopology(client, at, target.tls, this.promotableMs));
    } catch {
      this.dropScout();
    }
    if (this.isClosed) this.dropScout();
    this.refreshing = null;
  }

  private adopt(topology: Topology): void {
    const slotsOf = ({ shards }: Topology): string =>
      shards
        .map(({ slots, primary }) => nameOfNode(primary) + slots.join())
        .sort()
        .join();
    if (topology.shards.length === 0 || this.isClosed) return;
    const hasChanged = slotsOf(topology) !== slotsOf(this.topology);
    this.topology = topology;
    if (!hasChanged) return;
    for (const [name, { node }] of this.lanes) if (!this.nodes.includes(node)) void this.closeLane(name);
    this.onChange();
  }

  private dropScout(): void {
    this.scout?.client.disconnect();
    this.scout = null;
  }
}

const nameOfNode = ({ host, port }: Address): string => JSON.stringify({ host, port });
