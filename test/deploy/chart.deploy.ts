import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { CHART, MONITORING_FILES, find, helm, render } from './rig/helm.ts';
import { ROOT } from './rig/programs.ts';
import { VALUE_SETS, WITH_UDP } from './rig/value-sets.ts';

const KEY_SET = { jwks: 'https://a.example', tokenIssuer: 'login' };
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
  ["can't sign tokens", { gateway: { ...KEY_SET, tokenAudience: 'game' }, bots: { enabled: true } }],
  ['gateway.tokenAudience', { gateway: KEY_SET }],
  ['gateway.tokenIssuer', { gateway: { jwks: KEY_SET.jwks, tokenAudience: 'game' } }],
  ['/image/tag', { image: { tag: 1.1 } }],
  ['tokenAudience is too long a number', { gateway: { tokenAudience: 2 ** 60 } }],
  ['set ingress.enabled, or gateway.areas.url', { gateway: { areas: { enabled: true } } }],
  ['/gateway/areas/url', { gateway: { areas: { enabled: true, url: 'wss://the-same-for-all.example' } } }],
  ['/redis/partitions', { redis: { partitions: 0 } }],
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

test("the docs' upgrades run as printed", async () => {
  const flags = [...read('docs/deploy.md').matchAll(/^helm upgrade .* (--set \S+)$/gm)].map(([, flag]) =>
    flag.split(' '),
  );
  const charts = await Promise.all(flags.map((each) => render({}, each)));
  expect(charts.map((objects) => podOf(objects, 'zone').containers[0].image)).toEqual(['shardless:2', 'shardless:4']);
});

test.for(['0', '20250101', '1234567890123456789', 'true'])('--set gives text where text is meant: %s', async (text) => {
  const paths = `world image.tag image.pullSecrets[0] game.client secrets.existing linkTls.secret linkTls.name
    gateway.tokenIssuer gateway.tokenAudience gateway.tlsSecret gateway.env[0].value gateway.service.annotations.a
    gateway.podAnnotations.a zone.nodeSelector.a zone.tolerations[0].value zone.env[0].value redis.storageClass
    ingress.className ingress.tlsSecret ingress.annotations.a monitoring.labels.a bots.args[0]`.split(/\s+/);
  const settings = paths.map((path) => `${path}=${text}`).join();
  const [typed, quoted] = await Promise.all(
    ['--set', '--set-string'].map((flag) => render(VALUE_SETS.everything, [flag, settings])),
  );
  expect(typed).toEqual(quoted);
  expect(podOf(typed, 'zone').containers[0].image).toBe(`games/mine:${text}`);
});

test('--set can give a fraction, and both roles wait for Redis', async () => {
  const objects = await render({}, ['--set', 'zone.graceSeconds=0.5']);
  expect(variablesOf(objects, 'zone')).toMatchObject({
    SHARDLESS_GRACE_SECONDS: '0.5',
    SHARDLESS_WAIT_FOR_REDIS: 'true',
  });
  expect(variablesOf(objects, 'gateway').SHARDLESS_WAIT_FOR_REDIS).toBe('true');
});

const ON_GKE = ['--api-versions', 'cloud.google.com/v1/BackendConfig'];

test.for([
  [{ className: 'gce' }, [], 'gce'],
  [{ annotations: { 'kubernetes.io/ingress.class': 'gce-internal' } }, [], 'gce-internal'],
  [{}, ON_GKE, undefined],
])("Google's ingress counts as two proxies, and checks the players' port: %j", async ([more, flags, annotation]) => {
  const objects = await render({ ingress: { enabled: true, host: 'a.example', ...more } }, flags);
  expect(variablesOf(objects, 'gateway').SHARDLESS_TRUST_PROXY).toBe('2');
  const { annotations } = find(objects, 'Service', 'shardless-gateway').metadata;
  const backend = find(objects, 'BackendConfig', JSON.parse(annotations['cloud.google.com/backend-config']).default);
  expect(backend.spec.healthCheck).toEqual({ type: 'HTTP', requestPath: '/readyz' });
  const { metadata, spec } = find(objects, 'Ingress', 'shardless');
  expect([metadata.annotations?.['kubernetes.io/ingress.class'], spec.ingressClassName]).toEqual([
    annotation,
    undefined,
  ]);
});

test('another ingress on GKE is one proxy', async () => {
  const objects = await render({ ingress: { enabled: true, host: 'a.example', className: 'nginx' } }, ON_GKE);
  expect(variablesOf(objects, 'gateway').SHARDLESS_TRUST_PROXY).toBe('1');
  expect(find(objects, 'Ingress', 'shardless').spec.ingressClassName).toBe('nginx');
  expect(objects.map(({ kind }) => kind)).not.toContain('BackendConfig');
});

test("with area affinity, each gateway's public URL leads through the ingress to that pod alone", async () => {
  const objects = await render(VALUE_SETS.areas);
  const { env } = find(objects, 'StatefulSet', 'shardless-gateway').spec.template.spec.containers[0];
  const { paths } = find(objects, 'Ingress', 'shardless').spec.rules[0].http;
  for (const pod of [0, 1, 2].map((i) => `shardless-gateway-${i}`)) {
    const url = new URL(env.find(({ name }) => name === 'SHARDLESS_PUBLIC_URL').value.replace('$(POD_NAME)', pod));
    const { service } = paths.find(({ path }) => path === url.pathname).backend;
    expect([url.origin, Object.values(find(objects, 'Service', service.name).spec.selector)]).toEqual([
      'wss://a.example',
      [pod],
    ]);
  }
  expect(find(objects, 'HorizontalPodAutoscaler', 'shardless-gateway').spec.scaleTargetRef.kind).toBe('StatefulSet');
});

test('zones are told the partitions only if those are set', async () => {
  const told = async (values) => variablesOf(await render(values), 'zone').SHARDLESS_PARTITIONS;
  expect([await told({}), await told(VALUE_SETS.external)]).toEqual([undefined, '6']);
});
