import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { useChromium } from './chromium.ts';

const browser = useChromium();

test('on an https page, ws:// is refused with its cause, and an address with no scheme is wss://', async () => {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL('../../lib/client/index.ts', import.meta.url))],
    bundle: true,
    globalName: 'sdk',
    write: false,
  });
  const page = await browser.window('about:blank');
  // The browser resolves no name, so nothing here leaves it.
  await page.route('https://game.test/', (route) =>
    route.fulfill({ contentType: 'text/html', body: `<script>${outputFiles[0].text}</script>` }),
  );
  await page.goto('https://game.test/');
  const failure = (address) => page.evaluate((address) => sdk.connect(address).catch(String), address);

  expect(await failure('ws://game.test')).toMatch(/^ShardlessError: .*constructor threw SecurityError.*needs a wss:/);
  expect(await failure('game.test:7700')).toContain('could not connect to wss://game.test:7700/');
  expect(await failure('/play')).toContain('could not connect to wss://game.test/play');
});
