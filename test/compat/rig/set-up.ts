import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { TestProject } from 'vitest/node';
import { RELEASES } from '../releases.ts';
import { buildRelease } from './build-release.ts';
import type { Build, Pair } from './builds.ts';
import { makeProject } from './project.ts';

const ROOT = fileURLToPath(new URL('../../..', import.meta.url));

export default function setUp(vitest: TestProject): () => void {
  const built = RELEASES.map(({ version, commit }) => ({ version, root: buildRelease(ROOT, commit) }));
  // Outside the repository, where nothing can resolve to today's source or dependencies by accident.
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'shardless-compat-')));
  const pairs = built.map(({ version, root: releaseRoot }): Pair => {
    const install = (name: string, root: string): Build => {
      const project = join(scratch, version, name);
      makeProject(project, root, releaseRoot);
      return { name, root, project };
    };
    return { version, release: install(version, releaseRoot), today: install('today', ROOT) };
  });
  vitest.provide('pairs', pairs);
  return () => rmSync(scratch, { recursive: true, force: true });
}
