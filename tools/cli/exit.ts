import { basename } from 'node:path';
import { inspect } from 'node:util';
import { SetupError } from '../../lib/runtime/errors.ts';
import { isInstalled } from '../../services/host/site/source-text.ts';
import { userFrames } from './user-stack.ts';

/** A user's own mistake gets its message, and only the stack frames of their own code. */
export function describeFailure(error: unknown): string {
  if (!(error instanceof SetupError)) return inspect(error);
  // An error from loading the game has its frames in its message already.
  const frames = userFrames(error.cause).filter(
    ({ file }) => !isInstalled(file) && !error.message.includes(basename(file)),
  );
  return [`shardless: ${error.message}`, ...frames.map(({ text }) => text)].join('\n');
}

export function fail(error: unknown): never {
  console.error(describeFailure(error));
  process.exit(1);
}

/** npm passes a terminal's Ctrl-C on, so one key press can arrive twice. */
const ECHO_MS = 500;

/** Runs `stop` at the first SIGINT or SIGTERM, and then exits. A later signal exits at once. */
export function onStopSignal(stop: () => Promise<void>): void {
  let firstAt: number | undefined;
  const handle = (): void => {
    if (firstAt === undefined) {
      firstAt = performance.now();
      stop().then(() => process.exit(), fail);
    } else if (performance.now() - firstAt > ECHO_MS) process.exit(1);
  };
  process.on('SIGINT', handle).on('SIGTERM', handle);
}
