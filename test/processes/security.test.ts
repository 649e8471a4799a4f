import { connect } from 'shardless/client';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { signToken } from '../../services/host/tokens.ts';
import { selfSigned } from '../support/certificate.ts';
import { Cluster, adminPage, metric, untilReady } from '../support/cluster.ts';
import { PATIENCE_MS } from '../support/node-process.ts';
import { startOwnRedis } from '../support/redis.ts';
import { waitFor } from '../support/wait.ts';
import { GAME } from './rescale/steps.ts';

const SECRETS = {
  SHARDLESS_CLUSTER_SECRET: 'the secret of the cluster',
  SHARDLESS_TOKEN_SECRET: 'the secret of the tokens',
  SHARDLESS_INSPECTOR_SECRET: 'the secret of the inspector',
};
const REDIS_PASSWORD = 'the-password-of-redis';

let redis;
beforeAll(async () => void (redis = await startOwnRedis({ password: REDIS_PASSWORD })));
afterAll(() => redis.stop());

/** The gateway has tried to link, failed for this reason, and stays unready. */
async function expectUnlinked(gateway, reason: RegExp) {
  await gateway.waitForOutput(reason);
  expect(await adminPage(gateway, '/readyz')).toEqual({ status: 503, text: 'no zone is linked yet\n' });
}

describe.concurrent('between services', () => {
  test('only a gateway with the cluster secret can link, and no secret reaches a log or a page', async (context) => {
    const cluster = await Cluster.create(context, redis);
    const file = await cluster.write('secret', `${SECRETS.SHARDLESS_CLUSTER_SECRET}\r\n`);
    const [zone, good, wrong, none] = await Promise.all([
      cluster.startZone(GAME, { env: SECRETS }),
      cluster.startGateway({ env: { ...SECRETS, SHARDLESS_CLUSTER_SECRET: '', SHARDLESS_CLUSTER_SECRET_FILE: file } }),
      cluster.startGateway({ env: { SHARDLESS_CLUSTER_SECRET: 'the secret of another cluster' } }),
      cluster.startGateway(),
    ]);
    await untilReady(good);
    for (const gateway of [wrong, none]) await expectUnlinked(gateway, /SHARDLESS_CLUSTER_SECRET/);
    expect(await metric(zone, 'shardless_link_refusals_total')).toBeGreaterThanOrEqual(2);
    expect((await adminPage(zone, '/inspector/')).status).toBe(401);

    const token = await signToken('ann', { tokenSecret: SECRETS.SHARDLESS_TOKEN_SECRET }, 60);
    await (await connect(good.url, { token, timeoutMs: PATIENCE_MS })).close();
    await expect(connect(good.url, { token: `${token}x` })).rejects.toMatchObject({ code: 'unauthorized' });

    const services = [zone, good, wrong, none];
    const pages = await Promise.all(services.map((service) => adminPage(service, '/metrics')));
    const status = await cluster.status();
    const output = JSON.stringify([pages, status, await Promise.all(services.map((service) => service.stop()))]);
    expect(output).toContain('closed a client');
    for (const secret of [...Object.values(SECRETS), REDIS_PASSWORD, token]) expect(output).not.toContain(secret);
  });

  test('over TLS, a gateway links only to a zone whose certificate it trusts', async (context) => {
    const cluster = await Cluster.create(context, redis);
    const [ours, theirs] = await Promise.all([1, 2].map(() => selfSigned(cluster.dir, 'DNS:zones.test')));
    const trusting = (cert, name) => cluster.startGateway({ args: ['--link-ca', cert, '--link-name', name] });
    const [, good, otherAuthority, otherName, plain] = await Promise.all([
      cluster.startZone(GAME, { args: ['--link-cert', ours.cert, '--link-key', ours.key] }),
      trusting(ours.cert, 'zones.test'),
      trusting(theirs.cert, 'zones.test'),
      trusting(ours.cert, 'other.test'),
      cluster.startGateway(),
    ]);
    await untilReady(good);
    await (await connect(good.url, { timeoutMs: PATIENCE_MS })).close();
    await expectUnlinked(otherAuthority, /self.signed certificate/);
    await expectUnlinked(otherName, /other\.test/);
    await expectUnlinked(plain, /"level":"warn".*"zone"/);
  });

  test.for(['uws', 'ws'])('%s serves wss://', async (engine, context) => {
    const cluster = await Cluster.create(context, redis);
    const { cert, key } = await selfSigned(cluster.dir);
    const dev = cluster.run(['dev', '--port', '0', '--engine', engine, '--tls-cert', cert, '--tls-key', key]);
    const [, url] = await dev.waitForOutput(/Connect +(wss:\S+)/);
    await expect(connect(url)).rejects.toThrow(/SELF_SIGNED/);
    const bots = cluster.run(['bots', url, '--count', '2'], { NODE_EXTRA_CA_CERTS: cert });
    await waitFor(() => bots.stderr.includes('2/2 connected'), 'the bots', PATIENCE_MS);
  });

  test.for([
    ['zone --host 0.0.0.0', {}, /needs SHARDLESS_CLUSTER_SECRET.*openssl rand/],
    ['zone', { SHARDLESS_CLUSTER_SECRET: 'short' }, /SHARDLESS_CLUSTER_SECRET.*16 characters/],
    ['zone', { SHARDLESS_CLUSTER_SECRET_FILE: 'no such file' }, /SHARDLESS_CLUSTER_SECRET_FILE names \(ENOENT\)/],
    ['zone --link-cert cert.pem', {}, /--link-key/],
    ['gateway --guests --port 0 --tls-cert none.pem --tls-key none.pem', {}, /--tls-cert.*none\.pem/],
    ['gateway --guests --port 0 --link-name zones', {}, /--link-name needs --link-ca/],
  ])('shardless %s, with %o, refuses to start', async ([line, env, message], context) => {
    const cluster = await Cluster.create(context, redis);
    const { code, stderr } = await cluster.run([...line.split(' '), ...cluster.worldFlags], env).exited;
    expect(stderr).toMatch(message);
    expect(code).toBe(1);
  });
});
