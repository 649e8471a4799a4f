import type { Logger } from '../../../lib/runtime/logger.ts';
import type { Queues } from '../../../lib/store/store.ts';
import type { ZoneMetrics } from './metrics.ts';

const BROKEN =
  'a queue between partitions has stopped, because a shard has lost confirmed writes. Items may have been lost or duplicated. See ShardlessQueueBroken in docs/monitoring.md';

/** Reports on the queues of the partitions in which a zone beats. */
export class QueueWatch {
  private readonly alarmed = new Set<number>();

  constructor(
    private readonly metrics: ZoneMetrics,
    private readonly logger: Logger,
  ) {}

  observe(partition: number, { depth, ageMs, broken }: Queues): void {
    const { metrics, alarmed } = this;
    metrics.queueDepth.set({ partition }, depth);
    metrics.queueAge.set({ partition }, ageMs / 1000);
    metrics.brokenQueues.set({ partition }, broken);
    if (broken === 0) return void alarmed.delete(partition);
    if (!alarmed.has(partition)) this.logger.error({ partition }, BROKEN);
    alarmed.add(partition);
  }

  forget(partition: number): void {
    const { queueDepth, queueAge, brokenQueues } = this.metrics;
    for (const gauge of [queueDepth, queueAge, brokenQueues]) gauge.remove({ partition });
  }
}
