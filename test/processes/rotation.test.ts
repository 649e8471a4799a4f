import { readFileSync } from 'node:fs';
import { connect } from 'shardless/client';
import { expect, test } from 'vitest';
import { sleep, systemClock } from '../../lib/runtime/clock.ts';
import { LIMITS } from '../../lib/store/store.ts';
import { signToken } from '../../services/host/tokens.ts';
import { selfSigned } from '../support/certificate.ts';
import { Cluster, untilReady } from '../support/cluster.ts';
import { freePort } from '../support/ports.ts';
import { GAME } from './rescale/steps.ts';

test('both secrets and the certificates are rotated in the documented steps, and nobody is dropped', async (context) => {
  const cluster = await Cluster.create(context);
  const [old, next] = [await selfSigned(cluster.dir), await selfSigned(cluster.dir)];
  const both = await cluster.write('both.pem', readFileSync(old.cert, 'utf8') + readFileSync(next.cert, 'utf8'));
  const secret = (name) => `${name} secret, long enough`;
  const secrets = (own, other) =>
    Object.fromEntries(
      ['TOKEN', 'CLUSTER'].flatMap((which) => [
        [`SHARDLESS_${which}_SECRET`, secret(own)],
        [`SHARDLESS_OTHER_${which}_SECRET`, other ? secret(other) : ''],
      ]),
    );
  const running = {};
  const replace = async (role, env, files) => {
    const [before, port] = [running[role], await freePort()];
    running[role] =
      role === 'zone'
        ? await cluster.startZone(GAME, { env, args: ['--link-cert', files.cert, '--link-key', files.key] })
        : await cluster.startGateway({
            env,
            args: ['--link-ca', files, '--port', `${port}`, '--public-url', `ws://127.0.0.1:${port}`],
          });
    await untilReady(running[role]);
    if (role === 'gateway') await sleep(systemClock, (2 * LIMITS.leaseMs) / 10);
    expect((await before?.stop())?.code ?? 0).toBe(0);
  };
  await replace('zone', secrets('old'), old);
  await replace('gateway', secrets('old'), old.cert);
  let tokenSecret = secret('old');
  const token = () => signToken('ann', { tokenSecret }, 600);
  const ann = await connect(running.gateway.url, { token, params: { span: 9 } });
  context.onTestFinished(() => ann.close());
  const statuses = [];
  ann.on('status', (status) => statuses.push(status));

  const steps = [
    () => replace('gateway', secrets('new', 'old'), both),
    () => replace('zone', secrets('new', 'old'), next),
    () => (tokenSecret = secret('new')),
    () => replace('zone', secrets('new'), next),
    () => replace('gateway', secrets('new'), next.cert),
  ];
  for (const step of steps) {
    await step();
    await ann.command('pay', { player: 'ann', amount: 1 });
  }
  expect([statuses, ann.self.logins]).toEqual([[], 1]);
  await expect(
    connect(running.gateway.url, { token: await signToken('bob', { tokenSecret: secret('old') }, 600) }),
  ).rejects.toMatchObject({ code: 'unauthorized' });
});
