import { once } from 'node:events';
import { networkInterfaces } from 'node:os';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket } from 'ws';
import { listen } from '../../services/gateway/transport/listen.ts';
import { loadUws } from '../../services/gateway/transport/uws-module.ts';
import { freePort } from '../support/ports.ts';
import { waitFor } from '../support/wait.ts';

const uwsLoads = !(loadUws() instanceof Error);
const hasIPv6 = Object.values(networkInterfaces())
  .flat()
  .some(({ address }) => address === '::1');
const until = (condition) => waitFor(condition, String(condition), 10_000);

async function start(engine, options = {}, onAccept = () => {}) {
  const accepted = [];
  const transport = await listen(
    {
      host: '127.0.0.1',
      port: 0,
      maxMessageBytes: 1000,
      maxBufferedBytes: 200_000,
      accept(socket) {
        const server = { socket, messages: [], codes: [], controls: [] };
        accepted.push(server);
        onAccept(socket);
        return {
          message: (bytes) => server.messages.push([...bytes]),
          control: () => server.controls.push(1),
          closed: (code) => server.codes.push(code),
        };
      },
      page(path) {
        if (path === '/broken') throw new Error('broken');
        if (path === '/bytes') return { contentType: 'image/png', body: new Uint8Array([9, 1, 2, 9]).subarray(1, 3) };
        return path === '/' ? { contentType: 'text/html', body: 'héllo' } : undefined;
      },
      ...options,
    },
    engine,
  );
  onTestFinished(() => transport.close());

  async function join(path = '/', host = '127.0.0.1', headers = {}) {
    const index = accepted.length;
    const client = new WebSocket(`ws://${host}:${transport.port}${path}`, { headers });
    onTestFinished(() => client.terminate());
    const received = [];
    client.on('message', (data, isBinary) => received.push(isBinary ? data : 'text'));
    const closed = new Promise((resolve) => client.on('close', (code, reason) => resolve([code, String(reason)])));
    await once(client, 'open');
    await until(() => accepted.length > index);
    return { client, received, closed, ...accepted[index] };
  }
  return { transport, join, get: (path, init) => fetch(`http://127.0.0.1:${transport.port}${path}`, init) };
}

/** Sends numbered messages from one reused buffer until one is dropped, and returns how many were taken. */
function fill(socket) {
  const bytes = new Uint8Array(60_000);
  for (let count = 0; count < 2000; count++) if (!socket.send(bytes.fill(count))) return count;
  throw new Error('nothing was dropped');
}

describe('choosing an engine', () => {
  test('prefers uWS, and falls back to ws', async () => {
    if (process.versions.node.startsWith('20.') && process.report.getReport().header.glibcVersionRuntime) {
      expect(uwsLoads).toBe(true);
    }
    expect((await start(undefined)).transport.engine).toBe(uwsLoads ? 'uws' : 'ws');
  });

  test('a forced engine is used, or says how to install it', async () => {
    expect((await start('ws')).transport.engine).toBe('ws');
    if (uwsLoads) expect((await start('uws')).transport.engine).toBe('uws');
    else await expect(start('uws')).rejects.toThrow(/npm install uNetworking.*--allow-git.*--engine ws/);
    await expect(start('turbo')).rejects.toMatchObject({ name: 'SetupError' });
  });
});

describe.each(uwsLoads ? ['uws', 'ws'] : ['ws'])('%s behind a site', (engine) => {
  test('takes 12 kB of cookies', async () => {
    const { client } = await (await start(engine)).join('/', '127.0.0.1', { cookie: 'a'.repeat(12_000) });
    expect(client.readyState).toBe(WebSocket.OPEN);
  });

  test('answers health checks by readiness, where no page is in the way', async () => {
    let ready = false;
    const [bare, site] = [
      await start(engine, { isReady: () => ready, page() {} }),
      await start(engine, { isReady: () => ready }),
    ];
    const statuses = async () =>
      (
        await Promise.all([bare.get('/'), bare.get('/readyz'), site.get('/'), site.get('/readyz'), bare.get('/other')])
      ).map(({ status }) => status);
    expect(await statuses()).toEqual([503, 503, 200, 503, 404]);
    ready = true;
    expect(await statuses()).toEqual([200, 200, 200, 200, 404]);
  });
});

test('both engines get one limit on headers', async () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  const statusFor = async (bytes) =>
    (await (await start('ws')).get('/', { headers: { cookie: 'a'.repeat(bytes) } })).status;
  vi.stubEnv('UWS_HTTP_MAX_HEADERS_SIZE', undefined);
  loadUws();
  expect([process.env.UWS_HTTP_MAX_HEADERS_SIZE, await statusFor(20_000)]).toEqual(['16384', 431]);
  vi.stubEnv('UWS_HTTP_MAX_HEADERS_SIZE', '32768');
  loadUws();
  expect([process.env.UWS_HTTP_MAX_HEADERS_SIZE, await statusFor(20_000)]).toEqual(['32768', 200]);
  vi.stubEnv('UWS_HTTP_MAX_HEADERS_SIZE', '32kb');
  await expect(start(undefined)).rejects.toThrow(/is "32kb".*number of bytes/);
});

test('ws counts what tiny messages hold while they wait', async () => {
  const { client, socket } = await (await start('ws')).join();
  client.pause();
  while (socket.bufferedBytes() === 0) socket.send(new Uint8Array(60_000));
  let taken = 0;
  while (socket.send(new Uint8Array(1))) taken++;
  expect(taken).toBeLessThan(400);
  client.resume();
  await until(() => socket.bufferedBytes() === 0);
});

