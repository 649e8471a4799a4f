import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { seededRandom } from '../../lib/runtime/random.ts';
import { loadGameModule, userStack } from '../../tools/cli/load-game.ts';

// vitest formats stacks itself, which would hide what Node does with source maps.
beforeEach(() => {
  const { prepareStackTrace } = Error;
  Error.prepareStackTrace = undefined;
  return () => void (Error.prepareStackTrace = prepareStackTrace);
});

/** Writes files into a folder with an awkward name. The first is the game. */
function project(files) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'my gâme (#1) 100% ')));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const at = (name) => join(folder, name);
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(at(name)), { recursive: true });
    writeFileSync(at(name), text);
  }
  return { folder, at, load: (name = Object.keys(files)[0]) => loadGameModule(at(name)) };
}

async function failure(loading) {
  const error = await loading.catch((thrown) => thrown);
  expect(error.name).toBe('SetupError');
  return error.message;
}

describe('loading', () => {
  test.each([
    ['game.ts', '\uFEFFenum E { A = 1 }\nexport default { n: E.A as number };'],
    ['game.mts', 'export default { n: await Promise.resolve(1) };'],
    ['game.cts', 'const n: number = 1; export = { n };'],
    ['game.cts', 'export default { n: 1 };'],
    ['game.js', '#!/usr/bin/env node\nexport default { n: 1 };'],
    ['game.js', 'module.exports = { n: 1 };'],
    ['game.mjs', 'export default { n: 1 };'],
    ['game.cjs', '\uFEFFexports.default = { n: __dirname ? 1 : 0 };'],
    ['game.cjs', 'Object.defineProperty(exports, "__esModule", { value: true }); exports.default = { n: 1 };'],
  ])('%s: %j', async (name, text) => {
    expect((await project({ [name]: text }).load()).exported).toEqual({ n: 1 });
  });

  test('follows relative imports, lists them, writes nothing, and sees an edit', async () => {
    const { folder, at, load } = project({
      'game.ts': `import a from './a'; import b from './b.js'; import c from './c.json'; export default [a, b, c];`,
      'a.ts': 'export default import.meta.url ? 1 : 0;',
      'b.ts': 'export default 2;',
      'c.json': '3',
    });
    const names = ['a.ts', 'b.ts', 'c.json', 'game.ts'];
    const { exported, files } = await load();
    expect([exported, files.sort(), readdirSync(folder).sort()]).toEqual([[1, 2, 3], names.map(at), names]);
    expect((await load()).exported).not.toBe(exported);
    writeFileSync(at('b.ts'), 'export default 20;');
    expect((await load()).exported).toEqual([1, 20, 3]);
  });

  test('gives the running package, not an installed one', async () => {
    const { defineGame } = await import('../../lib/schema/index.ts');
    const { load } = project({
      'game.ts': `import { defineGame } from 'shardless'; import old from './old.cjs'; export default [defineGame, old];`,
      'old.cjs': `module.exports = require('shardless').defineGame;`,
      'node_modules/shardless/index.js': 'throw new Error("the wrong copy");',
    });
    expect((await load()).exported).toEqual([defineGame, defineGame]);
  });

  test('leaves other packages to Node', async () => {
    const { at, load } = project({
      'src/game.ts': `import { sep } from 'path'; import esm from 'esm'; import cjs from 'cjs';
        export default [sep.length, esm, cjs === require('cjs'), (await import('esm')).default];`,
      'node_modules/esm/package.json': '{ "type": "module", "exports": { "import": "./main.js" } }',
      'node_modules/esm/main.js': 'export default "esm";',
      'node_modules/cjs/index.js': 'module.exports = {};',
    });
    expect(await load()).toEqual({ exported: [1, 'esm', true, 'esm'], files: [at('src/game.ts')] });
  });

  test('tells each file where it is', async () => {
    const { folder, at, load } = project({
      'game.ts': `import esm from './a/esm.ts'; import cjs from './b/old.cjs'; export default [__dirname, ...esm, ...cjs];`,
      'a/esm.ts': `import { createRequire } from 'node:module';
        const require = createRequire(import.meta.url), __dirname = 'mine';
        export default [import.meta.url, import.meta.dirname, __dirname, require('./map.json')];`,
      'a/map.json': '7',
      'b/old.cjs': `module.exports = [__filename, require.resolve('./old.cjs'), typeof require('fs').statSync];`,
    });
    const esm = [pathToFileURL(at('a/esm.ts')).href, at('a'), 'mine', 7];
    expect((await load()).exported).toEqual([folder, ...esm, at('b/old.cjs'), at('b/old.cjs'), 'function']);
  });
});

