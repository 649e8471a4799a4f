import { mkdir } from 'node:fs/promises';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { connect } from 'shardless/client';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Cluster, untilReady } from '../support/cluster.ts';
import { PATIENCE_MS } from '../support/node-process.ts';
import { startOwnRedis } from '../support/redis.ts';

const COMMON_JS = `\ufeffconst { defineGame, defineSchema } = require('shardless');\r
const schema = defineSchema({ world: { width: 90, height: 90 }, interest: { radius: 9 }, avatar: 'cat', entities: { cat: {} } });\r
module.exports = defineGame(schema, {});\r
`;
const hasIPv6 = Object.values(networkInterfaces())
  .flat()
  .some(({ address }) => address === '::1');

let redis;
beforeAll(async () => void (redis = await startOwnRedis({})));
afterAll(() => redis.stop());

describe.concurrent('settings as people type them', () => {
  test('a whole cluster runs on untidy variables, and a CommonJS game with a BOM on a path with spaces', async (context) => {
    const cluster = await Cluster.create(context, redis);
    await mkdir(join(cluster.dir, 'my game'));
    await cluster.write('my game/the game.js', COMMON_JS);
    const env = {
      SHARDLESS_REDIS: ` localhost:${redis.port}\r`,
      SHARDLESS_WORLD: `${cluster.world} `,
      SHARDLESS_PORT: ' 0\r',
      SHARDLESS_ADMIN_PORT: '',
      SHARDLESS_TOKEN_SECRET: '\r',
      SHARDLESS_LOG_FORMAT: 'JSON',
      SHARDLESS_GEUSTS: 'yes',
    };
    const zone = cluster.run(['zone', 'my game/the game.js'], env);
    const gateways = ['TRUE', '1', ' yes\r'].map((guests) =>
      cluster.run(['gateway'], { ...env, SHARDLESS_GUESTS: guests }),
    );
    for (const gateway of gateways) {
      const { url, adminPort } = await gateway.waitForLog('gateway listening');
      await untilReady({ adminPort });
      for (const typed of [url.replace('ws://', 'HTTP://'), ` ${url.replace('ws://127.0.0.1', 'localhost')}\r`]) {
        const client = await connect(typed, { timeoutMs: PATIENCE_MS });
        expect(client.self.kind).toBe('cat');
        await client.close();
      }
    }
    expect(zone.stderr).toBe('shardless: ignoring SHARDLESS_GEUSTS, which no command reads.\n');
  });

  test.for(['::1', '[::1]'])('--host %s binds to IPv6, or says that the machine has none', async (host, context) => {
    const cluster = await Cluster.create(context, redis);
    const dev = cluster.run(['dev', '--port', '0', '--udp-port', '0', '--host', host]);
    if (!hasIPv6) return expect((await dev.exited).stderr).toMatch(/not an address of this machine/);
    const [, address] = await dev.waitForOutput(/Connect +ws:\/\/(\[::1\]:\d+)/);
    const client = await connect(address, { timeoutMs: PATIENCE_MS });
    context.onTestFinished(() => client.close());
    await expect.poll(() => client.stats.transport, { timeout: PATIENCE_MS }).toBe('udp');
  });

  test.for([
    [{ SHARDLESS_GUESTS: 'maybe' }, /SHARDLESS_GUESTS is "maybe"\. It must be one of: 1, true, yes/],
    [{ SHARDLESS_GUESTS: 'No' }, /could admit nobody/],
    [{ SHARDLESS_GUESTS: '1', SHARDLESS_REDIS: 'http://localhost:6379' }, /unknown scheme.*redis:\/\//],
    [{ SHARDLESS_GUESTS: '1', SHARDLESS_PORT: 'tcp://10.0.0.1:7700' }, /SHARDLESS_PORT is "tcp:.*whole number/],
    [{ SHARDLESS_GUESTS: '1', SHARDLESS_TRUST_PROXY: 'true' }, /SHARDLESS_TRUST_PROXY is "true".*whole number/],
  ])('%o gets a message that names the cause', async ([env, message], context) => {
    const cluster = await Cluster.create(context, redis);
    const { code, stderr } = await cluster.run(['gateway'], { SHARDLESS_REDIS: redis.url, ...env }).exited;
    expect(stderr).toMatch(message);
    expect(code).toBe(1);
  });
});

describe.concurrent('a swarm', () => {
  test('runs a script in threads, and fails on a threshold that it misses', async (context) => {
    const cluster = await Cluster.create(context, redis);
    const [, url] = await cluster.run(['dev', '--port', '0']).waitForOutput(/Connect +ws:\/\/(\S+)/);
    await cluster.write('bot.ts', `export default (client, { index, fail }) => index % 2 && fail(new Error('odd'));`);
    const flags = '--count 4 --threads 2 --ramp 0.1 --script bot.ts --max-errors 1 --max-reconnects 0 --json';
    const bots = cluster.run(['bots', `http://${url}`, ...flags.split(' ')]);
    await expect.poll(() => bots.stderr, { timeout: PATIENCE_MS }).toContain('4/4 connected, 2 errors');
    const { code, stdout, stderr } = await bots.stop('SIGINT');
    expect({ code, ...JSON.parse(stdout) }).toMatchObject({ code: 1, connected: 4, errorMessages: { odd: 2 } });
    expect(stderr).toContain('--max-errors');
    expect(stderr).not.toContain('--max-reconnects');
  });
});
