import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { RELEASES } from '../test/compat/releases.ts';
import { buildRelease } from '../test/compat/rig/build-release.ts';
import type { ShardlessRun } from './shardless.ts';

/** Runs a scenario of the first release's own benchmark, which is built from git history. */
export function runReleased(scenario: string): Pick<ShardlessRun, 'bytes' | 'micros' | 'zoneTickMs'> {
  const cwd = buildRelease(fileURLToPath(new URL('..', import.meta.url)), RELEASES[0].commit);
  const command = ['--import', 'tsx', 'bench/main.ts', '--here', scenario];
  return JSON.parse(execFileSync(process.execPath, command, { cwd, encoding: 'utf8' }));
}
