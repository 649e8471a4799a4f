import { messageOf, SetupError } from '../../lib/runtime/errors.ts';
import { repartition, type RepartitionOptions, type Step } from '../../services/host/repartition/repartition.ts';
import { DEFAULT_WORLD } from '../../services/host/back-end/stored-schemas.ts';
import { loggerFor } from './serve.ts';
import { required } from './settings.ts';

const PROGRESS_MS = 1000;

const STEPS: Record<Step, [title: string, unit?: string]> = {
  stopping: ['Checking that the world has stopped'],
  draining: ['Emptying the queues'],
  copying: ['Copying', 'items'],
  verifying: ['Verifying the copy', 'items'],
  switching: ['Switching to the copy'],
  deleting: ['Deleting what is no longer used', 'keys'],
};

export async function repartitionCommand(flags: Partial<RepartitionOptions>): Promise<void> {
  const { world = DEFAULT_WORLD } = flags;
  const redis = required(flags.redis, 'redis', 'redis://localhost:6379');
  if (flags.partitions === undefined && flags.toRedis === undefined && !flags.force)
    throw new SetupError('Say where the world is to go, with --partitions or --to-redis.');
  let [done, shownAt] = [0, 0];
  const onProgress = (step: Step, more: number): void => {
    const [title, unit] = STEPS[step];
    done = more === 0 ? 0 : done + more;

    if (more > 0 && performance.now() < shownAt + PROGRESS_MS) return;
    shownAt = performance.now();
    console.log(more === 0 ? title : `  ${done.toLocaleString('en')} ${unit}`);
  };
  const { partitions, items, restartedQueues } = await repartition({
    ...flags,
    redis,
    world,
    onProgress,
    logger: loggerFor({ logLevel: 'warn' }),
  }).catch((error: unknown) => {
    if (error instanceof SetupError) throw error;
    throw new SetupError(
      `Repartitioning has broken off (${messageOf(error)}). Nothing is lost: run the same command again.`,
    );
  });
  if (restartedQueues > 0)
    console.log(`Started ${restartedQueues} stopped queues again. Items may have been lost or duplicated.`);
  const moved = items > 0 ? `Moved ${items.toLocaleString('en')} items. ` : '';
  console.log(
    `${moved}The world "${world}" has ${partitions} partition${partitions > 1 ? 's' : ''}${flags.toRedis ? ', in the Redis that --to-redis names' : ''}.`,
  );
}
