import { existsSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { UDP, composeServices, secondsOf } from './rig/compose.ts';

const publicPorts = (services) =>
  Object.values(services)
    .flatMap(({ ports = [] }) => ports)
    .filter(({ host_ip }) => host_ip !== '127.0.0.1')
    .map(({ published, protocol }) => `${published}/${protocol}`)
    .sort();

test("only the game's ports are open beyond loopback", async () => {
  expect(publicPorts(await composeServices())).toEqual(['7700/tcp']);
  const withUdp = await composeServices({ PUBLIC_ADDRESS: '203.0.113.7' }, UDP);
  expect(publicPorts(withUdp)).toEqual(['7700/tcp', '7711/udp', '7712/udp']);
});

test('with UDP, each gateway tells clients the port that it publishes', async () => {
  await expect(composeServices({}, UDP)).rejects.toThrow('PUBLIC_ADDRESS');
  const services = await composeServices({ PUBLIC_ADDRESS: '203.0.113.7' }, UDP);
  for (const { environment, ports, deploy } of [services.gateway, services['gateway-2']]) {
    const port = environment.SHARDLESS_UDP_PORT;
    expect(ports).toMatchObject([{ published: port, target: Number(port) }]);
    expect(environment.SHARDLESS_UDP_ADDRESS).toBe('203.0.113.7');
    expect(deploy.replicas).toBe(1);
  }
});

test('every service is confined, holds no secret, and mounts files that exist', async () => {
  for (const service of Object.values(await composeServices())) {
    expect(service).toMatchObject({ read_only: true, cap_drop: ['ALL'] });
    const secrets = Object.entries(service.environment ?? {}).filter(([name]) => /(SECRET|PASSWORD)$/.test(name));
    expect(secrets.filter(([, value]) => value !== null)).toEqual([]);
    expect((service.volumes ?? []).filter(({ type, source }) => type === 'bind' && !existsSync(source))).toEqual([]);
  }
});

test('nothing keeps zones or gateways from scaling, and a gateway has time to drain', async () => {
  const { zone, gateway } = await composeServices();
  for (const service of [zone, gateway])
    expect([service.ports, service.container_name]).toEqual([undefined, undefined]);
  expect(secondsOf(gateway.stop_grace_period)).toBeGreaterThan(Number(gateway.environment.SHARDLESS_DRAIN_SECONDS));
});

test("Grafana's home is the dashboard, whose data source is provisioned", async () => {
  const { environment, volumes } = (await composeServices()).grafana;
  const mounted = (path) => readFileSync(volumes.find(({ target }) => target.startsWith(path)).source, 'utf8');
  const home = environment.GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH;
  const { providers } = parse(mounted('/etc/grafana/provisioning/dashboards/'));
  const { datasources } = parse(mounted('/etc/grafana/provisioning/datasources/'));
  const used = JSON.parse(mounted(home)).panels.flatMap(({ datasource }) => datasource?.uid ?? []);
  expect(providers[0].options.path).toBe(dirname(home));
  expect([...new Set(used)]).toEqual(datasources.map(({ uid }) => uid));
});

test('zones and gateways wait for Redis', async () => {
  const { zone, gateway } = await composeServices();
  for (const { environment } of [zone, gateway]) expect(environment.SHARDLESS_WAIT_FOR_REDIS).toBe('true');
});
