import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { afterAll } from 'vitest';
import { assemblyOf, DOTNET, DOTNET_ENV } from '../../bench/csharp/dotnet.ts';

/** Starts the program in checks/ for a file of tests. The function that it returns asks it one thing. */
export function startChecks() {
  const child = spawn(DOTNET, [assemblyOf('Shardless.Checks')], {
    env: DOTNET_ENV,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  afterAll(() => void child.kill());
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  return async (what, request) => {
    child.stdin.write(`${JSON.stringify({ do: what, ...request })}\n`);
    const answer = JSON.parse((await lines.next()).value);
    if (answer.thrown) throw new Error(answer.thrown);
    return answer;
  };
}

/** The first place where two values differ. Null is as good as absent, and numbers may be off by `slack`. */
export function difference(ours, theirs, slack = 0, path = '') {
  if (
    (ours ?? null) === (theirs ?? null) ||
    (typeof ours === 'number' && typeof theirs === 'number' && Math.abs(ours - theirs) <= slack)
  )
    return;
  if (!(ours instanceof Object && theirs instanceof Object))
    return `${path} is ${JSON.stringify(ours)} in C#, not ${JSON.stringify(theirs)}`;
  for (const key of Object.keys({ ...ours, ...theirs })) {
    const found = difference(ours[key], theirs[key], slack, `${path}.${key}`);
    if (found) return found;
  }
  if (ours.length !== theirs.length) return `${path} has ${ours.length} items in C#, not ${theirs.length}`;
}
