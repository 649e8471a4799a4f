import type { NodeProcess } from '../../support/node-process.ts';
import { ended } from './builds.ts';

/** What it takes to refuse by name. A bare "release" could be part of a path or a stack. */
const NAMES_THE_CAUSE = /\b(?:this|another|earlier|older|previous|later|newer) release\b/i;

/** Work that was refused by name. Its message is the line that named the cause. */
export class Refusal extends Error {}

export function refusalIn(text: string): Refusal | undefined {
  const line = text.split('\n').find((each) => NAMES_THE_CAUSE.test(each));
  return line === undefined ? undefined : new Refusal(line.trim());
}

export function complaintsOf({ logs, stderr }: NodeProcess): string {
  const complaints = logs.filter(({ level }) => ['warn', 'error', 'fatal'].includes(level));
  return [stderr, ...complaints.map((line) => JSON.stringify(line))].join('\n');
}

/** Why a process ended that should not have: a Refusal only if it failed with its last words naming the cause. */
export async function failureOf(child: NodeProcess): Promise<Error> {
  const { code, stdout, stderr } = await child.exited;
  const refusal = code ? refusalIn(stderr) : undefined;
  return (
    refusal ?? new Error(`The process exited with ${code}, and named no release:\n${stdout.slice(-2000)}${stderr}`)
  );
}

/** The JSON that a process prints last, after any logs. */
export async function resultOf(child: NodeProcess) {
  const { code, stdout } = await ended(child);
  if (code !== 0) throw await failureOf(child);
  return JSON.parse(stdout.replace(/^\{"level".*\n/gm, ''));
}

/** Says which of the two allowed outcomes `work` had. Any other is thrown. */
export async function worksOrRefuses(work: () => Promise<unknown>): Promise<string> {
  try {
    await work();
    return 'works';
  } catch (error) {
    if (error instanceof Refusal) return `refuses by name: ${error.message}`;
    throw error;
  }
}
