import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { networkInterfaces } from 'node:os';
import { credentials, makeClientConstructor } from '@grpc/grpc-js';
import { service as healthService } from 'grpc-health-check';
import { describe, expect, test as base, vi } from 'vitest';
import { advertisedAddress } from '../../lib/cluster/link/advertised-address.ts';
import { grpcDialler, listenGrpc } from '../../lib/cluster/link/grpc-link.ts';
import { MemoryLinks } from '../../lib/cluster/link/memory-link.ts';
import { freePort } from '../support/ports.ts';
import { waitFor } from '../support/wait.ts';

const dialGrpc = grpcDialler();
const MB = 1024 * 1024;
const none = new Uint8Array();
const up = (number, inputs = none) => ({
  inputs,
  commands: [],
  eventAcks: [],
  detached: [number],
  watches: [],
  endedWatches: [],
});
const lists = { claims: [], departures: [], events: [], directed: [] };
const down = (tick, entities = none) => ({
  frame: { tick, entities, changes: none, viewers: none, viewerExtras: none, ...lists },
  replies: [],
  watches: [],
});
const range = (count) => Array.from({ length: count }, (_, index) => index);
const until = (condition) => waitFor(condition, String(condition), 10_000);

const test = base.extend({
  defer: async ({ onTestFinished }, use) => use((cleanUp) => onTestFinished(async () => void (await cleanUp()))),
});

/** A link handler that records. `numbers` has "closed" where that came. */
function recorder() {
  const side = {
    messages: [],
    numbers: [],
    reasons: [],
    message(message) {
      side.messages.push(message);
      side.numbers.push(message.frame?.tick ?? message.detached[0]);
    },
    closed(reason) {
      side.reasons.push(reason);
      side.numbers.push('closed');
    },
  };
  return side;
}

function memory() {
  const links = new MemoryLinks();
  return { listen: async (accept) => links.listen('zone', accept), dial: links.dial };
}

function grpc(host = '127.0.0.1') {
  return { listen: (accept) => listenGrpc({ host, port: 0, accept }), dial: dialGrpc };
}

async function linked(links, defer, route = async (address) => address) {
  const [zone, gateway] = [recorder(), recorder()];
  const server = await links.listen((gatewayId, end) => Object.assign(zone, { gatewayId, end }));
  defer(() => server.close());
  gateway.end = links.dial(await route(server.address), 'gateway-1', gateway);
  defer(() => gateway.end.close());
  await until(() => zone.end !== undefined);
  const bothClosed = () => until(() => zone.reasons.length > 0 && gateway.reasons.length > 0);
  return { server, zone, gateway, bothClosed };
}

