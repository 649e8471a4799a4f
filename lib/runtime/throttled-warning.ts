import type { Clock } from './clock.ts';
import type { Logger } from './logger.ts';

/** Often enough to show that the trouble goes on, and too seldom to drown the log. */
const GAP_MS = 10_000;

/** A warning that every login could set off. `times` counts those since its last line. */
export class ThrottledWarning {
  private loggedAt = -Infinity;
  private times = 0;

  constructor(
    private readonly logger: Logger,
    private readonly clock: Clock,
    private readonly message: string,
  ) {}

  raise(fields: object): void {
    const now = this.clock.now();
    this.times++;
    if (now - this.loggedAt < GAP_MS) return;
    this.logger.warn({ ...fields, times: this.times }, this.message);
    this.loggedAt = now;
    this.times = 0;
  }
}
