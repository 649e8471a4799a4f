import { once } from 'node:events';
import { createServer } from 'node:http';
import { SignJWT, UnsecuredJWT, exportJWK, generateKeyPair } from 'jose';
import { connect } from 'shardless/client';
import { startDev, startGateway } from 'shardless/server';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { silentLogger as logger } from '../../lib/runtime/logger.ts';
import { signToken } from '../../services/host/tokens.ts';
import { adminPage, metric, untilReady } from '../support/cluster.ts';
import { startProxy } from '../support/proxy.ts';
import { waitFor } from '../support/wait.ts';
import { recordingGame, schema } from './stage.ts';

const tokenSecret = 'a secret for these tests';
const rules = { tokenIssuer: 'studio', tokenAudience: 'game' };
const claims = { sub: 'ann', iss: 'studio', aud: 'game' };
const pairs = await Promise.all([0, 1, 2].map(() => generateKeyPair('ES256')));
const secretKey = new TextEncoder().encode(tokenSecret);
const sign = (more, key, header) => new SignJWT({ ...claims, ...more }).setProtectedHeader(header).sign(key);
const bySecret = (more, key = secretKey) => sign(more, key, { alg: 'HS256' });
const byKey = (more, key = pairs[0].privateKey) => sign(more, key, { alg: 'ES256', kid: 'key-0' });
const start = (options) => startDev(recordingGame().game, { port: 0, logger, ...rules, ...options });

async function join(url, options) {
  const client = await connect(url, { schema, ...options });
  onTestFinished(() => client.close());
  return client;
}

const keyServer = { status: 200, url: '' };
const keys = await Promise.all(
  [0, 1].map(async (i) => ({ ...(await exportJWK(pairs[i].publicKey)), kid: `key-${i}` })),
);
const http = createServer((request, response) => response.writeHead(keyServer.status).end(JSON.stringify({ keys })));
beforeAll(async () => {
  await once(http.listen(0, '127.0.0.1'), 'listening');
  keyServer.url = `http://127.0.0.1:${http.address().port}/jwks.json`;
});
afterAll(() => void http.close());

describe.each([
  ['a secret', () => ({ tokenSecret }), bySecret, new Uint8Array(32), byKey],
  ['a key set', () => ({ jwks: keyServer.url }), byKey, pairs[2].privateKey, bySecret],
])('tokens checked with %s', (_, options, token, wrongKey, otherKind) => {
  let dev;
  beforeAll(async () => void (dev = await start(options())));
  afterAll(() => dev.close());

  test('a good one names the player, and its claims reach the rules', async () => {
    expect((await join(dev.url, { token: await token() })).player).toBe('ann');
    const banned = await token({ sub: 'bob', banned: true });
    await expect(join(dev.url, { token: banned })).rejects.toMatchObject({ code: 'rejected', reason: 'banned' });
  });

  test.each([{ aud: ['other', 'game'] }, { aud: undefined, client_id: 'game' }])(
    '%j names the audience',
    async (more) => {
      expect((await join(dev.url, { token: await token(more) })).player).toBe('ann');
    },
  );

  test.each([
    ['expired', () => token({ exp: 1000 }), /has expired/],
    ['unsigned', () => new UnsecuredJWT(claims).encode(), /"alg"/],
    ['wrongly signed', () => token({}, wrongKey), /signature/],
    ['of another algorithm', () => otherKind(), /"alg"/],
    ['without sub', () => token({ sub: undefined }), /"sub"/],
    ['of another issuer', () => token({ iss: 'other' }), /"iss"/],
    ['for another audience', () => token({ aud: 'other' }), /"aud"/],
    ['for another audience, by this client', () => token({ aud: 'other', client_id: 'game' }), /"aud"/],
    ['of another client', () => token({ aud: undefined, client_id: 'other' }), /"client_id"/],
    ['for nobody', () => token({ aud: undefined }), /"aud"/],
    ['no JWT', () => 'hello', /JWS/],
  ])('one that is %s is unauthorized', async (_, token, reason) => {
    await expect(join(dev.url, { token })).rejects.toMatchObject({
      code: 'unauthorized',
      reason: expect.stringMatching(reason),
    });
  });
});

