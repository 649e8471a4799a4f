import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { createLogger } from '../../services/host/logger.ts';

/** What a process prints when it logs and exits at once. */
function printed(options) {
  const script = `import { createLogger } from '${new URL('../../services/host/logger.ts', import.meta.url)}';
    const logger = createLogger(${JSON.stringify(options)});
    logger.debug({}, 'hidden');
    logger.info({ region: 3 }, 'loaded');
    logger.error({ err: new Error('boom') }, 'failed');
    process.exit();`;
  const flags = ['--import', 'tsx', '--input-type=module', '--eval', script];
  return execFileSync(process.execPath, flags, { encoding: 'utf8' }).trimEnd().split('\n');
}

test('logs JSON to a pipe', () => {
  expect(printed({ name: 'zone' }).map((line) => JSON.parse(line))).toMatchObject([
    { level: 'info', name: 'zone', region: 3, msg: 'loaded' },
    { level: 'error', err: { stack: expect.stringMatching(/boom\n +at /) } },
  ]);
});

test('logs one readable line, and the stack of an error', () => {
  const [first, ...rest] = printed({ name: 'zone', format: 'pretty' });
  expect(first).toMatch(/INFO \(zone\): loaded \{"region":3\}$/);
  expect(rest.join('\n')).toMatch(/ERROR \(zone\): failed.*Error: boom\n +at /s);
});

test('refuses an unknown level or format', () => {
  expect(() => createLogger({ level: 'loud' })).toThrow(expect.objectContaining({ name: 'SetupError' }));
  expect(() => createLogger({ format: 'xml' })).toThrow('pretty, json');
});
