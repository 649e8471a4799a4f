import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { expect, test } from 'vitest';

test('the client bundles for a browser, from its own code alone, in at most 32 kB gzipped', async ({ annotate }) => {
  const { outputFiles, metafile, warnings } = await build({
    absWorkingDir: fileURLToPath(new URL('../..', import.meta.url)),
    entryPoints: ['lib/client/index.ts'],
    platform: 'browser',
    format: 'esm',
    target: 'es2022',
    bundle: true,
    minify: true,
    write: false,
    metafile: true,
  });
  const bytes = gzipSync(outputFiles[0].contents).length;
  await annotate(`${bytes} bytes gzipped`);
  expect(warnings).toEqual([]);
  expect(Object.keys(metafile.inputs).filter((file) => !file.startsWith('lib/'))).toEqual([]);
  expect(Object.values(metafile.outputs)[0].imports).toEqual([]);
  expect(outputFiles[0].text).not.toMatch(/["'`]node:|\bBuffer\b|\brequire\(/);
  expect(bytes).toBeLessThanOrEqual(32_000);
});
