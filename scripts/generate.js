// Writes the sources that are not committed, each into a folder named generated/.
import { spawnSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';

const ROOT = fileURLToPath(new URL('..', import.meta.url));

function protobufStubs() {
  const buf = createRequire(import.meta.url).resolve('@bufbuild/buf/bin/buf');
  const { status } = spawnSync(process.execPath, [buf, 'generate'], { cwd: ROOT, stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
}

protobufStubs();
