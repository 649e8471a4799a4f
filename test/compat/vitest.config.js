import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

// Apart from `npm test`, which needs neither the git history nor a registry.
export default defineConfig({
  root: fileURLToPath(new URL('../..', import.meta.url)),
  test: {
    include: ['test/compat/*.compat.ts'],
    globalSetup: ['test/support/build.ts', 'test/compat/rig/set-up.ts'],
    // Node loads each build as it is, with no transform.
    server: { deps: { external: [/\.js$/] } },
    // This one prints whether each mix worked or refused.
    reporters: ['verbose'],
    fileParallelism: false,
    maxConcurrency: 2,
    testTimeout: 180_000,
  },
});
