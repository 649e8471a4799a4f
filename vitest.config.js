import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const source = (path) => fileURLToPath(new URL(path, import.meta.url));

export default defineConfig({
  resolve: {
    alias: [
      { find: /^shardless$/, replacement: source('lib/schema/index.ts') },
      { find: 'shardless/client', replacement: source('lib/client/index.ts') },
      { find: 'shardless/server', replacement: source('services/host/index.ts') },
      { find: 'shardless/testing', replacement: source('tools/testing/index.ts') },
    ],
  },
  test: {
    testTimeout: 60_000,
    hookTimeout: 120_000,
    projects: [
      {
        extends: true,
        test: {
          name: 'memory',
          include: ['test/**/*.test.ts'],
          exclude: ['test/processes/**'],
          maxWorkers: '100%',
          // Files share a worker's modules, so the cluster's code is loaded and optimised once.
          isolate: false,
        },
      },
      {
        extends: true,
        // These keep real time, so each file gets the machine to itself.
        test: {
          name: 'processes',
          include: ['test/processes/**/*.test.ts'],
          globalSetup: 'test/support/build.ts',
          fileParallelism: false,
          maxConcurrency: 4,
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