describe('errors', () => {
  test('a missing file, a folder, another kind of file', async () => {
    const { at, load } = project({ 'src/notes.txt': '' });
    expect(await failure(load('nope.ts'))).toContain(`no game file at ${at('nope.ts')}`);
    expect(await failure(load('src'))).toContain('is a folder');
    expect(await failure(load())).toContain('must end in .ts');
  });

  test('a syntax error', async () => {
    const { at, load } = project({ 'game.ts': `import './bad.ts';`, 'bad.ts': `\nconst é = ;` });
    expect(await failure(load())).toBe(`${at('bad.ts')}:2:11: Unexpected ";"\n  const é = ;\n            ^`);
    expect(await failure(project({ 'game.ts': 'f(__dirname,' }).load())).toContain(':1:13: Unexpected end of file');
  });

  test.each([
    [`import x from './nope'; x();`, 'game.ts:1:15: Could not resolve "./nope"'],
    [`import x from 'nope'; x();`, 'game.ts:1:15: Could not resolve "nope"'],
    [`import x from 'shardless/nope'; x();`, 'Import one of: shardless, shardless/client'],
    [`import { nope } from 'shardless'; nope();`, 'game.ts:1:10: No matching export in "shardless" for import "nope"'],
    ['export const game = 1;', 'has no default export'],
    ['exports.__esModule = true; exports.game = 1;', 'has no default export'],
    ['', 'has no default export'],
    ['throw { code: 7 };', 'threw while loading: { code: 7 }'],
  ])('%j', async (text, message) => {
    expect(await failure(project({ 'game.ts': text }).load())).toContain(message);
  });

  test("a throw while loading shows only the user's frames", async () => {
    const { at, load } = project({
      'game.ts': `import { make } from './make.ts';\n\nexport default make();`,
      'make.ts': `import boom from 'boom';\ntype Gone = 1;\nexport function make(): Gone {\n  return boom();\n}`,
      'node_modules/boom/index.js': 'module.exports = () => { throw new TypeError("boom"); };',
    });
    expect((await failure(load())).split('\n')).toEqual([
      `${at('game.ts')} threw while loading: TypeError: boom`,
      expect.stringContaining(`${at('make.ts')}:4:10`),
      expect.stringContaining(`${at('game.ts')}:3:16`),
    ]);
  });

  test('a SchemaError is just its message and place', async () => {
    const { at, load } = project({ 'game.ts': `\nthrow Object.assign(new Error('bad hp'), { name: 'SchemaError' });` });
    expect(await failure(load())).toBe(`bad hp\n    at ${at('game.ts')}:2`);
  });

  test("a later throw points at the user's line", async () => {
    const { at, load } = project({
      'game.ts': `interface Gone {}\n\nexport default function rule(call: () => void): void {\n  call();\n}`,
    });
    const { exported } = await load();
    // A BigInt seed makes this package's own code throw.
    const error = await Promise.resolve(seededRandom.bind(null, 1n))
      .then(exported)
      .catch((thrown) => thrown);
    expect(error.stack).toContain('random.ts');
    const lines = userStack(error)
      .split('\n')
      .filter((line) => !line.includes(import.meta.filename));
    expect(lines).toEqual([`TypeError: ${error.message}`, `    at rule (${at('game.ts')}:4:3)`]);
  });
});
