import { once } from 'node:events';
import { SignJWT, UnsecuredJWT } from 'jose';
import { connect } from 'shardless/client';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { Cluster, metric, untilReady } from '../support/cluster.ts';
import { PATIENCE_MS } from '../support/node-process.ts';
import { startRedis } from '../support/redis.ts';
import { waitFor } from '../support/wait.ts';
import { besiege } from './abuse/siege.ts';
import { GAME } from './rescale/steps.ts';

const SECRET = 'the secret of the tokens';

let redis;
beforeAll(async () => void (redis = await startRedis()));
afterAll(() => redis.stop());

const refusals = (gateway, reason) => metric(gateway, `shardless_refusals_total{reason="${reason}"}`);

async function world(context, options) {
  const cluster = await Cluster.create(context, redis);
  const [gateway] = await Promise.all([cluster.startGateway(options), cluster.startZone(GAME)]);
  await untilReady(gateway);
  return gateway;
}

describe.concurrent('bad clients', () => {
  // Rates and memory are a matter for `npm run bench:abuse`.
  test.for(['uws', 'ws'])('on %s are closed and counted, while honest ones play on', async (engine, context) => {
    const { gateway, honest, hostile } = await besiege(context, await Cluster.create(context, redis), engine, 20);
    for (const reason of ['flood', 'malformed', 'oversized', 'ack']) {
      await waitFor(() => refusals(gateway, reason), `a refusal as ${reason}`, PATIENCE_MS);
    }
    await honest.playOn();
    expect([await honest.audit(), gateway.stderr, hostile.stderr]).toEqual([[], '', '']);
  });

  test('expired, unsigned and wrongly signed tokens are refused', async (context) => {
    const gateway = await world(context, { env: { SHARDLESS_TOKEN_SECRET: SECRET } });
    const signed = (secret, expires) =>
      new SignJWT({ sub: 'ann' })
        .setProtectedHeader({ alg: 'HS256' })
        .setExpirationTime(expires)
        .sign(Buffer.from(secret));
    const good = await signed(SECRET, '1h');
    const [header, , signature] = good.split('.');
    for (const [token, reason] of [
      [await signed(SECRET, '1h ago'), /expired/],
      [new UnsecuredJWT({ sub: 'ann' }).encode(), /alg/],
      [await signed('another secret altogether', '1h'), /signature/],
      [[header, Buffer.from('{"sub":"bob"}').toString('base64url'), signature].join('.'), /signature/],
      ['', /token/],
    ]) {
      await expect(connect(gateway.url, { token })).rejects.toMatchObject({
        code: 'unauthorized',
        reason: expect.stringMatching(reason),
      });
    }
    expect(await refusals(gateway, 'unauthorized')).toBe(5);
    await (await connect(gateway.url, { token: good })).close();
  });

  test('the flags for origins, addresses and the total reach the door', async (context) => {
    const args = ['--origins', 'https://game.example, localhost:5173', '--max-per-address', '1', '--trust-proxy', '1'];
    const gateway = await world(context, { args: [...args, '--max-clients', '2'] });
    const open = (headers) => {
      const socket = new WebSocket(gateway.url, { headers });
      context.onTestFinished(() => socket.terminate());
      return socket;
    };
    const codeFor = async (headers) => (await once(open(headers), 'close'))[0];
    expect(await codeFor({ origin: 'https://evil.example' })).toBe(4020);
    await once(open({ origin: 'http://localhost:5173', 'x-forwarded-for': '203.0.113.7' }), 'open');
    expect(await codeFor({ 'x-forwarded-for': '203.0.113.7' })).toBe(4019);
    const last = await connect(gateway.url);
    context.onTestFinished(() => last.close());
    await expect(connect(gateway.url, { timeoutMs: 2000 })).rejects.toThrow(/the gateway is full/);
  });

  test('a server that is no gateway gets a clear error', async (context) => {
    const echo = new WebSocketServer({ host: '127.0.0.1', port: 0 });
    echo.on('connection', (socket) => socket.on('message', (data) => socket.send(data)));
    await once(echo, 'listening');
    context.onTestFinished(() => echo.close());
    await expect(connect(`127.0.0.1:${echo.address().port}`)).rejects.toThrow(/the server is no gateway/);
  });
});
