import { existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { CACHE, run } from './programs.ts';
import type { Image } from './container.ts';

/** A root file system of Debian 13, which is made once and kept in .cache/. */
export async function debian(packages: string[] = []): Promise<string> {
  const root = join(CACHE, ['debian13', ...packages].join('+'));
  if (existsSync(root)) return root;
  const draft = `${root}.draft`;
  await run(['rm', '-rf', '--one-file-system', draft]);
  const include = packages.map((name) => `--include=${name}`);
  // In a mount namespace, so that an interrupted run leaves nothing mounted.
  await run(['unshare', '--mount', 'mmdebstrap', '--variant=apt', ...include, 'trixie', draft]);
  await rename(draft, root);
  return root;
}

/** Debian's builds stand in for the images of Redis, HAProxy and Prometheus, with those images' data folders. */
export async function standInImage(): Promise<Image> {
  const root = await debian(['haproxy', 'prometheus', 'redis-server']);
  await rm(join(root, 'etc/prometheus'), { recursive: true, force: true });
  for (const [folder, owner] of Object.entries({ '/data': 'redis', '/prometheus': 'nobody' })) {
    await mkdir(join(root, folder), { recursive: true });
    await run(['chroot', root, 'chown', owner, folder]);
  }
  return { root, config: { Env: ['PATH=/usr/sbin:/usr/bin'], WorkingDir: '/', User: '0:0' } };
}
