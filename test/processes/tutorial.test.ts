import { mkdir, readFile, readdir, symlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { expect, test, type TestContext } from 'vitest';
import { ROOT } from '../docs/pages.ts';
import { applyEdit, tutorialEdits } from '../docs/tutorial-edits.ts';
import { Cluster } from '../support/cluster.ts';

const emptyFolder = (context: TestContext) => Cluster.create(context, { url: 'unused' });

test.concurrent.for([
  { when: 'as it is made', edits: [], tests: 2 },
  { when: "after the tutorial's edits", edits: tutorialEdits(), tests: 4 },
])('a new project type-checks and passes its tests $when', { timeout: 180_000 }, async ({ edits, tests }, context) => {
  const project = await emptyFolder(context);
  expect(await project.run(['init', '.']).exited).toMatchObject({ code: 0, stderr: '' });
  const { scripts, dependencies, devDependencies } = JSON.parse(
    await readFile(join(project.dir, 'package.json'), 'utf8'),
  );
  // In place of npm install, which needs the network.
  for (const name of Object.keys({ ...dependencies, ...devDependencies })) {
    const link = join(project.dir, 'node_modules', name);
    await mkdir(dirname(link), { recursive: true });
    await symlink(name === 'shardless' ? ROOT : join(ROOT, 'node_modules', name), link);
  }
  for (const edit of edits) await applyEdit(project.dir, edit);

  const run = (script: string) => {
    const [program, ...args] = scripts[script].split(' ');
    return project.node([join(ROOT, 'node_modules/.bin', program), ...args]).exited;
  };
  const [checked, tested] = await Promise.all([run('check'), run('test')]);
  expect(checked).toMatchObject({ code: 0, stdout: '' });
  expect(tested.stdout).toMatch(new RegExp(`pass ${tests}\\b`));
  expect(tested.code).toBe(0);
});

test.concurrent('init leaves a folder that has files alone', async (context) => {
  const project = await emptyFolder(context);
  await project.write('notes.txt', 'mine');
  const { code, stderr } = await project.run(['init', '.']).exited;
  expect(code).not.toBe(0);
  expect(stderr).toContain('is not empty');
  expect(await readdir(project.dir)).toEqual(['notes.txt']);
});
