import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import common from '../../vitest.config.js';

// Apart from `npm test`, which needs no .NET.
export default defineConfig({
  root: fileURLToPath(new URL('../..', import.meta.url)),
  resolve: common.resolve,
  test: {
    include: ['test/csharp/*.csharp.ts'],
    globalSetup: ['test/support/build.ts', 'test/csharp/set-up.ts'],
    fileParallelism: false,
    isolate: false,
    testTimeout: 180_000,
  },
});
