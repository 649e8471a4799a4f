import { setTimeout as sleep } from 'node:timers/promises';
import { describeTarget } from '../../../lib/redis/url.ts';
import { SetupError } from '../../../lib/runtime/errors.ts';
import { type Move, Partitions, type PartitionSpec } from '../../../lib/store/partitions.ts';
import type { RedisHost } from '../../../lib/store/redis-store.ts';
import { ScriptRunner } from '../../../lib/store/script-runner.ts';
import { ScriptStore } from '../../../lib/store/script-store.ts';
import { LIMITS, STORE_FORMAT } from '../../../lib/store/store.ts';
import { WorldKeys } from './world-keys.ts';

/** These say where a world is, and are no part of it. */
const STEERING = ['format', 'partitions', 'generation', 'moving', 'moved'];
/** A message that follows its entity takes a round for each step. */
const MOST_ROUNDS = 2 * LIMITS.hops;

const OVERTAKEN = 'Another "shardless repartition" has taken this world over. Let that one finish.';

/** A world's name in one Redis or cluster, as repartitioning sees it. The world may be there, be coming, or have gone. */
export class WorldRoot {
  readonly keys: WorldKeys;
  readonly store: ScriptStore;
  move: Move | null = null;
  /** The highest that has been used here. */
  generation = 0;
  private seen = { partitions: '', moving: '' };

  constructor(readonly host: RedisHost) {
    this.keys = new WorldKeys(host);
    this.store = new ScriptStore(host, new ScriptRunner(host, true));
  }

  get partitions(): Partitions {
    return this.store.partitions;
  }

  get description(): string {
    return describeTarget(this.host.shards.first.target);
  }

  async read(): Promise<this> {
    const { runner } = this.store;
    const [partitions, moving, generation] = await runner.atTag<(string | null)[]>('', 'read-partitions');
    this.seen = { partitions: partitions ?? '', moving: moving ?? '' };
    this.move = JSON.parse(moving ?? 'null') as Move | null;
    this.generation = Number(generation);
    runner.partitions =
      partitions === null ? Partitions.SINGLE : new Partitions(JSON.parse(partitions) as PartitionSpec);
    return this;
  }

  /** Writes where the world is, unless somebody else has since `read`. */
  async steer(move: Move | null, spec?: PartitionSpec): Promise<void> {
    const changes = {
      moving: move ? JSON.stringify(move) : '',
      ...(move && { generation: `${move.spec.generation}` }),
      ...(spec && { partitions: JSON.stringify(spec) }),
      ...((move ?? spec) && { format: `${STORE_FORMAT}`, moved: '1' }),
      ...(!move && !spec && this.seen.partitions === '' && { moved: '' }),
    };
    if (!(await this.store.runner.steer('', changes, this.seen))) throw new SetupError(OVERTAKEN);
    this.seen = { moving: changes.moving, partitions: changes.partitions ?? this.seen.partitions };
    this.move = move;
  }

  /** Closes the partitions to everybody else, or opens them again. */
  async setMoved(isMoved: boolean): Promise<void> {
    for (const tag of this.partitions.spec.tags)
      if (tag !== '') await this.store.runner.steer(tag, { format: STORE_FORMAT, moved: isMoved ? '1' : '' });
  }

  /** Resolves when no failover can undo what has been written under these tags. */
  async confirm(tags: readonly string[]): Promise<void> {
    for (const tag of tags) await this.store.runner.steer(tag, {});
  }

  /** Throws if a zone or a gateway outlives a lease. */
  async checkStopped(): Promise<void> {
    const deadline = performance.now() + 1.5 * LIMITS.leaseMs;
    for (let members; (members = (await this.store.look()).members).length > 0; await sleep(LIMITS.leaseMs / 10)) {
      if (performance.now() < deadline) continue;
      const ids = members.map(({ id }) => id);
      throw new SetupError(
        `The world is running. Stop its zones and gateways first: ${ids.slice(0, 5).join(', ')}${ids.length > 5 ? ` and ${ids.length - 5} more` : ''}.`,
      );
    }
  }

  /** Carries out all that waits in the queues. Returns how many had stopped for lost writes, which only `force` starts. */
  async drain(force: boolean): Promise<number> {
    const { store, partitions } = this;
    let restarted = 0;
    for (const partition of partitions.all.slice(1)) await store.fence(partition);
    for (let round = 0; round < MOST_ROUNDS; round++) {
      const queues = (await store.readQueues()).filter((each) => each !== null);
      if (queues.length < partitions.count) break;
      if (queues.every(({ depth, broken }) => depth + broken === 0)) return restarted;
      const broken = partitions.all.filter((partition) => queues[partition].broken > 0);
      if (broken.length > 0 && !force) {
        throw new SetupError(
          `Queues of partition ${broken.join(', ')} have stopped, because a shard has lost confirmed writes. Restore every shard from one backup, or pass --force to go on with what there is.`,
        );
      }
      for (const partition of broken) restarted += await this.restartQueues(partition);
      await Promise.all(partitions.all.map((partition) => store.runner.relay.flush(partition)));
    }
    throw new SetupError(
      'The queues between the partitions do not empty. Check that every shard and its replicas are up, and run this again.',
    );
  }

  /** Deletes the generations before this one, but for the partitions that are `kept`. */
  sweep(generation: number, kept: readonly string[], onProgress: (keys: number) => void): Promise<void> {
    const isOld = (tag: string): boolean => !kept.includes(tag) && (tag === '' || parseInt(tag.slice(1)) < generation);
    return this.keys.sweep(isOld, STEERING, onProgress);
  }

  /** Has each target expect the first entry that its stopped queue still has. */
  private async restartQueues(source: number): Promise<number> {
    const { keys } = this;
    const { tags } = this.partitions.spec;
    const client = await keys.clientOf(tags[source]);
    const keyOf = (name: string): string => keys.keyOf(tags[source], name);
    const targets = Object.entries(await client.hgetall(keyOf('outgoing'))).flatMap(([target, state]) =>
      state === 'broken' ? target : [],
    );
    for (const target of targets) {
      const [first, stamp] = await Promise.all([
        client.hget(keyOf('starts'), `queue:${target}`),
        client.hget(keyOf('trimmed'), target),
      ]);
      const tag = tags[Number(target)];
      await (await keys.clientOf(tag)).hset(keys.keyOf(tag, 'cursors'), `${source}`, `${first ?? 0} ${stamp ?? ''}`);
      await client.hset(keyOf('outgoing'), target, '');
    }
    return targets.length;
  }
}
