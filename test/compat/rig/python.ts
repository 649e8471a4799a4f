import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Build } from './builds.ts';
import type { World } from './world.ts';

/** Runs a release's Python client until the test ends. Each getter fails, with what it said, once it has exited. */
export function follow(release: Build, world: World, url: string, input: object, name: string, payload: object) {
  const script = join(release.root, 'examples', 'python', 'follow.py');
  const args = [url, '--json', '--input', JSON.stringify(input), '--command', name, JSON.stringify(payload)];
  const child = spawn('python3', ['-B', script, ...args]);
  world.atEnd(() => child.kill('SIGKILL'));

  const lines = [];
  let stderr = '';
  let failure: Error | undefined;
  createInterface(child.stdout).on('line', (line) => lines.push(line));
  child.stderr.setEncoding('utf8').on('data', (text) => (stderr += text));
  child.once('error', (error) => (failure = error));
  child.once('close', (code) => (failure ??= new Error(`follow.py exited with ${code}: ${stderr}`)));

  const having = (key: string) => {
    if (failure) throw failure;
    return lines.map((line) => JSON.parse(line)).filter((line) => key in line);
  };
  return {
    snapshots: () => having('tick'),
    answers: () => having('answer').map(({ answer }) => answer),
    events: () => having('event').map(({ event }) => event),
  };
}
