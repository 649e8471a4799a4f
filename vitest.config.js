import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const source = (path) => fileURLToPath(new URL(path, import.meta.url));

/** These have a command of their own, which keeps `npm test` short. */
const UNDER_FAULTS = [
  'test/processes/faults.test.ts',
  'test/processes/redis-cluster.test.ts',
  'test/processes/repartition.test.ts',
  'test/processes/rescale.test.ts',
  'test/processes/security.test.ts',
  'test/processes/shards.test.ts',
  'test/processes/social.test.ts',
  'test/processes/spaces.test.ts',
  'test/processes/udp.test.ts',
  'test/processes/rotation.test.ts',
  'test/processes/support.test.ts',
  'test/processes/views.test.ts',
  'test/processes/abuse.test.ts',
];

/** These keep real time, so each file gets the machine to itself. */
const realTime = (name, groupOrder, files) => ({
  extends: true,
  test: {
    name,
    ...files,
    globalSetup: 'test/support/build.ts',
    fileParallelism: false,
    maxConcurrency: 4,
    sequence: { groupOrder },
  },
});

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
      realTime('processes', 1, { include: ['test/processes/**/*.test.ts'], exclude: UNDER_FAULTS }),
      realTime('faults', 2, { include: UNDER_FAULTS }),
    ],
  },
});
