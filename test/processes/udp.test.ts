import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { connect } from 'shardless/client';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Cluster, metric, untilReady } from '../support/cluster.ts';
import { PATIENCE_MS } from '../support/node-process.ts';
import { startRedis } from '../support/redis.ts';
import { startUdpRelay } from '../support/udp-relay.ts';
import { waitFor } from '../support/wait.ts';

const GAME = `
import { defineGame, defineSchema, t } from 'shardless';
const schema = defineSchema({
  world: { width: 400, height: 400 },
  interest: { radius: 20 },
  avatar: 'player',
  entities: { player: { presses: t.int(0, 1e6), story: t.string(5000) } },
  input: { press: t.bool() },
  commands: { tell: { story: t.string(5000) } },
});
export default defineGame(schema, {
  entities: {
    player: {
      tick(self, { input }) { if (input.press) self.presses++; },
      commands: { tell(self, { story }) { self.story = story; } },
    },
  },
});`;

let redis;
beforeAll(async () => void (redis = await startRedis()));
afterAll(() => redis.stop());

const until = (condition) => waitFor(condition, String(condition), PATIENCE_MS);

/** A gateway whose public UDP address is a relay. */
async function behindRelay(context) {
  const [cluster, relay] = [await Cluster.create(context, redis), await startUdpRelay(context)];
  const args = ['--udp-port', '0', '--udp-address', `127.0.0.1:${relay.port}`];
  const [gateway] = await Promise.all([
    cluster.startGateway({ args }),
    cluster.startZone(await cluster.write('game.ts', GAME)),
  ]);
  relay.target = gateway.logged('gateway listening')[0].udpPort;
  await untilReady(gateway);
  const join = async (options = {}) => {
    const client = await connect(gateway.url, { timeoutMs: PATIENCE_MS, ...options });
    context.onTestFinished(() => client.close());
    return client;
  };
  return { cluster, gateway, relay, join };
}

/** Until both ends use this transport, and an input has gone up and its effect come down. */
async function playsOn(transport, client, gateway) {
  const onUdp = Number(transport === 'udp');
  await until(
    async () => client.stats.transport === transport && (await metric(gateway, 'shardless_udp_clients')) === onUdp,
  );
  const { presses } = client.self;
  client.setInput({ press: true });
  await until(() => client.self.presses > presses + 3);
  client.setInput({ press: false });
}

describe.concurrent('UDP', () => {
  test.for([
    ['both ways', { up: true, down: true }],
    ['towards the gateway', { up: true, down: false }],
    ['towards the client', { up: false, down: true }],
  ])(
    'a client upgrades, falls back when it is blocked %s, and comes back, all on one baseline',
    { timeout: 120_000 },
    async ([, blocked], context) => {
      const { gateway, relay, join } = await behindRelay(context);
      const client = await join();
      const statuses = [];
      client.on('status', (status) => statuses.push(status));
      await playsOn('udp', client, gateway);
      const { fullSnapshots } = client.stats;

      relay.blocked = blocked;
      await playsOn('websocket', client, gateway);
      relay.blocked = { up: false, down: false };
      await playsOn('udp', client, gateway);
      expect([client.stats.fullSnapshots, statuses]).toEqual([fullSnapshots, []]);

      await client.close();
      await until(async () => (await metric(gateway, 'shardless_udp_clients')) === 0);
    },
  );

  test('a client plays when UDP is blocked from the start, or when it declines', async (context) => {
    const { gateway, relay, join } = await behindRelay(context);
    await playsOn('websocket', await join({ udp: false }), gateway);
    relay.blocked = { up: true, down: true };
    await playsOn('websocket', await join(), gateway);
  });

  test('an entity too large for a datagram arrives', async (context) => {
    const { gateway, join } = await behindRelay(context);
    const client = await join();
    await playsOn('udp', client, gateway);
    await client.command('tell', { story: 'long '.repeat(1000) });
    await until(() => client.self.story.length === 5000);
    await playsOn('udp', client, gateway);
  });

  test('many bots share the one port, and both ends exit cleanly', async (context) => {
    const { cluster, gateway } = await behindRelay(context);
    const bots = cluster.run(['bots', gateway.url, '--count', '20', '--udp', '--json']);
    await until(async () => (await metric(gateway, 'shardless_udp_clients')) === 20);
    const progress = bots.stderr.length;
    await until(() => bots.stderr.length > progress);
    const { code, stdout } = await bots.stop('SIGINT');
    expect({ code, ...JSON.parse(stdout) }).toMatchObject({ code: 0, connected: 20, onUdp: 20, errors: 0 });

    const program = `import { connect } from '${new URL('../../dist/lib/client/index.js', import.meta.url)}';
      const client = await connect('${gateway.url}');
      await new Promise((resolve) => client.on('snapshot', () => client.stats.transport === 'udp' && resolve()));
      await client.close();`;
    expect(await cluster.node([await cluster.write('play.mjs', program)]).exited).toMatchObject({
      code: 0,
      stderr: '',
    });
    const stays = await connect(gateway.url);
    context.onTestFinished(() => stays.close());
    await until(() => stays.stats.transport === 'udp');
    expect(await gateway.stop()).toMatchObject({ code: 0, stderr: '' });
  });

  test('a port that is taken, and an address without a port, are refused', async (context) => {
    const cluster = await Cluster.create(context, redis);
    const taken = createSocket('udp4');
    await once(taken.bind(0, '127.0.0.1'), 'listening');
    context.onTestFinished(() => void taken.close());
    const complaint = async (...args) => (await cluster.run(['dev', '--port', '0', ...args]).exited).stderr;
    expect(await complaint('--udp-port', `${taken.address().port}`)).toMatch(/in use.*--udp-port/);
    expect(await complaint('--udp-address', '127.0.0.1')).toMatch(/--udp-address needs --udp-port/);
    expect(await complaint('--udp-port', '0', '--udp-address', 'udp://x')).toMatch(
      /--udp-address as HOST or HOST:PORT/,
    );
  });
});
