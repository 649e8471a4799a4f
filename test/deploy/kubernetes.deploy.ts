import { afterAll, beforeAll, expect, inject, test } from 'vitest';
import { waitFor } from '../support/wait.ts';
import { ApiServer } from './rig/api-server.ts';
import { CHART, MONITORING_FILES, find, helm, render } from './rig/helm.ts';
import { run } from './rig/programs.ts';
import { VALUE_SETS, WITH_UDP } from './rig/value-sets.ts';

let server: ApiServer;

/** Stands in for one of the Prometheus Operator's, and checks nothing inside `spec`. */
function definition(kind) {
  const [group, plural] = ['monitoring.coreos.com', `${kind.toLowerCase()}s`];
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name: 'v1', served: true, storage: true, schema }];
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope: 'Namespaced', names: { kind, plural }, versions },
  };
}

beforeAll(async () => {
  server = await ApiServer.start();
  await server.kubectl(['create', '-f', '-'], ['ServiceMonitor', 'PrometheusRule'].map(definition));
  await waitFor(
    async () => (await server.kubectl(['get', 'servicemonitors,prometheusrules'])) === '',
    'the new kinds',
    60_000,
  );
});
afterAll(() => server?.stop());

/** A level is enforced only on pods, so this makes those that the controllers would. */
function withPods(objects) {
  const pods = objects
    .filter(({ spec }) => spec?.template)
    .map(({ metadata: { name }, spec: { template, volumeClaimTemplates = [] } }) => {
      const claims = volumeClaimTemplates.map(({ metadata }) => ({
        name: metadata.name,
        persistentVolumeClaim: { claimName: name },
      }));
      const spec = { ...template.spec, volumes: [...(template.spec.volumes ?? []), ...claims] };
      return { apiVersion: 'v1', kind: 'Pod', metadata: { ...template.metadata, name }, spec };
    });
  return [...objects, ...pods];
}

async function submit(objects, level = 'restricted') {
  const flags = [await server.namespace(level), '--dry-run=server', '--validate=strict'];
  return server.kubectl(['create', ...flags, '-f', '-'], withPods(objects));
}

test.for(Object.entries(VALUE_SETS))('the restricted level accepts the chart: %s', async ([, values]) => {
  expect(await submit(await render(values, MONITORING_FILES))).toContain('pod/shardless-gateway created');
});

test('the longest name of a release still gives valid names', async () => {
  expect(await submit(await render(VALUE_SETS.everything, [], 'a'.repeat(53)))).toContain('-zone-admin created');
});

test('a pod that may gain privileges is refused, and so is a misspelt field', async () => {
  const objects = await render();
  const [container] = find(objects, 'Deployment', 'shardless-zone').spec.template.spec.containers;
  delete container.securityContext.allowPrivilegeEscalation;
  await expect(submit(objects)).rejects.toThrow('is forbidden: violates PodSecurity "restricted');
  container.readynessProbe = {};
  await expect(submit(objects, 'privileged')).rejects.toThrow('unknown field');
});

test("UDP's host port needs the privileged level", async () => {
  const objects = await render(WITH_UDP);
  await expect(submit(objects)).rejects.toThrow('hostPort');
  expect(await submit(objects, 'privileged')).toContain('pod/shardless-gateway created');
});

test('secrets last through upgrades and a reinstall, and a change of schema or format can be turned on and off', async () => {
  const namespace = await server.namespace('restricted');
  const upgrade = (values) => helm(['upgrade', '--install', 'shardless', CHART, server.kubeconfig, namespace], values);
  const get = async (name) => JSON.parse(await server.kubectl(['get', namespace, name, '-o', 'json']));
  const strategy = async (role = 'zone') => (await get(`deployment/shardless-${role}`)).spec.strategy;

  await upgrade({ bots: { enabled: true } });
  const { data } = await get('secret/shardless');
  await upgrade({ schemaChange: true, image: { tag: '2' }, bots: { enabled: true } });
  expect(await strategy()).toEqual({ type: 'Recreate' });
  expect((await strategy('gateway')).type).toBe('RollingUpdate');
  await upgrade({ formatChange: true, image: { tag: '2' } });
  expect([await strategy(), await strategy('gateway')]).toEqual([{ type: 'Recreate' }, { type: 'Recreate' }]);
  await upgrade({ image: { tag: '3' } });
  expect((await strategy('gateway')).type).toBe('RollingUpdate');
  expect(await strategy()).toEqual({ type: 'RollingUpdate', rollingUpdate: { maxSurge: '100%', maxUnavailable: 0 } });
  expect((await get('secret/shardless')).data).toEqual(data);

  await run(['helm', 'uninstall', 'shardless', server.kubeconfig, namespace], { env: { HOME: inject('scratch') } });
  await upgrade({});
  expect((await get('secret/shardless')).data).toEqual(data);
});
