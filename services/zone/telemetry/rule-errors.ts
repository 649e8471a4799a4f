import type { Clock } from '../../../lib/runtime/clock.ts';
import { messageOf } from '../../../lib/runtime/errors.ts';
import type { Logger } from '../../../lib/runtime/logger.ts';
import type { ZoneMetrics } from './metrics.ts';

/** A rule that throws for every entity in every tick must not flood the log. */
const QUIET_MS = 5000;

/** Counts every error that the game's code throws, and logs a sample. */
export class RuleErrors {
  private readonly recent = new Map<string, { loggedAt: number; unlogged: number }>();

  constructor(
    private readonly clock: Clock,
    private readonly logger: Logger,
    private readonly metrics: ZoneMetrics,
    private readonly onError?: (error: unknown, rule: string) => void,
  ) {}

  report(error: unknown, rule: string, entity?: number): void {
    this.metrics.ruleErrors.inc();
    this.onError?.(error, rule);
    const recent = this.recent.get(rule);
    if (recent && this.clock.now() - recent.loggedAt < QUIET_MS) {
      recent.unlogged++;
      return;
    }
    this.recent.set(rule, { loggedAt: this.clock.now(), unlogged: 0 });
    const fields = { rule, entity, alsoSinceLastLogged: recent?.unlogged };
    const message = `${rule} threw, and was rolled back: ${messageOf(error)}`;
    try {
      this.logger.error({ err: error, ...fields }, message);
    } catch {
      // pino writes to the error that it logs, and so throws on a frozen one, such as a message's payload.
      this.logger.error(fields, message);
    }
  }
}
