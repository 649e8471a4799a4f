/** One call of the game's code. */
export interface GameCall {
  /** Such as `wolf.tick`. */
  readonly name: string;
  readonly entityId: number;
  /** The same call is made again in every tick. */
  readonly recurring: boolean;
  /** Makes the call, from the start if it has been made before. It does not throw, and may be cut short anywhere. */
  run(): void;
  /** Takes this for what the call threw. */
  fail(error: Error): void;
}

/**
 * Our own code, which yields each call for the watchdog to make. Stopping a call unwinds the whole stack, and a
 * generator that waits for it is not on that stack.
 */
export type Work<Result = void> = Generator<GameCall, Result, void>;

/** Work that yields whenever the event loop should have a turn. */
export type Steps<Result = void> = Generator<void, Result, void>;

export function* only(call: GameCall): Work {
  yield call;
}

/** A call of a function that changes nothing of ours. */
export class PureCall<Result> implements GameCall {
  readonly recurring = false;
  private outcome: { value: Result } | { error: unknown } = { error: undefined };

  constructor(
    readonly name: string,
    readonly entityId: number,
    private readonly compute: () => Result,
  ) {}

  run(): void {
    try {
      this.outcome = { value: this.compute() };
    } catch (error) {
      this.outcome = { error };
    }
  }

  fail(error: Error): void {
    this.outcome = { error };
  }

  get failed(): boolean {
    return 'error' in this.outcome;
  }

  /** Throws what the function threw. */
  result(): Result {
    if ('error' in this.outcome) throw this.outcome.error;
    return this.outcome.value;
  }
}
