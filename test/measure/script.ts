import { table } from '../../tools/cli/terminal.ts';

export interface Report {
  rows: string[][];
  /** Empty if every target was met. */
  failures: string[];
}

/** Runs a measurement with the clean-up that a test would get, prints its report, and sets the exit code. */
export async function runScript(measure: (context) => Promise<Report>): Promise<void> {
  const cleanUps = [];
  // An exit, unlike a signal's default action, kills the children.
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));
  try {
    const { rows, failures } = await measure({ onTestFinished: (cleanUp) => cleanUps.unshift(cleanUp) });
    console.log(table(rows));
    for (const failure of failures) console.error(`FAILED: ${failure}`);
    process.exitCode = failures.length > 0 ? 1 : 0;
  } finally {
    for (const cleanUp of cleanUps) await cleanUp();
  }
}

export function median(values: number[]): number {
  if (values.length === 0) throw new Error('Nothing was measured');
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}