describe.each([
  ['memory', memory],
  ['gRPC', grpc],
])('%s links', (_, create) => {
  test('deliver in order in both directions, never from inside send', async ({ defer }) => {
    const { zone, gateway } = await linked(create(), defer);
    for (const number of range(300)) {
      gateway.end.send(up(number));
      zone.end.send(down(number));
    }
    expect([zone.numbers, gateway.numbers]).toEqual([[], []]);
    await until(() => zone.numbers.length === 300 && gateway.numbers.length === 300);
    expect([zone.numbers, gateway.numbers]).toEqual([range(300), range(300)]);
    expect(zone.gatewayId).toBe('gateway-1');
    await until(() => zone.end.backlog() === 0 && gateway.end.backlog() === 0);
  });

  test('carry 10 MB each way', async ({ defer }) => {
    const { zone, gateway } = await linked(create(), defer);
    const bytes = Buffer.alloc(10 * MB, 'keyframe');
    zone.end.send(down(1, bytes));
    gateway.end.send(up(1, bytes));
    await until(() => zone.numbers.length > 0 && gateway.numbers.length > 0);
    expect([zone.numbers, gateway.numbers]).toEqual([[1], [1]]);
    expect(bytes.equals(gateway.messages[0].frame.entities) && bytes.equals(zone.messages[0].inputs)).toBe(true);
  });

  test.for(['zone', 'gateway', 'server'])('closed by the %s deliver what it sent', async (closer, { defer }) => {
    const { server, zone, gateway, bothClosed } = await linked(create(), defer);
    const [from, to, message, reply] = closer === 'gateway' ? [gateway, zone, up, down] : [zone, gateway, down, up];
    // The peer keeps talking, as it would until it hears of the close.
    const chatter = () => to.reasons.length === 0 && (to.end.send(reply(0)), setImmediate(chatter));
    chatter();
    for (const number of range(200)) from.end.send(message(number, new Uint8Array(number < 20 ? 100_000 : 1)));
    void (closer === 'server' ? server : from.end).close();
    from.end.send(message(999));
    from.end.close();
    expect(from.reasons).toEqual([]);

    await bothClosed();
    to.end.close();
    await server.close();
    expect(to.numbers).toEqual([...range(200), 'closed']);
    expect([zone.reasons, gateway.reasons]).toEqual([['closed'], ['closed']]);
    expect(from.numbers.at(-1)).toBe('closed');
  });

  test('deliver what was sent between a dial and an immediate close', async ({ defer }) => {
    const [links, zone, gateway] = [create(), recorder(), recorder()];
    const server = await links.listen(() => zone);
    defer(() => server.close());
    const end = links.dial(server.address, 'g', gateway);
    end.send(up(7));
    end.close();
    await until(() => zone.reasons.length > 0 && gateway.reasons.length > 0);
    expect([zone.numbers, gateway.numbers]).toEqual([[7, 'closed'], ['closed']]);
  });

  test('report a dial to nothing', async () => {
    const links = create();
    const server = await links.listen(recorder);
    await server.close();
    const gateway = recorder();
    const end = links.dial(server.address, 'g', gateway);
    end.send(up(1));
    expect(gateway.reasons).toEqual([]);
    await until(() => gateway.reasons.length > 0);
    end.close();
    end.send(up(2));
    expect(gateway.numbers).toEqual(['closed']);
    expect(end.backlog()).toBe(0);
  });
});

describe('gRPC', () => {
  const listenAt = (options) => listenGrpc({ host: '127.0.0.1', port: 0, accept: recorder, ...options });

  test('names a port in use, and logs nothing', async ({ defer }) => {
    const port = await freePort();
    const first = await listenAt({ port });
    const logged = vi.spyOn(console, 'error');
    defer(() => (logged.mockRestore(), first.close()));
    await expect(listenAt({ port })).rejects.toMatchObject({
      name: 'SetupError',
      message: expect.stringMatching(`port ${port} .*in use.*--port`),
    });
    expect(logged).not.toHaveBeenCalled();
  });

  test('refuses a host that is not this machine', async () => {
    await expect(listenAt({ host: '192.0.2.77', port: 7701 })).rejects.toThrow(/port 7701 .*--host/);
  });

  test('works out the address to advertise', () => {
    const bound = { address: '127.0.0.1', port: 81 };
    const advertised = (advertise) => advertisedAddress('localhost', bound, advertise);
    expect([undefined, 'zone-0', 'zone-0:9', '::1', '[::1]', '[::1]:9'].map(advertised)).toEqual([
      'localhost:81',
      'zone-0:81',
      'zone-0:9',
      '[::1]:81',
      '[::1]:81',
      '[::1]:9',
    ]);
    for (const bad of ['http://zone', 'zone:0', 'zone:x', ':9']) expect(() => advertised(bad)).toThrow('--advertise');
    expect(advertisedAddress('::1', { address: '::1', port: 81 })).toBe('[::1]:81');
    const interfaces = Object.values(networkInterfaces()).flat();
    const external = interfaces.find(({ internal, family }) => !internal && family === 'IPv4')?.address ?? '127.0.0.1';
    expect(advertisedAddress('0.0.0.0', { address: '0.0.0.0', port: 81 })).toBe(`${external}:81`);
  });

  test('links over IPv6', async ({ defer, skip }) => {
    const interfaces = Object.values(networkInterfaces()).flat();
    skip(!interfaces.some(({ address }) => address === '::1'), 'no IPv6 loopback');
    expect((await linked(grpc('::1'), defer)).server.address).toMatch(/^\[::1\]:\d+$/);
  });

  test('dials at once after a failed dial, and ignores a proxy in the environment', async ({ defer }) => {
    vi.stubEnv('grpc_proxy', `http://127.0.0.1:${await freePort()}`);
    for (const name of ['no_proxy', 'no_grpc_proxy']) vi.stubEnv(name, '');
    defer(() => vi.unstubAllEnvs());
    const [port, failed, gateway] = [await freePort(), recorder(), recorder()];
    dialGrpc(`127.0.0.1:${port}`, 'g', failed);
    await until(() => failed.reasons.length > 0);
    const server = await listenAt({ port, accept: (_, end) => (end.send(down(1)), recorder()) });
    defer(() => server.close());
    dialGrpc(server.address, 'g', gateway);
    await until(() => gateway.numbers.length > 0);
    expect(gateway.numbers).toEqual([1]);
  });

  test('answers a health check', async ({ defer }) => {
    const server = await listenAt({});
    const Health = makeClientConstructor(healthService, 'Health');
    const client = new Health(server.address, credentials.createInsecure(), { 'grpc.enable_http_proxy': 0 });
    defer(() => (client.close(), server.close()));
    const answer = await new Promise((resolve) => client.Check({ service: '' }, (error, got) => resolve(error ?? got)));
    expect(answer).toEqual({ status: 'SERVING' });
  });
});