describe.each(uwsLoads ? ['uws', 'ws'] : ['ws'])('the %s transport', (engine) => {
  test('takes binary and text on any path, uncompressed', async () => {
    const { client, socket, messages } = await (await start(engine)).join('/any/path?x=1');
    for (const message of [new Uint8Array([0, 255]), 'é', new Uint8Array()]) client.send(message);
    await until(() => messages.length === 3);
    expect(messages).toEqual([[0, 255], [0xc3, 0xa9], []]);
    expect(socket.address).toBe('127.0.0.1');
    expect(client.extensions).toBe('');
  });

  test('sends just the view that it is given', async () => {
    const { socket, received } = await (await start(engine)).join();
    expect(socket.send(new Uint8Array([1, 2, 3, 4]).subarray(1, 3))).toBe(true);
    await until(() => received.length > 0);
    expect(received).toEqual([Buffer.from([2, 3])]);
  });

  test('buffers copies for a peer that stops reading, drops beyond the limit, and recovers', async () => {
    const { client, socket, received, codes } = await (await start(engine)).join();
    client.pause();
    const taken = fill(socket);
    expect(socket.bufferedBytes()).toBeGreaterThan(200_000);
    expect(socket.bufferedBytes()).toBeLessThan(270_000);
    client.resume();
    await until(() => received.length === taken && socket.bufferedBytes() === 0);
    expect(received.findIndex((bytes, count) => !bytes.equals(Buffer.alloc(60_000, count)))).toBe(-1);
    expect(socket.send(new Uint8Array(1))).toBe(true);
    expect(codes).toEqual([]);
  });

  test('closes after what was sent, even when full, and is then inert', async () => {
    const { client, socket, received, closed, codes, messages } = await (await start(engine)).join();
    client.pause();
    const taken = fill(socket);
    socket.close(4001, 'kicked');
    socket.close(4002, 'again');
    expect([socket.send(new Uint8Array(1)), socket.bufferedBytes(), socket.address]).toEqual([false, 0, '127.0.0.1']);
    client.send('too late');
    client.resume();
    expect(await closed).toEqual([4001, 'kicked']);
    expect([received.length, codes, messages]).toEqual([taken, [4001], []]);
  });

  test('closes from inside accept, cutting a long reason between characters', async () => {
    const { join } = await start(engine, {}, (socket) => socket.close(4003, 'é'.repeat(100)));
    const { closed, codes } = await join();
    expect(await closed).toEqual([4003, 'é'.repeat(61)]);
    expect(codes).toEqual([4003]);
  });

  test.each([
    [4004, (client) => client.close(4004, 'bye')],
    [1006, (client) => client.terminate()],
  ])('reports code %i when the peer leaves', async (code, leave) => {
    const { client, socket, codes } = await (await start(engine)).join();
    leave(client);
    await until(() => codes.length > 0);
    socket.close(1000, '');
    expect([socket.send(new Uint8Array(1)), socket.bufferedBytes(), codes]).toEqual([false, 0, [code]]);
  });

  test('closes on an oversize message', async () => {
    const { client, messages, closed, codes } = await (await start(engine)).join();
    client.send(new Uint8Array(1000));
    client.send(new Uint8Array(1001));
    await closed;
    await until(() => codes.length > 0);
    expect([messages.map(({ length }) => length), codes]).toEqual([[1000], [1009]]);
  });

  test('passes on the origin, every X-Forwarded-For, and the pings that it answers', async () => {
    const headers = { origin: 'https://game.example', 'x-forwarded-for': ['10.0.0.1', '203.0.113.7'] };
    const { client, socket, controls } = await (await start(engine)).join('/', '127.0.0.1', headers);
    expect(socket).toMatchObject({ origin: 'https://game.example', forwardedFor: '10.0.0.1, 203.0.113.7' });
    client.pong();
    client.ping();
    await once(client, 'pong');
    await until(() => controls.length === 2);
  });

  test('serves pages', async () => {
    const { get } = await start(engine);
    const page = await get('/?token=a?b');
    expect([page.status, page.headers.get('content-type'), await page.text()]).toEqual([200, 'text/html', 'héllo']);
    expect([...new Uint8Array(await (await get('/bytes')).arrayBuffer())]).toEqual([1, 2]);
    expect((await get('/missing')).status).toBe(404);
    expect((await get('/broken')).status).toBe(500);
    const post = await get('/', { method: 'POST', body: 'x' });
    expect([post.status, post.headers.get('allow')]).toEqual([405, 'GET, HEAD']);
  });

  test('says what to do when it cannot listen', async () => {
    const { port } = (await start(engine)).transport;
    for (const [options, advice] of [
      [{ port }, `port ${port} .*in use.*--port`],
      [{ port: 70_000 }, 'port 70000 .*--port'],
      [{ port, host: '192.0.2.77' }, `port ${port} .*--host.*--port`],
    ]) {
      const failure = { name: 'SetupError', message: expect.stringMatching(advice) };
      await expect(start(engine, options)).rejects.toMatchObject(failure);
    }
  });

  test.runIf(hasIPv6)('listens on IPv6', async () => {
    const { socket } = await (await start(engine, { host: '::1' })).join('/', '[::1]');
    expect(socket.address).toBe('::1');
  });

  test('close() closes every socket, a stalled one too, and frees the port', async () => {
    const { transport, join, get } = await start(engine, { port: await freePort() });
    const [live, stalled] = [await join(), await join()];
    await (await get('/')).text();
    stalled.client.pause();
    fill(stalled.socket);
    await transport.close();
    expect([live.codes, stalled.codes, (await live.closed)[0]]).toEqual([[1001], [1001], 1001]);
    await expect(join()).rejects.toThrow('ECONNREFUSED');
    await start(engine, { port: transport.port });
  });
});
