import type { Observers, RedisConnection } from './connection.ts';
import type { Shards } from './shards.ts';
import { describeTarget } from './url.ts';

/** Under the silence after which a connection is cut. */
const WAIT_MS = 1000;

/** Resolves once every replica that could be promoted has all that this connection's socket has written. */
async function awaitReplicas({ client, target }: RedisConnection, counted: number): Promise<void> {
  const { stream } = client;
  for (let needed = counted; needed < Infinity;) {
    // The primary may have a replica of which the cluster has yet to hear. Where ROLE is forbidden, its word must do.
    const [acked, role] = await Promise.all([
      client.wait(needed, WAIT_MS),
      client.role().catch(() => ['master', 0, []]),
    ]);
    const online = role[0] === 'master' && client.stream === stream ? (role[2] as unknown[]).length : Infinity;
    if (acked >= Math.max(needed, online)) return;
    if (acked < needed)
      throw new Error(`only ${acked} of the ${needed} replicas of ${describeTarget(target)} have confirmed a write`);
    needed = online;
  }
  throw new Error('the shard has another primary');
}

interface Call {
  send(connection: RedisConnection): Promise<unknown>;
  resolve(reply: unknown): void;
  reject(error: unknown): void;
}

/** One primary's connection for the calls that wait for its replicas. WAIT blocks it, so those that come meanwhile share the next. */
export class Barrier {
  private calls: Call[] = [];
  private isBusy = false;

  constructor(
    private readonly shards: Shards,
    private readonly node: string,
    private readonly onWait: Observers['onWait'],
  ) {}

  /** `send` must write, and must do so before it returns. */
  run(send: Call['send']): Promise<unknown> {
    return new Promise((resolve, reject) => {
      this.calls.push({ send, resolve, reject });
      if (!this.isBusy) void this.flush();
    });
  }

  private async flush(): Promise<void> {
    const { shards, node } = this;
    this.isBusy = true;
    while (this.calls.length > 0) {
      const connection = await shards.connection(node, 'store-wait').catch((error: Error) => error);
      const calls = this.calls.splice(0);
      if (connection instanceof Error) {
        for (const { reject } of calls) reject(connection);
        continue;
      }
      const startedAt = performance.now();
      const replies = calls.map(({ send }) => send(connection));
      const waiting = awaitReplicas(connection, shards.replicasOf(node));
      for (const [i, { resolve, reject }] of calls.entries())
        Promise.all([replies[i], waiting]).then(([reply]) => resolve(reply), reject);
      await waiting.catch(() => {});
      this.onWait?.((performance.now() - startedAt) / 1000);
    }
    this.isBusy = false;
  }
}
