import { existsSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Buildah } from './buildah.ts';
import { standInImage } from './debian.ts';
import { CACHE, ROOT, run } from './programs.ts';

/** Vitest's global set-up. It builds the image once, for all of the tests. */
export default async function setUp({ provide }) {
  if (process.getuid?.() !== 0) throw new Error('These tests make Linux namespaces, so they must run as root.');
  if (!['deploy', 'node24'].every((name) => existsSync(join(CACHE, name, 'bin'))))
    throw new Error('These tests need the programs that .ci/install puts in .cache/. Run that first.');

  const scratch = await mkdtemp(join(tmpdir(), 'shardless-deploy-'));
  const cleanUp = async () => void (await run(['rm', '-rf', '--one-file-system', scratch]));
  try {
    const buildah = new Buildah(scratch);
    provide('scratch', scratch);
    provide('standIn', await standInImage());
    await buildah.makeBase();
    provide('image', await buildah.build(ROOT));
  } catch (error) {
    await cleanUp();
    throw error;
  }
  return cleanUp;
}
