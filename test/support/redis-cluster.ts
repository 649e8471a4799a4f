import { Redis } from 'ioredis';
import { SLOTS, slotOf } from '../../lib/redis/names.ts';
import { freePort } from './ports.ts';
import { type OwnRedis, startOwnRedis } from './redis.ts';
import { waitFor } from './wait.ts';

const PATIENCE_MS = 60_000;

export type ClusterNode = OwnRedis & { id: string; admin: Redis; isUp: boolean };

/** A real Redis Cluster on loopback, whose slots are shared out evenly. */
export class RedisCluster {
  private constructor(readonly nodes: ClusterNode[]) {}

  static async start({
    primaries = 3,
    replicas = 0,
    nodeTimeoutMs = 2000,
    args = [] as string[],
  } = {}): Promise<RedisCluster> {
    const settings = {
      'cluster-enabled': 'yes',
      'cluster-node-timeout': nodeTimeoutMs,
      'cluster-require-full-coverage': 'no',
      'cluster-allow-replica-migration': 'no',
      'repl-diskless-sync-delay': 0,
      'repl-ping-replica-period': 1,
    };
    const startNode = async () => {
      const busPort = await freePort();
      const own = Object.entries({ ...settings, 'cluster-port': busPort }).flatMap(([name, value]) => [
        `--${name}`,
        `${value}`,
      ]);
      const redis = await startOwnRedis({ args: [...own, ...args] });
      const admin = new Redis(redis.url, { retryStrategy: () => 50, maxRetriesPerRequest: 1 }).on('error', () => {});
      return Object.assign(redis, { admin, busPort, id: await admin.cluster('MYID'), isUp: true });
    };
    const nodes: (ClusterNode & { busPort: number })[] = [];
    while (nodes.length < primaries * (1 + replicas)) nodes.push(await startNode());
    const edge = (i: number) => Math.round((i * SLOTS) / primaries);
    for (const [i, { admin }] of nodes.entries()) {
      await admin.call('CLUSTER', 'SET-CONFIG-EPOCH', i + 1);
      if (i < primaries) await admin.call('CLUSTER', 'ADDSLOTSRANGE', edge(i), edge(i + 1) - 1);
    }
    for (const [i, { admin }] of nodes.entries()) {
      for (const { port, busPort } of nodes.slice(0, i))
        await admin.call('CLUSTER', 'MEET', '127.0.0.1', port, busPort);
    }
    for (const [i, { admin }] of nodes.slice(primaries).entries())
      await waitFor(
        () => admin.call('CLUSTER', 'REPLICATE', nodes[i % primaries].id),
        'the nodes to meet',
        PATIENCE_MS,
      );
    const cluster = new RedisCluster(nodes);
    await cluster.untilSound(nodes.length - primaries);
    return cluster;
  }

  /** That of a node which is up. */
  get url(): string {
    return this.nodes.findLast(({ isUp }) => isUp)!.url;
  }

  /** Until every node has all the slots served, and sees this many replicas that have synced. */
  async untilSound(replicas: number): Promise<void> {
    const isSound = async ({ admin }: ClusterNode) => {
      const shards = JSON.stringify(await admin.call('CLUSTER', 'SHARDS'));
      const synced = shards.match(/"role","replica","replication-offset",\d+,"health","online"/g)?.length ?? 0;
      const [info, replication] = [await admin.cluster('INFO'), await admin.info('replication')];
      return (
        synced === replicas &&
        info.includes('cluster_state:ok') &&
        info.includes(`slots_ok:${SLOTS}`) &&
        !replication.includes('link_status:down')
      );
    };
    await waitFor(
      async () => (await Promise.all(this.nodes.map(isSound))).every(Boolean),
      'the cluster to be sound',
      PATIENCE_MS,
    );
  }

  async primaryOf(key: string): Promise<ClusterNode> {
    const slots = await this.nodes.find(({ isUp }) => isUp)!.admin.cluster('SLOTS');
    const [, , [, port]] = slots.find(([first, last]) => slotOf(key) >= first && slotOf(key) <= last)!;
    return this.nodes.find((node) => node.port === port)!;
  }

  async replicasOf({ port }: ClusterNode): Promise<ClusterNode[]> {
    const roles = await Promise.all(this.nodes.map(({ admin, isUp }) => (isUp ? admin.role() : [])));
    return this.nodes.filter((_, i) => roles[i][2] === port);
  }

  async kill(node: ClusterNode): Promise<void> {
    node.isUp = false;
    await node.kill();
  }

  async restart(node: ClusterNode): Promise<void> {
    await node.restart();
    node.isUp = true;
  }

  /** Moves a key's slot as `redis-cli --cluster reshard` does. `between` runs after each few keys. */
  async migrate(key: string, to: ClusterNode, between = async () => {}): Promise<void> {
    const [from, slot] = [await this.primaryOf(key), slotOf(key)];
    await to.admin.call('CLUSTER', 'SETSLOT', slot, 'IMPORTING', from.id);
    await from.admin.call('CLUSTER', 'SETSLOT', slot, 'MIGRATING', to.id);
    for (let keys; (keys = await from.admin.cluster('GETKEYSINSLOT', slot, 2)).length > 0; await between())
      await from.admin.call('MIGRATE', '127.0.0.1', to.port, '', 0, 5000, 'KEYS', ...keys);
    for (const { admin } of [to, from]) await admin.call('CLUSTER', 'SETSLOT', slot, 'NODE', to.id);
  }

  async stop(): Promise<void> {
    for (const { admin } of this.nodes) admin.disconnect();
    await Promise.all(this.nodes.map((node) => node.stop()));
  }
}