describe.concurrent('gRPC with a stalled peer', () => {
  async function tcpServer(defer, onSocket) {
    const sockets = [];
    const keep = (socket) => (sockets.push(socket), socket.on('error', () => {}));
    const server = createServer((socket) => onSocket(keep(socket), keep)).listen(0, '127.0.0.1');
    await once(server, 'listening');
    defer(() => (sockets.forEach((socket) => socket.destroy()), server.close()));
    return { address: `127.0.0.1:${server.address().port}`, sockets };
  }

  /** A link through a relay that has stopped reading, as a paused process would. */
  async function stalled(defer) {
    let relay;
    const link = await linked(grpc(), defer, async (address) => {
      const port = Number(address.split(':')[1]);
      relay = await tcpServer(defer, (near, keep) => near.pipe(keep(connect(port, '127.0.0.1'))).pipe(near));
      return relay.address;
    });
    link.zone.end.send(down(0));
    await until(() => link.gateway.numbers.length > 0);
    for (const socket of relay.sockets) socket.unpipe().pause();
    return link;
  }

  test('the backlog grows, and both ends notice within seconds', async ({ defer }) => {
    const { zone, gateway, bothClosed } = await stalled(defer);
    const bytes = new Uint8Array(MB);
    // Each send gets time to drain, so what is counted is really stuck.
    await until(() => {
      zone.end.send(down(1, bytes));
      gateway.end.send(up(1, bytes));
      return zone.end.backlog() > 5 && gateway.end.backlog() > 5;
    });
    await bothClosed();
    expect([zone.reasons.length, gateway.reasons.length]).toEqual([1, 1]);
  });

  test('closing does not hang', async ({ defer }) => {
    const { server, zone, gateway, bothClosed } = await stalled(defer);
    zone.end.send(down(1, new Uint8Array(20 * MB)));
    gateway.end.close();
    await server.close();
    expect(zone.reasons).toHaveLength(1);
    await bothClosed();
  });

  test('a dial that is never answered fails', async ({ defer }) => {
    const { address } = await tcpServer(defer, () => {});
    const gateway = recorder();
    dialGrpc(address, 'g', gateway);
    await until(() => gateway.reasons.length > 0);
    expect(gateway.reasons).toEqual([`no answer from ${address}`]);
  });
});
