import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { SetupError } from '../../../lib/runtime/errors.ts';
import type { Logger } from '../../../lib/runtime/logger.ts';
import type { SchemaSpec } from '../../../lib/schema/spec.ts';
import { checkPartitionCount, type Move, Partitions } from '../../../lib/store/partitions.ts';
import { openRedisHost, type RedisHost } from '../../../lib/store/redis-store.ts';
import { storedSchemas } from '../back-end/stored-schemas.ts';
import { copyWorld } from './copy.ts';
import { WorldRoot } from './world-root.ts';

/** Another Redis has this long to get the copy onto its disk, as "appendfsync everysec" does within two seconds. */
const FSYNC_MS = 2000;

export type Step = 'stopping' | 'draining' | 'copying' | 'verifying' | 'switching' | 'deleting';

export interface RepartitionOptions {
  redis: string;
  world: string;
  /** Default: as many as now, and the same Redis. */
  partitions?: number;
  toRedis?: string;
  force?: boolean;
  logger: Logger;
  /** Takes each step as it begins, with 0, and then how many more items or keys it has done. */
  onProgress(step: Step, more: number): void;
}

export interface Repartitioned {
  partitions: number;
  /** How many it has moved. None if the world was where it should be. */
  items: number;
  restartedQueues: number;
}

/**
 * Moves a stopped world to other partitions. It copies to fresh tags, so until one write switches to those, the old
 * ones are whole, and a run that has broken off starts again. After that write there is only deleting left to do.
 */
export async function repartition(options: RepartitionOptions): Promise<Repartitioned> {
  const { redis, toRedis, world, logger } = options;
  const hosts: RedisHost[] = [];
  const open = async (url: string): Promise<WorldRoot> => {
    hosts.push(await openRedisHost({ url, world, logger }));
    return new WorldRoot(hosts.at(-1)!).read();
  };
  try {
    const source = await open(redis);
    return await new Repartitioning(options, source, toRedis === undefined ? source : await open(toRedis)).run();
  } finally {
    await Promise.all(hosts.map((host) => host.close()));
  }
}

class Repartitioning {
  private restartedQueues = 0;

  constructor(
    private readonly options: RepartitionOptions,
    private readonly source: WorldRoot,
    private target: WorldRoot,
  ) {}

  async run(): Promise<Repartitioned> {
    const { source, options } = this;
    if (source.move?.stage === 'gone') return this.finishElsewhere(source.move, 0);
    if (source.move?.stage === 'arriving')
      throw new SetupError(
        `The world is on its way to this Redis. Give it as --to-redis, and the one that the world is leaving as --redis. If that move has been given up, delete the world's keys here, as docs/storage.md shows.`,
      );
    const { current: spec } = await storedSchemas(source.store, options.world);
    const regions = spec.world.regions[0] * spec.world.regions[1];
    const { partitions: count = source.partitions.count } = options;
    checkPartitionCount(count, regions);
    this.begin('stopping');
    await source.checkStopped();
    if ((await source.store.upgrade()) === 'in-use')
      throw new SetupError('The world is running under an earlier release. Stop its zones and gateways first.');

    // A replica that is down had better be found while the world is still open.
    for (const root of new Set([source, this.target])) await root.confirm(['', ...root.partitions.spec.tags]);
    const generation = Math.max(source.generation, this.target.generation) + 1;
    const tags = source.host.makeTags(count, generation);
    const move: Move = {
      id: randomUUID(),
      stage: 'leaving',
      to: this.target.description,
      spec: { regions, generation, tags },
    };
    await source.steer(move);
    await source.setMoved(true);
    try {
      // The same Redis may go by two URLs.
      if ((await this.target.read()).move?.id === move.id) this.target = source;
      else await this.reserveTarget(move);
      this.begin('draining');
      this.restartedQueues = await source.drain(options.force ?? false);
      if (this.target === source && count === source.partitions.count) return await this.stay(move);
      return await this.finish(move, await this.copy(move, spec));
    } catch (error) {
      if (error instanceof SetupError && (await source.read()).move?.id === move.id && source.move?.stage === 'leaving')
        await this.reopen();
      throw error;
    }
  }

  private async reserveTarget(move: Move): Promise<void> {
    const { target, options } = this;
    if (target.move?.stage === 'leaving' || (!target.move && (await target.store.readSchema())))
      throw new SetupError(`${target.description} has a world named "${options.world}" already.`);
    await target.steer({ ...move, stage: 'arriving' });
  }

  private async copy({ spec: to }: Move, spec: SchemaSpec): Promise<number> {
    const { source, target } = this;
    const onProgress = this.begin('copying');
    await target.sweep(to.generation, target === source ? source.partitions.spec.tags : [], () => {});
    const digest = await copyWorld(source, { keys: target.keys, partitions: new Partitions(to) }, spec, onProgress);
    await target.confirm(to.tags);
    if (target !== source) await sleep(FSYNC_MS);
    if (await digest.isStoredIn(target.keys, to.tags, this.begin('verifying'))) return digest.count;
    throw new SetupError(
      `The copy in ${target.description} differs from the world, which is left as it was. Check that it has room, and that no shard has failed over, and run this again.`,
    );
  }

  private async finish(move: Move, items: number): Promise<Repartitioned> {
    const { source, target } = this;
    this.begin('switching');
    if (target !== source) {
      await source.steer({ ...move, stage: 'gone' });
      return this.finishElsewhere(move, items);
    }
    await source.steer(null, move.spec);
    await source.sweep(move.spec.generation, [], this.begin('deleting'));
    return this.outcome(move.spec.tags.length, items);
  }

  private async finishElsewhere({ id, to, spec }: Move, items: number): Promise<Repartitioned> {
    const { source, target } = this;
    if (target.move?.id === id && target.move.stage === 'arriving') await target.steer(null, spec);
    else if (target.move || target.partitions.spec.generation < spec.generation)
      throw new SetupError(
        `The world has moved to ${to}. Give that as --to-redis to finish the move, or as --redis to move it again.`,
      );
    else if ((this.options.partitions ?? spec.tags.length) !== spec.tags.length)
      throw new SetupError(
        `The world has moved to ${to}, with ${spec.tags.length} partitions. Give that as --redis to change the number.`,
      );
    await source.sweep(spec.generation, [], this.begin('deleting'));
    return this.outcome(spec.tags.length, items);
  }

  /** An earlier run may have left its copy, or the partitions from before its switch. */
  private async stay({ spec }: Move): Promise<Repartitioned> {
    const { source } = this;
    await this.reopen();
    await source.sweep(spec.generation, source.partitions.spec.tags, this.begin('deleting'));
    return this.outcome(source.partitions.count, 0);
  }

  private async reopen(): Promise<void> {
    await this.source.setMoved(false);
    await this.source.steer(null);
  }

  private begin(step: Step): (more: number) => void {
    this.options.onProgress(step, 0);
    return (more) => void (more > 0 && this.options.onProgress(step, more));
  }

  private outcome(partitions: number, items: number): Repartitioned {
    return { partitions, items, restartedQueues: this.restartedQueues };
  }
}
