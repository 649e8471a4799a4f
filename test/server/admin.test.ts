import { Gauge, Registry } from 'prom-client';
import { expect, onTestFinished, test } from 'vitest';
import { startAdmin } from '../../services/host/admin.ts';

async function start(options = {}) {
  const defaults = { host: '127.0.0.1', port: 0, registry: new Registry(), isReady: () => true };
  const admin = await startAdmin({ ...defaults, ...options });
  onTestFinished(() => admin.close());
  const request = (path) => fetch(`http://127.0.0.1:${admin.port}${path}`);
  const get = (path) => request(path).then(async (response) => [response.status, await response.text()]);
  return { admin, request, get };
}

test('serves metrics, health and readiness', async () => {
  const registry = new Registry();
  new Gauge({ name: 'shardless_clients', help: 'Clients', registers: [registry] }).set(3);
  let ready = 'waiting for Redis';
  const { get, request } = await start({ registry, isReady: () => ready });
  expect(await get('/metrics?x=1')).toEqual([200, expect.stringContaining('shardless_clients 3')]);
  expect((await request('/metrics')).headers.get('content-type')).toBe(registry.contentType);
  expect(await get('/healthz')).toEqual([200, 'ok\n']);
  expect(await get('/readyz')).toEqual([503, 'waiting for Redis\n']);
  ready = true;
  expect(await get('/readyz')).toEqual([200, 'ready\n']);
});

test('offers other paths to the route, survives its throw, and closes despite its open response', async () => {
  const { admin, get, request } = await start({
    route({ url }, response) {
      if (url === '/broken') throw new Error('broken');
      if (url === '/stream') response.write('first');
      return url === '/stream';
    },
  });
  expect(await get('/broken')).toEqual([500, 'broken\n']);
  expect((await get('/missing'))[0]).toBe(404);
  const stream = await request('/stream');
  await admin.close();
  await expect(stream.text()).rejects.toThrow();
});

test('a port in use says to pass --admin-port', async () => {
  const { port } = (await start()).admin;
  const failure = { name: 'SetupError', message: expect.stringMatching(`port ${port} .*--admin-port`) };
  await expect(start({ port })).rejects.toMatchObject(failure);
});
