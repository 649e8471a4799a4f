/** A mistake that the user can mend. Its message says how, so the command line prints it without a stack trace. */
export class SetupError extends Error {
  override readonly name: string = 'SetupError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
