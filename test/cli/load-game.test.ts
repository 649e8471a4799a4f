import { copyFileSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { seededRandom } from '../../lib/runtime/random.ts';
import { SetupError } from '../../lib/runtime/errors.ts';
import { describeFailure } from '../../tools/cli/exit.ts';
import { loadGameModule, userStack } from '../../tools/cli/load-game.ts';
import { buildSite } from '../../services/host/site/site.ts';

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
    ['GAME.TS', 'export default { n: 1 as number };'],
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

describe('what Node would load', () => {
  const decoys = { 'map.json': '"beside the game"', 'a/map.json': '"beside the file"' };

  test.each([
    ['a/x.cjs', `const name = './map.json'; module.exports = require(name);`],
    ['a/x.cjs', `#!/bin/node\r\nconst é = ['./map'];\r\nmodule.exports = '😀' && require(é[0]);`],
    ['a/x.cjs', `const load = require; module.exports = load('./map.json');`],
    ['a/x.cjs', `const { require: load } = { require }; module.exports = load('./map.json');`],
    ['a/x.cjs', `let name = './map.json'; module.exports = module.require(name);`],
    ['a/x.cjs', `try { module.exports = require(['.', 'map'].join('/')); } catch {}`],
    ['a/x.cjs', `let name = 'map'; module.exports = require('./' + name);`],
    ['a/x.cjs', `module.exports = require(require.resolve('./map.json'));`],
    ['a/x.ts', `let name: string = './map.json'; export default require(name);`],
    ['a/x.ts', `let name = './map.json'; export default (await import(name, { with: { type: 'json' } })).default;`],
  ])('a computed name starts from its own file. %s: %j', async (name, text) => {
    const game = `export { default } from './${name}';`;
    expect((await project({ 'game.ts': game, [name]: text, ...decoys }).load()).exported).toBe('beside the file');
  });

  test('a computed name finds the copy that is in the bundle, and text that only looks like one stays', async () => {
    const { load } = project({
      'game.ts': `import old from './a/old.cjs'; import modern from './a/modern.ts'; import find from './a/find.ts';
        export default [old === find.required('./old.cjs'), modern === (await find.imported('./modern.ts')).default, find.text];`,
      'a/find.ts': `export default { required: (n) => require(n), imported: (n) => import(n), text: 'require(n)' };`,
      'a/old.cjs': 'module.exports = {};',
      'a/modern.ts': 'export default await Promise.resolve({});',
    });
    expect((await load()).exported).toEqual([true, true, 'require(n)']);
  });

  test('a computed require of a bundled ES module is refused by name', async () => {
    const { at, load } = project({
      'game.ts': `import './a.mjs'; let name = './a.mjs'; export default require(name);`,
      'a.mjs': 'export default console.clear.name;',
    });
    expect(await failure(load())).toContain(`${at('game.ts')} requires the ES module ${at('a.mjs')}`);
  });

  test.each([
    `module.exports = 1; return; module.exports = 2;`,
    `module.exports = 1; if (__dirname) return; module.exports = 2;`,
    `'use strict';\nmodule.exports = 1; if (require(String('fs')) && this === exports) return;\nreturn;`,
  ])('a return at the top of a CommonJS file: %j', async (text) => {
    const { load } = project({ 'game.ts': `export { default } from './old.cjs';`, 'old.cjs': text });
    expect([(await load()).exported, (await load('old.cjs')).exported]).toEqual([1, 1]);
  });

  test('extensions in capitals', async () => {
    const { at, load } = project({
      'game.ts': `import a from './A.JSON'; import b from './b.Json' with { type: 'json' }; import c from './C.TS';
        export default [a, b, c, require('./A.JSON')];`,
      'A.JSON': '\uFEFF"é"',
      'b.Json': '2',
      'C.TS': 'export default 3 as number;',
    });
    const { exported, files } = await load();
    expect(exported).toEqual(['é', 2, 3, 'é']);
    expect(files).toContain(at('b.Json'));
  });

  test("a native addon among the game's files", async () => {
    const { at, load } = project({
      'game.ts': `import addon from './build/addon.node'; export default [typeof addon.mask, addon === require('./build/addon')];`,
      'build/addon.node': '',
      'bad.ts': `export default require('./bad.node');`,
      'bad.node': 'no machine code',
    });
    // Any real one will do, and this one is installed for the tests' uWebSockets.js.
    const require = createRequire(import.meta.url);
    require('bufferutil');
    const real = Object.keys(require.cache).find((path) => /bufferutil.*\.node$/.test(path));
    copyFileSync(real, at('build/addon.node'));
    expect((await load()).exported).toEqual(['function', true]);
    expect(await failure(load('bad.ts'))).toContain(at('bad.node'));
  });
});

describe.each([
  ['Latin-1', (text) => Buffer.from(text, 'latin1')],
  ['UTF-16', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
])('a file in %s is refused by name', (_, encode) => {
  test.each([
    ['game.ts', `export default 'é';`, undefined],
    ['a.ts', `export default 'é';`, `export { default } from './a.ts';`],
    ['a.JSON', `"é"`, `export { default } from './a.JSON';`],
    ['a.txt', `é`, `export { default } from './a.txt';`],
    ['a.cjs', `module.exports = 'é';`, `let name = './a.cjs'; export default require(name);`],
    ['a.mjs', `export default 'é';`, `let name = './a.mjs'; export default await import(name);`],
  ])('in a game: %s', async (name, text, game) => {
    const { at, load } = project({ 'game.ts': game, [name]: encode(text) });
    expect(await failure(load())).toContain(`${at(name)} is not UTF-8`);
  });

  const page = {
    'index.html': '<p>é</p><script type="module" src="main.ts"></script>',
    'main.ts': `import words from './.data/words.JSON'; console.log('é', words);`,
    '.data/words.JSON': '"é"',
    'style.css': 'p::after { content: "é" }',
  };

  test.each(Object.keys(page))('in a page: %s', async (name) => {
    const { folder, at } = project({ ...page, [name]: encode(page[name]) });
    expect(await failure(buildSite(folder))).toContain(`${at(name)} is not UTF-8`);
    writeFileSync(at(name), `\uFEFF${page[name]}`);
    expect((await buildSite(folder)).page('/').body).toBe(page['index.html']);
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

test('a mistake shows no frame of a dependency that is installed beside Shardless', () => {
  const frames = ['    at build (/game/node_modules/esbuild/lib/main.js:1:1)', '    at populate (/game/wolf.ts:2:3)'];
  const cause = Object.assign(new Error('no'), { stack: ['Error: no', ...frames].join('\n') });
  expect(describeFailure(new SetupError('Mend it.', { cause }))).toBe(`shardless: Mend it.\n${frames[1]}`);
});
