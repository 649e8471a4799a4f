import { once } from 'node:events';
import { createServer } from 'node:net';
import { fileURLToPath } from 'node:url';
import { connect } from 'shardless/client';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Cluster, adminPage, metric, untilReady } from '../support/cluster.ts';
import { PATIENCE_MS } from '../support/node-process.ts';
import { freePort } from '../support/ports.ts';
import { startRedis } from '../support/redis.ts';
import { waitFor } from '../support/wait.ts';

const EMBED = fileURLToPath(new URL('fixtures/embed.js', import.meta.url));

const game = ({ fields = 'hp: t.int(0, 9)', avatar = 'player', rules = '' } = {}) => `
import { defineGame, defineSchema, t } from 'shardless';
const schema = defineSchema({
  world: { width: 400, height: 400, regions: [2, 2] },
  interest: { radius: 20 },
  avatar: '${avatar}',
  entities: { player: { ${fields} } },
  input: { dx: t.float(-1, 1, 0.01) },
});
export default defineGame(schema, { ${rules} });`;

let redis;
beforeAll(async () => void (redis = await startRedis()));
afterAll(() => redis.stop());

/** Exit code 1, one message, and no stack frame outside the user's folder. Returns the message. */
async function refusal(cluster, args, env?) {
  // A Redis without AOF earns a warning, which is beside the point here.
  const { code, stdout, stderr } = await cluster.run(args, { SHARDLESS_LOG_LEVEL: 'error', ...env }).exited;
  expect(stderr).toMatch(/^shardless: /);
  expect(stderr.match(/^shardless: /gm)).toHaveLength(1);
  expect(stderr.split('\n').filter((line) => /^\s+at /.test(line) && !line.includes(cluster.dir))).toEqual([]);
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  return stderr;
}

async function takenPort(context) {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  context.onTestFinished(() => void server.close());
  return `${server.address().port}`;
}

