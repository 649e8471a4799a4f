import { once } from 'node:events';
import { createServer } from 'node:http';
import { exportJWK, generateKeyPair } from 'jose';
import { expect, onTestFinished, test } from 'vitest';
import { silentLogger } from '../../lib/runtime/logger.ts';
import { KEY_SET_LIMITS, KeySet } from '../../services/host/key-set.ts';
import { waitFor } from '../support/wait.ts';

const key = await exportJWK((await generateKeyPair('ES256')).publicKey);
const serving =
  (...kids) =>
  (response) =>
    response.end(JSON.stringify({ keys: kids.map((kid) => ({ ...key, kid })) }));

async function start() {
  const state = { answer: serving('old'), fetches: 0, failures: 0, now: 0, timer: null };
  const server = createServer((_, response) => (state.fetches++, state.answer(response)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const clock = { now: () => state.now, after: (ms, run) => ((state.timer = { ms, run }), () => (state.timer = null)) };
  const url = new URL(`http://127.0.0.1:${server.address().port}`);
  const keys = new KeySet(url, { clock, logger: silentLogger, onFailure: () => state.failures++ });
  onTestFinished(() => (keys.close(), void server.close()));
  const settled = () => waitFor(() => state.timer, 'the fetch');
  await settled();
  const find = (kid) =>
    keys.find({ alg: 'ES256', kid }).then(
      () => 'found',
      (error) => error.closeCause ?? 'unknown',
    );
  return { state, keys, find, refresh: () => (state.timer.run(), settled()) };
}

test.each([
  ['an error', (response) => response.writeHead(500).end()],
  ['a redirect', (response) => response.writeHead(302, { location: '/' }).end()],
  ['a page', (response) => response.end('<html>')],
  ['other JSON', (response) => response.end('{"jwks_uri":"elsewhere"}')],
  ['no keys', serving()],
  ['a reset', (response) => response.destroy()],
])('after %s the last keys serve, until a fetch withdraws them', async (_, answer) => {
  const { state, keys, find, refresh } = await start();
  state.answer = answer;
  expect((await refresh()).ms).toBe(KEY_SET_LIMITS.retryMs);
  expect([state.failures, keys.readiness()]).toEqual([1, true]);
  expect([await find('old'), await find('new')]).toEqual(['found', 'unavailable']);
  state.answer = serving('new');
  expect((await refresh()).ms).toBe(KEY_SET_LIMITS.refreshMs);
  expect([await find('old'), await find('new')]).toEqual(['unknown', 'found']);
});

test('a new key is fetched at once, and unknown ones cannot flood the server', async () => {
  const { state, find } = await start();
  state.answer = serving('new');
  expect(await Promise.all([find('new'), find('new')])).toEqual(['found', 'found']);
  for (let i = 0; i < 20; i++) expect(await find(`junk ${i}`)).toBe('unknown');
  expect(state.fetches).toBe(2);
  state.now += KEY_SET_LIMITS.missGapMs;
  state.answer = serving('newer');
  expect(await find('newer')).toBe('found');
});
