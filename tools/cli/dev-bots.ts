import { setTimeout as sleep } from 'node:timers/promises';
import { SetupError } from '../../lib/runtime/errors.ts';
import { type BotThread, startThread } from './bot-thread.ts';
import { describeFailure } from './exit.ts';
import { headline } from './user-stack.ts';

const REPORT_MS = 500;
/** Each different error is told once, up to this many for one version of the script. */
const MOST_TOLD = 20;
/** A thread that has crashed, or whose script is stuck in a loop, never says that its bots have logged out. */
const LOG_OUT_MS = 1000;

/** The bots that play a script for `dev`. They have a thread, since only ending that stops the timers that a script sets. */
export class DevBots {
  private thread: BotThread | undefined;

  constructor(
    private readonly scriptPath: string,
    private readonly count: number,
    private readonly stopping: AbortSignal,
  ) {}

  /** Logs out those that there are, and starts others with the script as it now is. */
  async restart(url: string): Promise<void> {
    await this.close();
    if (this.stopping.aborted) return;
    const { scriptPath, count } = this;
    const thread = startThread({ urls: [url], count, scriptPath, tokens: { playerPrefix: '' } }, (cause) => {
      const error = new SetupError(`The bots have stopped: ${headline(cause)}`, { cause });
      if (this.thread === thread) console.error(`${describeFailure(error)}\nSave again to retry.`);
    });
    this.thread = thread;
    void this.tellErrors(thread);
  }

  async close(): Promise<void> {
    const { thread } = this;
    this.thread = undefined;
    await thread?.close(LOG_OUT_MS);
  }

  private async tellErrors(thread: BotThread): Promise<void> {
    const told = new Set<string>();
    for (; this.thread === thread; await sleep(REPORT_MS)) {
      for (const message of Object.keys((await thread.sample()).errors)) {
        if (told.has(message) || told.size === MOST_TOLD || this.thread !== thread) continue;
        told.add(message);
        console.error(`A bot failed: ${message}`);
      }
    }
  }
}
