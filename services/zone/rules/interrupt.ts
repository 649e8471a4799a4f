import { url as debuggerUrl } from 'node:inspector';
import { createContext, Script } from 'node:vm';

const context = createContext({ body: undefined });
const script = new Script('body()');

/**
 * Runs `body` for `limitMs` of real time at most, unless a debugger may be holding it. A body that is cut short runs
 * none of its `finally` blocks. It was `paused` if the process got next to no processor time meanwhile.
 */
export function runWithin(limitMs: number, body: () => void): 'returned' | 'stopped' | 'paused' {
  if (limitMs === 0 || debuggerUrl() !== undefined) {
    body();
    return 'returned';
  }
  const before = process.cpuUsage();
  context.body = body;
  try {
    script.runInContext(context, { timeout: Math.ceil(limitMs) });
    return 'returned';
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    const { user, system } = process.cpuUsage(before);
    return (user + system) / 1000 < limitMs / 8 ? 'paused' : 'stopped';
  }
}
