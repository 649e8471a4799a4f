import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';

/** Builds a commit of `repository` in its .cache/, unless that has been done, and returns the folder. */
export function buildRelease(repository: string, commit: string): string {
  const cache = join(repository, '.cache', 'releases');
  const home = join(cache, commit);
  if (existsSync(home)) return home;
  requireCommit(repository, commit);

  console.log(`Building the release ${commit} in ${cache}. Later runs reuse it.`);
  mkdirSync(cache, { recursive: true });
  // Only a finished build gets its name, so one that broke off is never used, and no lock can go stale.
  const scratch = mkdtempSync(join(cache, 'unfinished-'));
  const [archive, draft] = [join(scratch, 'source.tar'), join(scratch, 'root')];
  const run = (cwd: string, command: string, ...args: string[]) =>
    execFileSync(command, args, { cwd, stdio: 'inherit' });
  try {
    mkdirSync(draft);
    run(repository, 'git', 'archive', '--output', archive, commit);
    run(draft, 'tar', '-xf', archive);
    run(draft, 'npm', 'ci', '--include=dev', '--no-audit', '--no-fund', '--loglevel=error');
    // `npm ci` builds too, but not where npm is set to ignore scripts.
    run(draft, 'npm', 'run', '--silent', 'build');
    try {
      renameSync(draft, home);
    } catch (error) {
      const anotherRunWasFirst = existsSync(home);
      if (!anotherRunWasFirst) throw error;
    }
    return home;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

function requireCommit(repository: string, commit: string): void {
  const git = (...args: string[]) => spawnSync('git', args, { cwd: repository, encoding: 'utf8' });
  if (git('cat-file', '-e', `${commit}^{commit}`).status === 0) return;
  const { error, status, stdout, stderr } = git('rev-parse', '--is-shallow-repository');
  const need = `The compatibility suite builds commit ${commit} from git history`;
  if (status !== 0) throw new Error(`${need}, and git can't read any here: ${error?.message ?? stderr.trim()}`);
  if (stdout.trim() === 'true') throw new Error(`${need}, and this clone is shallow. Run: git fetch --unshallow`);
  throw new Error(`${need}, and this repository lacks it. Fetch it, or correct test/compat/releases.ts.`);
}
