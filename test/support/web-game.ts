import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';

const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
);

/** A page of the usual sorts of script, each of which notes in `seen` that it works. It shares its folder with the server. */
export const WEB_GAME = {
  'index.html': `<!doctype html><link rel="icon" href="data:,">
    <!-- <script src="gone.ts"></script> -->
    <script src="classic.js?v=2"></script>
    <script src='lib/my%20umd.js'></script>
    <script src="node_modules/old/old.js"></script>
    <script src="desktop.js"></script>
    <script type="importmap">{ "imports": { "engine": "./lib/engine.js" } }</script>
    <script type="module">import { sdk } from './inline.ts'; seen.mapped = sdk;</script>
    <script>seen.inline = shared + Umd.name</script>
    <script type="module" src="./one.mjs"></script>
    <script type=module src=/two.js></script>
    <script type="module" src="src/main.ts?v=3"></script>`,
  'classic.js': 'var seen = {}, shared = 010; with (Math) seen.classic = PI > 3;',
  'lib/my umd.js': `(function (root, make) { if (typeof exports === 'object') module.exports = make(require('none')); else root.Umd = make(); })(this, () => ({ name: 'umd' }));`,
  'node_modules/old/old.js': '(function (root) { root.seen.installed = true; })(this);',
  'desktop.js': `if (window.nw) require('fs'); seen.desktop = true;`,
  'lib/engine.js': `export const name = 'engine';`,
  'inline.ts': `import { name } from 'engine'; import { connect } from 'shardless/client'; export const sdk: string = name + typeof connect;`,
  'one.mjs': `import { state } from './state.js'; state.count++; new Worker('plain-worker.js').onmessage = ({ data }) => (seen.plainWorker = data);`,
  'two.js': `import { state } from '/state.js'; seen.modules = ++state.count;`,
  'state.js': 'export const state = { count: 0 };',
  'plain-worker.js': `importScripts('lib/my umd.js'); postMessage(Umd.name);`,
  'src/main.ts': `import './look.css'; import dot from './dot.png'; import './jobs/start.ts'; import { schema } from '../schema.js';
    const image = new Image(); image.onload = () => (seen.picture = image.width); image.src = dot;
    seen.style = getComputedStyle(document.body).color; seen.schema = schema.world.width;`,
  'src/look.css': 'body { color: rgb(1, 2, 3); background: url(dot.png), url(/src/dot.png); }',
  'src/dot.png': PNG,
  'src/jobs/start.ts': `new Worker(new URL('./job.ts', import.meta.url), { type: 'module' }).onmessage = ({ data }) => (seen.worker = data);`,
  'src/jobs/job.ts': `import { connect } from 'shardless/client'; postMessage(typeof connect as string);`,
  'level.tmj': '{}',
  'font.woff': 'font',
  'sound.bin': '0123456789',
  'help/index.html': 'help<script src="missing.ts"></script>',
  'schema.js': `import { defineSchema } from 'shardless';
    export const schema = defineSchema({ world: { width: 100, height: 100 }, interest: { radius: 10 }, avatar: 'player', entities: { player: {} } });`,
  'game.js': `import { defineGame } from 'shardless'; import { schema } from './schema.js'; import { player } from './rules/player.js';
    export default defineGame(schema, { entities: { player } });`,
  'rules/player.js': 'export const player = {};',
  '.env': 'secret',
  '.git/config.json': '{}',
  'tls.key': 'secret',
  'dump.rdb': 'secret',
  'token.txt': 'the secret of the tokens, which is long enough',
};

export async function writeFiles(folder: string, files) {
  for (const [name, content] of Object.entries(files)) {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await writeFile(join(folder, name), content);
  }
}
