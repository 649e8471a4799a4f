/** A mistake that the user can mend. Its message says how, so the command line prints it without a stack trace. */
export class SetupError extends Error {
  override readonly name: string = 'SetupError';
}

/** Never throws, whatever a game's code has thrown. */
export function messageOf(error: unknown): string {
  try {
    return String(error instanceof Error ? error.message : error);
  } catch {
    return 'a value that has no text';
  }
}
