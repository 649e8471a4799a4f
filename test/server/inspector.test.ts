import { get } from 'node:http';
import { startDev } from 'shardless/server';
import { expect, onTestFinished, test } from 'vitest';
import game from '../../examples/starter/game.ts';
import { silentLogger } from '../../lib/runtime/logger.ts';

test.each([undefined, ''])('with the secret %j, the inspector answers only to loopback names', async (secret) => {
  const dev = await startDev(game, { port: 0, adminPort: 0, inspectorSecret: secret, logger: silentLogger });
  onTestFinished(() => dev.close());
  const statusAs = (host: string) =>
    new Promise((resolve, reject) => {
      const url = `http://127.0.0.1:${dev.adminPort}/inspector/world`;
      get(url, { headers: { host } }, (response) => resolve(response.resume().statusCode)).on('error', reject);
    });
  expect([await statusAs('localhost'), await statusAs('game.example')]).toEqual([200, 401]);
});
