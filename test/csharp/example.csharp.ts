import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cp, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { assemblyOf, build, DOTNET, DOTNET_ENV } from '../../bench/csharp/dotnet.ts';
import { ROOT } from '../docs/pages.ts';
import { Cluster, metric, untilReady } from '../support/cluster.ts';
import { PATIENCE_MS } from '../support/node-process.ts';
import { waitFor } from '../support/wait.ts';

test("the console example plays the demo on a real cluster, through a gateway's death and a patch", async (context) => {
  build('examples/csharp');
  const cluster = await Cluster.create(context);
  await cp(join(ROOT, 'examples/demo'), join(cluster.dir, 'patch'), { recursive: true });
  const schema = await readFile(join(ROOT, 'examples/demo/schema.ts'), 'utf8');
  const patched = schema
    .replace('defineSchema({', '$& version: 2, oldestClient: 1,')
    .replace(/^ {4}player: \{/m, '$& level: t.int(1, 99),')
    .replace('commands: {', '$& wave: {},');
  await cluster.write('patch/schema.ts', patched);
  const zones = await Promise.all([1, 2].map(() => cluster.startZone(join(ROOT, 'examples/demo/game.ts'))));
  const gateways = await Promise.all([1, 2].map(() => cluster.startGateway()));
  await untilReady(...gateways);

  const example = spawn(DOTNET, [assemblyOf('Shardless.Example'), ...gateways.map(({ url }) => url)], {
    env: DOTNET_ENV,
  });
  context.onTestFinished(() => void example.kill('SIGKILL'));
  let output = '';
  for (const stream of [example.stdout, example.stderr]) stream.on('data', (text) => (output += text));
  const greetings = () => Array.from(output.matchAll(/Sharp says: Hello (\d+)/g), ([, round]) => Number(round));
  async function playsOn() {
    const before = greetings().length;
    await waitFor(() => greetings().length > before + 2, `more greetings after:\n${output}`, PATIENCE_MS);
  }

  await playsOn();
  const held = await Promise.all(gateways.map((gateway) => metric(gateway, 'shardless_clients')));
  await gateways[held.indexOf(1)].stop('SIGKILL');
  await playsOn();
  await Promise.all(zones.map(() => cluster.startZone(join(cluster.dir, 'patch/game.ts'), { args: ['--upgrade'] })));
  await waitFor(() => output.includes('Patched, and this build is outdated'), 'the patch', PATIENCE_MS);
  await playsOn();
  example.kill('SIGINT');

  expect(await once(example, 'close')).toEqual([0, null]);
  expect(output.match(/^(Connected|Reconnecting|Patched|Closed)/gm)).toEqual([
    'Connected',
    'Reconnecting',
    'Connected',
    'Patched',
    'Closed',
  ]);
  // An event for those nearby may be lost with a gateway, but no command runs twice.
  expect(greetings()).toEqual([...new Set(greetings())].sort((a, b) => a - b));
});