describe.concurrent('a mistake gets one clear message', () => {
  test('an unreachable Redis', async (context) => {
    const [cluster, port] = [await Cluster.create(context, redis), await freePort()];
    const message = await refusal(cluster, ['zone', '--redis', `redis://:hunter2@127.0.0.1:${port}`]);
    expect(message).toMatch(new RegExp(`Can't reach Redis at 127.0.0.1:${port}.*Check that it is running`));
    expect(message).not.toContain('hunter2');
  });

  test("a schema that differs from the running zones'", async (context) => {
    const cluster = await Cluster.create(context, redis);
    const zone = await cluster.startZone(await cluster.write('game.ts', game()));
    await cluster.write('more.ts', game({ fields: 'hp: t.int(0, 9), mana: t.int(0, 9)' }));
    await cluster.write('less.ts', game({ fields: '' }));
    const [more, less] = await Promise.all(
      ['more.ts', 'less.ts'].map((file) => refusal(cluster, ['zone', file, ...cluster.worldFlags])),
    );
    expect(more).toMatch(/schema differs.*mana.*Pass --upgrade.*start it with the same game/);
    expect(less).toMatch(/hp.*removed.*Raise the schema's version/);
    expect(await metric(zone, 'shardless_regions')).toBe(4);
  });

  test.for([
    ['a bad schema', game({ avatar: 'plyer' }), /avatar must name one of .*player.*"plyer"[^]*game\.ts:3/],
    ['a game that throws', `throw new Error('boom');`, /threw while loading: Error: boom[^]*game\.ts:1/],
    [
      'a populate that throws',
      game({ rules: `populate() { throw new Error('boom'); }` }),
      /populate threw in region \d: boom[^]*game\.ts:10/,
    ],
  ])('%s', async ([, source, message], context) => {
    const cluster = await Cluster.create(context, redis);
    await cluster.write('game.ts', source);
    expect(await refusal(cluster, ['dev', 'game.ts', '--port', '0'])).toMatch(message);
  });

  test.for([
    ['dev', '--port'],
    ['zone', '--port'],
    ['gateway --guests --port 0', '--admin-port'],
  ])('%s with its %s in use', async ([command, flag], context) => {
    const [cluster, port] = [await Cluster.create(context, redis), await takenPort(context)];
    const message = await refusal(cluster, [...command.split(' '), flag, port, ...cluster.worldFlags]);
    expect(message).toMatch(new RegExp(`${port}.*in use.*${flag}`));
  });

  test.for([
    ['dev nowhere.ts', {}, /no game file at .*nowhere\.ts\. Check the path/],
    ['gateway --redis REDIS', {}, /admit nobody\. Set SHARDLESS_TOKEN_SECRET or --jwks .* --guests/],
    ['gateway --redis REDIS', { SHARDLESS_TOKEN_SECRET: 'short' }, /16 characters or more\. Make one with/],
    ['zone', {}, /--redis is missing\. Pass --redis .* SHARDLESS_REDIS/],
    ['dev --port 70000', {}, /--port.*70000.*whole number from 0 to 65535/],
    ['dev --prot 1', {}, /unknown option '--prot'\n.*Did you mean --port/],
    ['dev', { SHARDLESS_ADMIN_PORT: 'abc' }, /SHARDLESS_ADMIN_PORT is "abc"\. It must be a whole number/],
    ['status --redis REDIS --world never-made', {}, /no world named "never-made"\. Check the name/],
  ])('shardless %s, with %o', async ([line, env, message], context) => {
    const args = line.split(' ').map((word) => (word === 'REDIS' ? redis.url : word));
    expect(await refusal(await Cluster.create(context, redis), args, env)).toMatch(message);
  });
});

describe.concurrent('running', () => {
  test('bots with nothing to connect to say so, and fail', async (context) => {
    const [cluster, url] = [await Cluster.create(context, redis), `ws://127.0.0.1:${await freePort()}`];
    const { code, stdout, stderr } = await cluster.run(['bots', url, '--count', '2', '--duration', '1', '--json'])
      .exited;
    expect(code).toBe(1);
    expect(JSON.parse(stdout)).toMatchObject({ bots: 2, connected: 0 });
    expect(stderr).toContain(`shardless: No bot is connected to ${url}. Check that a gateway`);
  });

  test('dev says where to connect, serves bots and its admin pages, and stops on SIGINT', async (context) => {
    const cluster = await Cluster.create(context, redis);
    const dev = cluster.run(['dev'], { SHARDLESS_PORT: '0' });
    const [, url, port] = await dev.waitForOutput(/Connect +(ws:\S+)[^]*Metrics +http:\/\/127\.0\.0\.1:(\d+)/);
    const admin = { adminPort: Number(port) };
    await untilReady(admin);
    expect(await adminPage(admin, '/healthz')).toEqual({ status: 200, text: 'ok\n' });

    const bots = cluster.run(['bots', url, ...'--count 5 --loss 0.3 --latency 100 --udp --json'.split(' ')]);
    const acks = () => metric(admin, 'shardless_ack_lag_seconds_count');
    await waitFor(async () => (await acks()) > 80 && bots.stderr.includes('5/5 connected'), 'play', PATIENCE_MS);
    expect(await metric(admin, 'shardless_clients')).toBe(5);
    const { code, stdout, stderr } = await bots.stop('SIGINT');
    expect(stderr).toContain('No bot is on UDP');
    const report = JSON.parse(stdout);
    expect({ code, ...report }).toMatchObject({ code: 0, bots: 5, connected: 5, errors: 0 });
    expect(report.lostSnapshots).toBeGreaterThan(0);
    expect(report.bytesPerSecondPerClient).toBeGreaterThan(0);
    expect(report.roundTripMs.p50).toBeGreaterThan(90);

    for (const name of [
      'client_sent_bytes_total',
      'baseline_age_ticks_count',
      'snapshots_total{kind="full"}',
      'snapshots_total{kind="delta"}',
      'regions',
      'tick_duration_seconds_count',
    ]) {
      expect(await metric(admin, `shardless_${name}`), name).toBeGreaterThan(0);
    }
    expect((await adminPage(admin, '/metrics')).text).toMatch(/^shardless_handoffs_total \d+$/m);
    expect(await dev.stop('SIGINT')).toMatchObject({ code: 0, stderr: '' });
  });

  test('status shows the cluster, and on SIGTERM a zone hands over and a gateway leaves', async (context) => {
    const cluster = await Cluster.create(context, redis);
    const file = await cluster.write('game.ts', game());
    const gateway = await cluster.startGateway();
    expect((await adminPage(gateway, '/readyz')).status).toBe(503);
    const leaving = await cluster.startZone(file);
    const client = await connect(gateway.url, { timeoutMs: PATIENCE_MS });
    context.onTestFinished(() => client.close());
    const staying = await cluster.startZone(file);

    const { stdout } = await cluster.run(['status', ...cluster.worldFlags]).exited;
    for (const zone of [leaving, staying]) expect(stdout).toMatch(new RegExp(`${zone.id} +${zone.address} +2 `));
    expect(stdout).toContain(gateway.id);

    expect(await leaving.stop()).toMatchObject({ code: 0, stderr: '' });
    const { tick } = client;
    await waitFor(() => client.tick > tick + 5, 'snapshots from the other zone', PATIENCE_MS);
    expect(await gateway.stop()).toMatchObject({ code: 0, stderr: '' });
    expect(await cluster.status()).toMatchObject({
      zones: [{ id: staying.id }],
      regions: { owners: Array(4).fill(staying.id) },
      gateways: [],
    });
    expect(await staying.stop()).toMatchObject({ code: 0, stderr: '' });
    expect([leaving, staying, gateway].flatMap(({ logs }) => logs).filter(({ level }) => level === 'error')).toEqual(
      [],
    );
  });

  test.for(['dev', 'dev on Redis', 'zones and a gateway'])(
    'embedded, %s leaves nothing open',
    async (mode, context) => {
      const cluster = await Cluster.create(context, redis);
      const { code, stdout, stderr } = await cluster.node([EMBED, mode, redis.url, cluster.world]).exited;
      expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
      expect(stdout).toContain('timers left: 0');
    },
  );
});
