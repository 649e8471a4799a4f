import type { ErrorCode } from '../protocol/close-causes.ts';

/** Why a connection or a command failed. Of a command's failures, `unknown` may have taken effect, and `returned` has: its rule ran, and the message that it asked with came back. */
export class ShardlessError extends Error {
  override readonly name = 'ShardlessError';

  constructor(
    readonly code: ErrorCode,
    /** The game's own words for `rejected`, `returned` and `kicked`. Otherwise a description. */
    readonly reason: string,
  ) {
    super(`${code}: ${reason}`);
  }
}
