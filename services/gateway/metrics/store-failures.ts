import type { Counter } from 'prom-client';
import type { Clock } from '../../../lib/runtime/clock.ts';
import { messageOf } from '../../../lib/runtime/errors.ts';
import type { Logger } from '../../../lib/runtime/logger.ts';
import { ThrottledWarning } from '../../../lib/runtime/throttled-warning.ts';

/** What a gateway asks of the store, apart from its beat, which reports for itself. */
export const STORE_CALLS = ['login', 'broadcasts', 'schema', 'locate'] as const;

export const NO_ANSWER = 'the store does not answer';

/** By the code that starts a reply from Redis. Players get these words, and never the reply, which may name keys. */
const REASONS: readonly [RegExp, string][] = [
  [/^OOM /, 'the store is full'],
  [/^MISCONF /, 'the store cannot write to its disk'],
  [/^(READONLY|NOREPLICAS|MASTERDOWN) /, 'the store takes no writes for now'],
  [/^(LOADING|BUSY) /, 'the store is busy'],
  [/^[A-Z]{3,} /, 'the store answers with an error'],
];

/** Logs and counts the calls to the store that fail. */
export class StoreFailures {
  private readonly warnings = new Map<string, ThrottledWarning>();

  constructor(
    private readonly logger: Logger,
    private readonly clock: Clock,
    private readonly counter: Counter,
  ) {}

  /** Returns what a player may be told. */
  report(call: (typeof STORE_CALLS)[number], error: unknown): string {
    const cause = messageOf(error);
    const reason = REASONS.find(([code]) => code.test(cause))?.[1] ?? NO_ANSWER;
    const warning = this.warnings.get(reason) ?? new ThrottledWarning(this.logger, this.clock, reason);
    this.warnings.set(reason, warning);
    warning.raise({ call, cause });
    this.counter.inc({ call });
    return reason;
  }
}
