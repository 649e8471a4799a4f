import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

export interface RedisBinary {
  command: string;
  env: NodeJS.ProcessEnv;
}

const run = promisify(execFile);
const CACHE = fileURLToPath(new URL('../../.cache/', import.meta.url));
const SOURCES = { 'redis-debian': unpackDebian, 'redis-conda-forge': unpackCondaForge };

export async function binaryOnPath(): Promise<RedisBinary | undefined> {
  const binary = { command: 'redis-server', env: process.env };
  return (await isUsable(binary)) ? binary : undefined;
}

/** A build in `.cache/`, fetched if need be. It installs nothing on the machine and needs no root. */
export async function unpackedBinary(): Promise<RedisBinary> {
  for (const name of Object.keys(SOURCES)) {
    const binary = await binaryIn(join(CACHE, name));
    if (binary) return binary;
  }
  const failures: string[] = [];
  await mkdir(CACHE, { recursive: true });
  for (const [name, unpack] of Object.entries(SOURCES)) {
    // Each worker unpacks on its own and the first rename wins: nobody sees half a build, and no lock can go stale.
    const scratch = await mkdtemp(join(CACHE, `${name}-`));
    const [draft, home] = [join(scratch, 'root'), join(CACHE, name)];
    try {
      await unpack(draft, scratch);
      if (!(await binaryIn(draft))) throw new Error('its build is older than 7.0, or does not run here');
      await rename(draft, home).catch(() => {});
      const binary = await binaryIn(home);
      if (binary) return binary;
      throw new Error(`${home} is damaged: delete it`);
    } catch (error) {
      failures.push(`${name}: ${(error as Error).message.trim()}`);
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  }
  throw new Error(
    'These tests need redis-server 7.0 or later on the PATH: "apt-get install redis-server" or "brew install redis". ' +
      `Unpacking one failed.\n${failures.join('\n')}`,
  );
}

async function binaryIn(root: string): Promise<RedisBinary | undefined> {
  const command = ['usr/bin', 'bin'].map((folder) => join(root, folder, 'redis-server')).find(existsSync);
  if (!command) return undefined;
  const libraries: string[] = [];
  for (const folder of ['usr/lib', 'lib'].map((name) => join(root, name)).filter(existsSync)) {
    for (const name of await readdir(folder)) if (name.includes('-linux-')) libraries.push(join(folder, name));
  }
  const binary = { command, env: { ...process.env, LD_LIBRARY_PATH: libraries.join(':') } };
  return (await isUsable(binary)) ? binary : undefined;
}

async function isUsable({ command, env }: RedisBinary): Promise<boolean> {
  const { stdout } = await run(command, ['--version'], { env }).catch(() => ({ stdout: '' }));
  return Number(/v=(\d+)/.exec(stdout)?.[1]) >= 7;
}

async function unpackDebian(root: string, scratch: string): Promise<void> {
  const download = async (options: string[]): Promise<void> => {
    const { stdout } = await run('apt-cache', [...options, 'depends', 'redis-tools'], {
      env: { ...process.env, LC_ALL: 'C' },
    });
    // The C library has to match the machine's loader.
    const libraries = [...stdout.matchAll(/Depends: (lib\S+)/g)].map(([, name]) => name).filter((n) => n !== 'libc6');
    await run('apt-get', [...options, 'download', 'redis-server', 'redis-tools', ...libraries], { cwd: scratch });
  };
  await download([]).catch(async () => {
    // The machine's package lists are missing or stale, and only root may refresh those.
    const lists = join(scratch, 'lists');
    await mkdir(join(lists, 'partial'), { recursive: true });
    const options = ['-o', `Dir::State::Lists=${lists}`, '-o', `Dir::Cache=${scratch}`];
    await run('apt-get', [...options, 'update']);
    await download(options);
  });
  for (const name of await readdir(scratch)) {
    if (name.endsWith('.deb')) await run('dpkg', ['-x', join(scratch, name), root]);
  }
}

async function unpackCondaForge(root: string): Promise<void> {
  await run('micromamba', ['create', '-y', '-p', root, '--override-channels', '-c', 'conda-forge', 'redis-server>=7']);
}
