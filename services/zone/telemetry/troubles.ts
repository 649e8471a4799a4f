import type { Logger } from '../../../lib/runtime/logger.ts';
import type { ThrottledWarning } from '../../../lib/runtime/throttled-warning.ts';
import type { ZoneMetrics } from './metrics.ts';
import type { QueueWatch } from './queue-watch.ts';
import type { RuleErrors } from './rule-errors.ts';

/** Where a part of the zone says what has gone wrong. */
export interface Troubles {
  readonly queues: QueueWatch;
  readonly logger: Logger;
  readonly metrics: ZoneMetrics;
  readonly errors: RuleErrors;
  readonly tooManyInstances: ThrottledWarning;
}