async function ownDev(options) {
  const dev = await start(options);
  onTestFinished(() => dev.close());
  return dev;
}

test('a token that names no key is tried against each of the key set', async () => {
  const { url } = await ownDev({ jwks: keyServer.url });
  const token = (pair, more) => sign(more, pairs[pair].privateKey, { alg: 'ES256' });
  expect((await join(url, { token: await token(1) })).player).toBe('ann');
  await expect(join(url, { token: await token(2) })).rejects.toThrow(/signature/);
  await expect(join(url, { token: await token(1, { exp: 1000 }) })).rejects.toThrow(/has expired/);
});

test('a gateway that has no keys says so, and a client keeps trying until it has', async () => {
  keyServer.status = 503;
  onTestFinished(() => void (keyServer.status = 200));
  const warnings = [];
  const dev = await ownDev({
    jwks: `${keyServer.url}?secret`,
    logger: { ...logger, warn: (fields) => warnings.push(fields) },
  });
  const joining = join(dev.url, { token: await byKey() });
  await waitFor(() => metric(dev, 'shardless_refusals_total{reason="unavailable"}'), 'a refusal');
  expect(await adminPage(dev, '/readyz')).toEqual({ status: 503, text: expect.stringMatching(/key set.*503/) });
  expect((await adminPage({ adminPort: dev.port }, '/')).status).toBe(503);
  expect(await metric(dev, 'shardless_key_set_failures_total')).toBeGreaterThan(0);
  expect(warnings).toEqual([{ jwks: keyServer.url, cause: 'HTTP status 503', times: 1 }]);
  keyServer.status = 200;
  expect((await joining).player).toBe('ann');
  await untilReady(dev, { adminPort: dev.port });
});

test.each([
  [{ tokenIssuer: undefined, tokenAudience: undefined }, ['--token-issuer and --token-audience']],
  [{ tokenAudience: undefined }, ['--token-audience']],
  [{}, []],
])('a key set with %o warns of %j', async (options, flags) => {
  const warnings = [];
  await ownDev({ jwks: keyServer.url, ...options, logger: { ...logger, warn: (_, text) => warnings.push(text) } });
  expect(warnings.map((text) => text.split('Pass ')[1])).toEqual(flags);
});

test('a reconnect keeps a guest its avatar, and asks a token function again, even after it fails', async () => {
  const dev = await ownDev({ tokenSecret });
  const proxy = await startProxy(dev.port);
  let calls = 0;
  const token = async () => {
    if (++calls === 2) throw new Error('the login service is down');
    return signToken('ann', { tokenSecret, ...rules }, 60);
  };
  onTestFinished(() => proxy.stop());
  const url = `ws://127.0.0.1:${proxy.port}`;
  const clients = [await join(url, { token }), await join(url)];
  const ids = clients.map(({ self }) => self.id);
  proxy.cut();
  await waitFor(() => calls === 3, 'a third token');
  await Promise.all(clients.map((client) => client.command('add', { n: 1 })));
  expect(clients.map(({ self }) => self.id)).toEqual(ids);
});

test("a guest's secret names its avatar, and stays out of its name", async () => {
  const { url } = await ownDev();
  const guest = 'sixteen-letters!';
  const [first, other, again] = [await join(url, { guest }), await join(url), await join(url, { guest })];
  expect(again.self.id).toBe(first.self.id);
  expect(other.self.id).not.toBe(first.self.id);
  expect(first.player).not.toContain(guest);
  await expect(join(url, { guest: 'short' })).rejects.toMatchObject({ code: 'unauthorized' });
  await expect(join(url, { token: () => Promise.reject(new Error('down')) })).rejects.toThrow(/function failed: down/);
});

test.each([
  [{}, /could admit nobody/],
  [{ tokenSecret: 'short' }, /16 characters or more/],
  [{ jwks: 'keys.json' }, /must be a URL/],
  [{ tokenSecret, jwks: 'keys.json' }, /not both/],
])('a gateway refuses to start with %j', async (options, message) => {
  await expect(startGateway({ ...options, redis: '://', port: 0, logger })).rejects.toThrow(message);
});
