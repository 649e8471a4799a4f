// The suite's own machinery, on the paths that a compatible Shardless never takes.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test, type TestContext } from 'vitest';
import { NodeProcess } from '../support/node-process.ts';
import { buildRelease } from './rig/build-release.ts';
import { PAIRS, scratchFolder } from './rig/builds.ts';
import { worksOrRefuses } from './rig/refusal.ts';
import { World } from './rig/world.ts';

const [{ today }] = PAIRS;

describe.concurrent('the outcome of a mix', () => {
  async function outcomeOf(context: TestContext, code: string): Promise<string> {
    const world = await World.create(context);
    const start = (_port, adminPort) => new NodeProcess(['-e', code, `${adminPort}`], { cwd: today.project });
    return worksOrRefuses(() => world.launch(start));
  }
  const answering = (status: number, text: string) =>
    `http.createServer((_, response) => response.writeHead(${status}).end('${text}')).listen(process.argv[1], '127.0.0.1');`;
  const CAUSE = 'a zone of an earlier release is running';

  test.for([
    ['exits', `console.error('${CAUSE}'); process.exit(1);`],
    ['stays unready', answering(503, CAUSE)],
  ])('is a refusal if the process names a release and %s', async ([, code], context) => {
    expect(await outcomeOf(context, code)).toBe(`refuses by name: ${CAUSE}`);
  });

  test('is that it works if the process only warns', async (context) => {
    expect(await outcomeOf(context, `console.error('${CAUSE}'); ${answering(200, 'ready')}`)).toBe('works');
  });

  test.for([
    ['crashes', 'null.release();'],
    ['exits as if all were well', `console.error('${CAUSE}');`],
  ])('is a failure if the process %s', async ([, code], context) => {
    await expect(outcomeOf(context, code)).rejects.toThrow('The process exited with');
  });
});

describe('building a release', () => {
  const git = (cwd: string, ...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
      cwd,
      encoding: 'utf8',
    }).trim();

  /** Its first commit is a package with this build script. */
  function repositoryWith(build: string) {
    const repository = scratchFolder(today);
    writeFileSync(join(repository, 'package.json'), JSON.stringify({ scripts: { build } }));
    writeFileSync(join(repository, 'package-lock.json'), JSON.stringify({ lockfileVersion: 3, packages: { '': {} } }));
    git(repository, 'init', '--quiet');
    git(repository, 'add', '.');
    git(repository, 'commit', '--quiet', '--no-gpg-sign', '-m', 'Release');
    const commit = git(repository, 'rev-parse', 'HEAD');
    git(repository, 'commit', '--quiet', '--no-gpg-sign', '--allow-empty', '-m', 'Later');
    return { repository, commit };
  }

  test('keeps nothing of a build that failed, and all of one that finished', () => {
    const gate = join(scratchFolder(today), 'open');
    const { repository, commit } = repositoryWith(`touch built && test -d "${gate}" && rmdir "${gate}"`);
    expect(() => buildRelease(repository, commit)).toThrow('npm run');
    expect(readdirSync(join(repository, '.cache', 'releases'))).toEqual([]);

    mkdirSync(gate);
    const root = buildRelease(repository, commit);
    expect(existsSync(join(root, 'built'))).toBe(true);
    // The gate has closed, so another build would fail.
    expect(buildRelease(repository, commit)).toBe(root);
  });

  test('says so if the clone is shallow, or lacks the commit', () => {
    const { repository, commit } = repositoryWith('true');
    const clone = scratchFolder(today);
    git(clone, 'clone', '--quiet', '--depth', '1', pathToFileURL(repository).href, '.');
    expect(() => buildRelease(clone, commit)).toThrow('this clone is shallow. Run: git fetch --unshallow');
    expect(() => buildRelease(repository, 'f'.repeat(40))).toThrow('this repository lacks it');
  });
});
