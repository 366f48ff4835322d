import { defineConfig } from 'vitest/config';

const globalSetup = ['test/support/build.ts'];

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['test/cluster/**'],
          // The core is pure, so the files of one worker can share its modules and load them only once.
          isolate: false,
          testTimeout: 120_000,
          hookTimeout: 120_000,
          globalSetup,
        },
      },
      {
        test: {
          name: 'cluster',
          include: ['test/cluster/**/*.test.ts'],
          testTimeout: 900_000,
          hookTimeout: 600_000,
          // Each file starts its own control plane.
          fileParallelism: false,
          globalSetup,
        },
      },
    ],
  },
});
