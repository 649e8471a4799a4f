// Writes the sources that are not committed, each into a folder named generated/.
import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const ROOT = fileURLToPath(new URL('..', import.meta.url));

function protobufStubs() {
  const buf = createRequire(import.meta.url).resolve('@bufbuild/buf/bin/buf');
  const { status } = spawnSync(process.execPath, [buf, 'generate'], { cwd: ROOT, stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
}

/** The store's Lua files go in a module, so that the package still works when a back end bundles it. */
function storeScripts() {
  const store = join(ROOT, 'lib/store');
  const sourcesIn = (folder) => {
    const files = readdirSync(join(store, folder)).filter((file) => file.endsWith('.lua'));
    const read = (file) => readFileSync(join(store, folder, file), 'utf8').replaceAll('\r\n', '\n');
    return JSON.stringify(Object.fromEntries(files.map((file) => [file.slice(0, -4), read(file)])), null, 2);
  };
  mkdirSync(join(store, 'generated'), { recursive: true });
  writeFileSync(
    join(store, 'generated/sources.ts'),
    `export const PARTS = ${sourcesIn('scripts/parts')};\n\nexport const SCRIPTS = ${sourcesIn('scripts')};\n`,
  );
}

protobufStubs();
storeScripts();
