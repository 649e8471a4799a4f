import type { Clock } from '../../lib/runtime/clock.ts';
import type { Argument } from '../../lib/store/codec.ts';
import { Bells } from '../../lib/store/memory/bells.ts';
import { Keyspace, type RedisReply } from '../../lib/store/memory/keyspace.ts';
import type { Lua } from '../../lib/store/memory/lua.ts';
import type { Script } from '../../lib/store/script.ts';
import { Process } from './process.ts';

const WRITES = /^(HSET|HINCRBY|HDEL|RPUSH|LSET|LTRIM|ZADD|ZINCRBY|ZREM|DEL|SADD|SET|PEXPIRE)/;
/** A write's way to the replicas, and their word back. */
const REPLICATION_MS = 1;

/** A primary that keeps what each script has written, until its replicas have that. */
class Primary extends Keyspace {
  writes: string[][] = [];

  override call(command: string[]): RedisReply {
    if (WRITES.test(command[0])) this.writes.push(command);
    return super.call(command);
  }
}

interface Unconfirmed {
  readonly writes: string[][];
  readonly at: number;
  onConfirmed?(): void;
}

/** One shard of a simulated Redis Cluster: a primary, and replicas that follow it asynchronously. */
export class Shard {
  readonly process: Process;
  readonly bells = new Bells();
  readonly primary: Primary;
  /** Rises whenever the primary's keys may have changed. */
  revision = 0;
  /** What every replica has. Each may have some of `unconfirmed` too. */
  private readonly replicas: Keyspace;
  private unconfirmed: Unconfirmed[] = [];
  private isStalled = false;

  constructor(
    private readonly lua: Lua,
    private readonly clock: Clock,
    wallClockMs: () => number,
  ) {
    this.process = new Process(clock);
    this.primary = new Primary(wallClockMs, this.bells.ring);
    this.replicas = new Keyspace(wallClockMs, () => {});
  }

  /** As in Redis, a WAIT vouches only for a script that has written. After a failover, it never ends. */
  async run(script: Script, list: Argument[], durable: boolean): Promise<unknown> {
    const { primary, clock } = this;
    this.replicate();
    const reply = this.lua.run(script, 'world', ['', ...list.map(String)], primary);
    if (primary.writes.length === 0) return reply;
    const own: Unconfirmed = { writes: primary.writes.splice(0), at: clock.now() + REPLICATION_MS };
    this.unconfirmed.push(own);
    this.revision++;
    if (!durable) return reply;
    clock.after(REPLICATION_MS, () => this.replicate());
    return new Promise((resolve) => (own.onConfirmed = () => resolve(reply)));
  }

  /** While a replica is stalled, nothing is confirmed. */
  stall(isStalled: boolean): void {
    this.replicate();
    this.isStalled = isStalled;
    this.replicate();
  }

  /** Promotes a replica that has this share of what was not confirmed. */
  failOver(share: number): void {
    const { unconfirmed, replicas } = this;
    this.replicate();
    for (const { writes } of unconfirmed.splice(0, Math.floor(share * unconfirmed.length)))
      for (const write of writes) replicas.call(write);
    this.primary.keys = structuredClone(replicas.keys);
    this.unconfirmed = [];
    this.isStalled = false;
    this.revision++;
  }

  private replicate(): void {
    const { unconfirmed } = this;
    while (!this.isStalled && unconfirmed.length > 0 && unconfirmed[0].at <= this.clock.now() + 1e-3) {
      const { writes, onConfirmed } = unconfirmed.shift()!;
      for (const write of writes) this.replicas.call(write);
      onConfirmed?.();
    }
  }
}
