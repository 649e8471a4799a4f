// Installs the package as a user would, from a tarball and from a git URL, on the Node that runs this script.
// The tarball holds the working tree, and the git URL gives the last commit. --tarball-only leaves the latter out.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath, pathToFileURL } from 'node:url';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const COMMAND_MS = 600_000;
const SERVE_MS = 60_000;

const { devDependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
const env = { ...process.env, PATH: dirname(process.execPath) + delimiter + process.env.PATH };

function run(cwd, command, ...args) {
  execFileSync(command, args, { cwd, env, stdio: 'inherit', timeout: COMMAND_MS });
}

async function checkInstall(folder, source) {
  cpSync(join(ROOT, 'scripts/consumer'), folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ private: true, type: 'module' }));
  const install = (...names) => run(folder, 'npm', 'install', '--no-audit', '--no-fund', '--loglevel=error', ...names);
  install(source);
  const dev = ['npx', '--no', '--', 'shardless', 'dev', 'game.ts', '--port', '0'];
  await whileServing(folder, dev, (url) => run(folder, process.execPath, 'play.js', url));
  install(...['typescript', '@types/node'].map((name) => `${name}@${devDependencies[name]}`));
  const flags = '--strict --noEmit --skipLibCheck false --module nodenext --target es2023 --types node';
  run(folder, 'npx', '--no', '--', 'tsc', ...flags.split(' '), 'types.ts');
}

/** The tutorial's first steps, in a folder where the package is installed. */
async function checkInit(folder) {
  run(folder, 'npx', '--no', '--', 'shardless', 'init', 'my-game');
  const project = join(folder, 'my-game');
  run(project, 'npm', 'install', '--no-audit', '--no-fund', '--loglevel=error');
  run(project, 'npm', 'test');
  run(project, 'npm', 'run', 'check');
  await whileServing(project, ['npm', 'run', 'dev', '--', '--port', '0'], async (url, banner) => {
    const page = url.replace('ws', 'http');
    await checkPage(page, '<title>My game</title>');
    await checkPage(`${page}/main.ts`, 'Walk with the arrow keys');
    await checkPage(`${/Inspect +(\S+)/.exec(banner)[1]}main.ts`, 'Not in any region');
  });
  await whileServing(project, ['npx', '--no', '--', 'shardless', 'dev', '--port', '0'], (url) =>
    checkPage(`${url.replace('ws', 'http')}/main.ts`, 'drawWolf'),
  );
}

async function checkPage(url, expected) {
  const text = await (await fetch(url)).text();
  if (!text.includes(expected)) throw new Error(`${url} lacks "${expected}":\n${text.slice(0, 500)}`);
}

async function whileServing(folder, [command, ...args], check) {
  // In a process group of its own, so that a signal reaches the server under npx, as Ctrl-C does.
  const dev = spawn(command, args, {
    cwd: folder,
    env,
    detached: true,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const closed = once(dev, 'close');
  const signal = (name) => {
    try {
      process.kill(-dev.pid, name);
    } catch (error) {
      if (error.code !== 'ESRCH') throw error;
    }
  };
  const timer = setTimeout(() => signal('SIGKILL'), SERVE_MS);
  try {
    let banner = '';
    const url = await new Promise((resolve, reject) => {
      createInterface(dev.stdout).on('line', (line) => {
        banner += `${line}\n`;
        const match = /Connect +(ws:\S+)/.exec(line);
        if (match) resolve(match[1]);
      });
      closed.then(() => reject(new Error('shardless dev ended without saying where to connect.')), reject);
    });
    await check(url, banner);
  } finally {
    signal('SIGINT');
    await closed;
    clearTimeout(timer);
  }
}

const scratch = mkdtempSync(join(tmpdir(), 'shardless-package-'));
try {
  run(ROOT, 'npm', 'pack', '--loglevel=error', '--pack-destination', scratch);
  const sources = { tarball: join(scratch, readdirSync(scratch)[0]), git: `git+${pathToFileURL(join(ROOT, '.git'))}` };
  if (process.argv.includes('--tarball-only')) delete sources.git;
  for (const [name, source] of Object.entries(sources)) {
    await checkInstall(join(scratch, name), source);
    console.log(`On Node ${process.versions.node}, the ${name} install serves a client and its types check.`);
  }
  await checkInit(join(scratch, 'tarball'));
  console.log('A project made by init from the tarball installs, passes its tests and serves its page.');
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
