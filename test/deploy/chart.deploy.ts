import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { CHART, MONITORING_FILES, find, helm, render } from './rig/helm.ts';
import { ROOT } from './rig/programs.ts';
import { VALUE_SETS, WITH_UDP } from './rig/value-sets.ts';

const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const podOf = (objects, role) => find(objects, 'Deployment', `shardless-${role}`).spec.template.spec;
const variablesOf = (objects, role) =>
  Object.fromEntries(podOf(objects, role).containers[0].env.map(({ name, value }) => [name, value]));

test.for(Object.entries({ ...VALUE_SETS, udp: WITH_UDP }))('helm lint passes: %s', async ([, values]) => {
  expect(await helm(['lint', '--strict', CHART], values)).toContain('0 chart(s) failed');
});

test.for([
  ['replica', { zone: { replica: 3 } }],
  ['/zone/replicas', { zone: { replicas: -1 } }],
  ['/gateway/guests', { gateway: { guests: 'no' } }],
  ['/gateway/udp/port', { gateway: { udp: { port: 70_000 } } }],
  ['/world', { world: 'two words' }],
  ['/ingress/host', { ingress: { enabled: true } }],
  ['/linkTls/name', { linkTls: { secret: 'link' } }],
  ['/redis/url', { redis: { url: 'redis://:password@elsewhere' } }],
  ['/redis/urlSecret', { redis: { url: 'redis://elsewhere', urlSecret: 'redis' } }],
  ['minReplicas is above', { zone: { autoscaling: { enabled: true, minReplicas: 9 } } }],
  ["can't sign tokens", { gateway: { jwks: 'https://a.example' }, bots: { enabled: true } }],
  ['set bots.url', { gateway: { tlsSecret: 'players' }, bots: { enabled: true } }],
  ['must hold a rule file', { monitoring: { alerts: 'alerts.yml' } }],
  ['must hold a dashboard', { monitoring: { dashboard: 'dashboard.json' } }],
])('bad values are refused: %s', async ([complaint, values]) => {
  await expect(render(values)).rejects.toThrow(complaint);
});

test("the chart's version of the image is the package's", () => {
  expect(parse(read(`${CHART}/Chart.yaml`)).appVersion).toBe(JSON.parse(read('package.json')).version);
});

test('by default no guest is admitted, no proxy is trusted, and no two installs share a secret', async () => {
  const [first, second] = await Promise.all([render(), render()]);
  expect(variablesOf(first, 'gateway')).toMatchObject({ SHARDLESS_GUESTS: 'false', SHARDLESS_TRUST_PROXY: '0' });
  const secrets = [first, second].flatMap((objects) => Object.values(find(objects, 'Secret', 'shardless').data));
  expect(new Set(secrets).size).toBe(8);
});

test('values reach the gateway as it reads them', async () => {
  const objects = await render(VALUE_SETS.everything);
  expect(variablesOf(objects, 'gateway')).toMatchObject({
    SHARDLESS_MAX_CLIENTS: '1000000',
    SHARDLESS_ORIGINS: 'https://a.example,https://b.example',
    SHARDLESS_TRUST_PROXY: '1',
  });
  expect(find(objects, 'Deployment', 'shardless-gateway').spec).not.toHaveProperty('replicas');
  const slow = await render({ gateway: { drainSeconds: 100, preStopSeconds: 20 } });
  expect(podOf(slow, 'gateway').terminationGracePeriodSeconds).toBeGreaterThan(120);
});

test('each role is given only the secrets that it needs', async () => {
  const objects = await render(VALUE_SETS.everything);
  const keysOf = (role) =>
    podOf(objects, role).volumes.flatMap(
      ({ secret }) => secret?.items.map(({ key }) => `${secret.secretName}/${key}`) ?? [],
    );
  expect(keysOf('zone')).toEqual(['shardless/cluster', 'shardless/inspector', 'link/tls.crt', 'link/tls.key']);
  expect(keysOf('gateway')).toEqual([
    ...['shardless/cluster', 'shardless/token', 'link/ca.crt'],
    ...['players/tls.crt', 'players/tls.key'],
  ]);
});

test.for([
  ['everything', VALUE_SETS.everything, [7700]],
  ['no monitoring peers', VALUE_SETS.external, [7700]],
  ['udp', WITH_UDP, [7700, 7711]],
])("the network policies open only the players' ports to everyone: %s", async ([, values, open]) => {
  const policies = (await render(values)).filter(({ kind }) => kind === 'NetworkPolicy');
  const rules = policies.flatMap(({ spec }) => spec.ingress).filter(({ from }) => !from?.length);
  expect(rules.flatMap(({ ports }) => ports.map(({ port }) => port))).toEqual(open);
});

test('the alerts and the dashboard arrive unchanged', async () => {
  const objects = await render({}, MONITORING_FILES);
  expect(find(objects, 'PrometheusRule', 'shardless').spec).toEqual(parse(read('deploy/monitoring/alerts.yml')));
  const { data } = find(objects, 'ConfigMap', 'shardless-dashboard');
  expect(data['shardless.json']).toBe(read('deploy/monitoring/dashboard.json'));
});
