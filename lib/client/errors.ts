import type { ErrorCode } from '../protocol/close-causes.ts';

/** Why a connection or a command failed. Of a command's failures, only `unknown` may have taken effect. */
export class ShardlessError extends Error {
  override readonly name = 'ShardlessError';

  constructor(
    readonly code: ErrorCode,
    /** The game's own words for `rejected` and `kicked`. Otherwise a description. */
    readonly reason: string,
  ) {
    super(`${code}: ${reason}`);
  }
}
