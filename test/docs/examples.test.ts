import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import ts from 'typescript';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { PAGES, ROOT, anchorsOf, blocksOf, relativeLinksOf } from './pages.ts';

const blocks = PAGES.flatMap((page) => blocksOf(page).map(({ name }) => `${page}/${name}`));
const runnable = blocks.filter((block) => block.endsWith('.test.ts'));
let scratch;

beforeAll(() => {
  // Inside the package, so that the examples are ES modules and find its dependencies.
  mkdirSync(join(ROOT, '.cache'), { recursive: true });
  scratch = mkdtempSync(join(ROOT, '.cache', 'docs-'));
  for (const page of PAGES) {
    for (const { name, code } of [...blocksOf('docs/game.md'), ...blocksOf(page)]) {
      const file = join(scratch, page, name);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, code);
    }
  }
});
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

test('examples are found, and none hides another of its page', () => {
  expect(blocks).toContain('docs/game.md/schema.ts');
  expect(runnable).toContain('docs/testing.md/pay.test.ts');
  expect(blocks).toEqual([...new Set(blocks)]);
});

test('every example type-checks in strict mode', () => {
  const { config } = ts.readConfigFile(join(ROOT, 'tsconfig.json'), ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, ROOT, {}, join(ROOT, 'tsconfig.json'));
  const files = blocks.map((block) => join(scratch, block));
  const program = ts.createProgram(files, { ...options, strict: true, noEmit: true });
  const problems = program
    .getSourceFiles()
    .filter(({ fileName }) => !relative(scratch, fileName).startsWith('..'))
    .flatMap((file) => [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)]);
  const host = { getCurrentDirectory: () => scratch, getCanonicalFileName: String, getNewLine: () => '\n' };
  expect(ts.formatDiagnostics([...program.getOptionsDiagnostics(), ...problems], host)).toBe('');
});

test.each(runnable)('%s passes', async (block) => {
  await import(join(scratch, block));
});

test.each(PAGES)('the links of %s resolve', (page) => {
  const broken = relativeLinksOf(page).filter((link) => {
    const [path, anchor] = link.split('#').map(decodeURIComponent);
    const target = path === '' ? page : join(dirname(page), path);
    if (!existsSync(join(ROOT, target))) return true;
    return anchor !== undefined && target.endsWith('.md') && !anchorsOf(target).includes(anchor);
  });
  expect(broken).toEqual([]);
});
