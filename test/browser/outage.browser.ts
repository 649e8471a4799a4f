import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import type { Duplex } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { expect, onTestFinished, test } from 'vitest';
import { startDemo } from './demo-page.ts';
import { openInFirefox } from './firefox.ts';

/** By this many failures in a row, Firefox holds the next attempt at one path for 17 s or more. */
const FAILURES = 12;
const OUTAGE_MS = 1000 * Number(process.env.OUTAGE_SECONDS ?? 0);

test('Firefox goes on trying through a long outage, and gets back in', { timeout: 400_000 }, async (context) => {
  const { gateway } = await startDemo(context, 1);
  const { outputFiles } = await build({
    stdin: {
      contents: `import { connect } from '../../lib/client/index.ts';
        const client = await connect('/play', { timeoutMs: 60000 });
        client.on('status', (status) => fetch('/status/' + status));
        fetch('/status/' + client.status);`,
      resolveDir: fileURLToPath(new URL('.', import.meta.url)),
    },
    bundle: true,
    format: 'esm',
    write: false,
  });

  // A load balancer, which answers 502 while it has no gateway.
  let [status, down] = ['', false];
  const refusedAt: number[] = [];
  const links = new Set<Duplex>();
  const balancer = createServer(({ url }, response) => {
    if (url.startsWith('/status/')) status = url.slice('/status/'.length);
    const script = url === '/main.js';
    response.setHeader('content-type', script ? 'text/javascript' : 'text/html');
    response.end(script ? outputFiles[0].text : '<script type="module" src="/main.js"></script>');
  }).on('upgrade', ({ url, headers }, socket) => {
    socket.on('error', () => {});
    if (down) {
      refusedAt.push(performance.now());
      return socket.end('HTTP/1.1 502 Bad Gateway\r\n\r\n');
    }
    const upstream = connect(Number(new URL(gateway.url).port), '127.0.0.1').on('error', () => {});
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    upstream.write(`GET ${url} HTTP/1.1\r\n${lines.join('')}\r\n`);
    socket.pipe(upstream).pipe(socket);
    links.add(socket).add(upstream);
  });
  await once(balancer.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void balancer.close());
  onTestFinished(await openInFirefox(`http://127.0.0.1:${balancer.address().port}/`));
  await expect.poll(() => status, { timeout: 90_000 }).toBe('connected');

  down = true;
  const downAt = performance.now();
  for (const link of links) link.destroy();
  const longEnough = () => refusedAt.length > FAILURES && performance.now() - downAt >= OUTAGE_MS;
  await expect.poll(longEnough, { timeout: 200_000 }).toBe(true);
  expect(status).toBe('reconnecting');
  down = false;
  const upAt = performance.now();
  await expect.poll(() => status, { timeout: 90_000 }).toBe('connected');

  const longestGapMs = Math.max(...refusedAt.slice(1).map((at, i) => at - refusedAt[i]));
  const [outage, back, gap] = [upAt - downAt, performance.now() - upAt, longestGapMs].map((ms) =>
    (ms / 1000).toFixed(1),
  );
  await context.annotate(`back ${back} s after an outage of ${outage} s; at most ${gap} s between attempts`);
  // The client's own pause is at most 5 s.
  expect(longestGapMs).toBeLessThan(15_000);
});
