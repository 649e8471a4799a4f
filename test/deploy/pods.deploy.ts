import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { find, render } from './rig/helm.ts';
import { Network } from './rig/network.ts';
import { Pods } from './rig/pods.ts';
import { run } from './rig/programs.ts';

async function selfSignedSecret(folder, name) {
  const [cert, key] = [join(folder, 'tls.crt'), join(folder, 'tls.key')];
  const subject = ['-subj', `/CN=${name}`, '-addext', `subjectAltName=DNS:${name}`];
  await run(['openssl', 'req', '-x509', '-newkey', 'rsa:2048', '-nodes', ...subject, '-keyout', key, '-out', cert]);
  const [crt, keyData] = await Promise.all([readFile(cert, 'base64'), readFile(key, 'base64')]);
  return { kind: 'Secret', metadata: { name }, data: { 'tls.crt': crt, 'tls.key': keyData, 'ca.crt': crt } };
}

test("the chart's pods make a cluster that its bots can play, with tokens and with TLS between them", async () => {
  const network = await Network.create();
  const objects = await render({
    linkTls: { secret: 'zones', name: 'zones' },
    zone: { inspector: true },
    gateway: { tokenIssuer: 'login' },
    bots: { enabled: true, count: 10, seconds: 3, args: ['--max-errors', '0', '--json'] },
  });
  const pods = new Pods(network, [...objects, await selfSignedSecret(network.folder, 'zones')]);

  // As at an install, the Job starts first.
  const job = pods.start('Job', 'shardless-bots-1');
  const redis = await pods.start('StatefulSet', 'shardless-redis');
  const zone = await pods.start('Deployment', 'shardless-zone');
  const gateway = await pods.start('Deployment', 'shardless-gateway');
  expect(JSON.parse(await (await job).success())).toMatchObject({ connected: 10, errors: 0 });

  expect(await gateway.get(7700, '/')).toContain('<canvas');
  const password = pods.secret('shardless', 'inspector');
  expect(await zone.get(7701, '/inspector/', '--user', `any:${password}`)).toContain('<canvas');
  expect(await zone.exec('shardless', 'status')).toContain(`${zone.host.address}:7702`);
  expect(await redis.exec('env', '-u', 'REDISCLI_AUTH', 'redis-cli', 'ping')).toContain('NOAUTH');

  for (const [role, container] of Object.entries({ gateway, zone })) {
    const { terminationGracePeriodSeconds } = find(objects, 'Deployment', `shardless-${role}`).spec.template.spec;
    expect(await container.stop(terminationGracePeriodSeconds)).toBe(0);
    for (const key of ['cluster', 'token', 'inspector', 'redis'])
      expect(container.stdout + container.stderr).not.toContain(pods.secret('shardless', key));
  }
  expect(await redis.stop(60)).toBe(0);
});
