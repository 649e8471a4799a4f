import { expect, inject, test } from 'vitest';
import { AFFINITY, Compose, UDP } from './rig/compose.ts';
import { Container } from './rig/container.ts';
import { HUB_ADDRESS } from './rig/network.ts';

const BOTS = 30;
const PASSWORD = 'the-inspector-password';
const STRICT = ['--max-errors', '0', '--max-reconnects', '0', '--json'];

const gauge = async (container, name) =>
  Number(new RegExp(`^shardless_${name} (\\S+)$`, 'm').exec(await container.get(7701, '/metrics'))[1]);
const gauges = (containers, name) => Promise.all(containers.map((each) => gauge(each, name)));
const total = async (containers, name) => (await gauges(containers, name)).reduce((sum, each) => sum + each);

test('the cluster plays, is watched, and rescales without dropping a player', async () => {
  const compose = await Compose.create({ BOTS, SHARDLESS_INSPECTOR_SECRET: PASSWORD });
  const [[proxy], [prometheus]] = await Promise.all([compose.up('proxy'), compose.up('prometheus')]);
  expect(await proxy.get(7700, '/')).toContain('<canvas');
  await expect.poll(() => proxy.get(7701, '/inspector/', '--user', `any:${PASSWORD}`)).toContain('<canvas');
  await expect(proxy.get(7701, '/inspector/')).rejects.toThrow('401');

  const ask = async (path) => JSON.parse(await prometheus.get(9090, `/api/v1/${path}`)).data;
  const scraped = async () =>
    (await ask('targets')).activeTargets.map(({ labels, health }) => `${labels.job} ${health}`).sort();
  await prometheus.exec('promtool', 'check', 'config', '/etc/prometheus/prometheus.yml');
  await expect
    .poll(async () => (await ask('rules')).groups[0].rules.map(({ name }) => name))
    .toContain('ShardlessDown');

  const bots = await compose.start('bots', STRICT);
  const firstGateways = compose.replicas('gateway');
  await expect.poll(() => total(firstGateways, 'clients')).toBe(BOTS);

  const [zones, gateways] = await Promise.all([compose.up('zone', 4), compose.up('gateway', 3)]);
  await expect.poll(async () => Math.min(...(await gauges(zones, 'regions')))).toBeGreaterThan(0);
  await expect.poll(scraped).toEqual([...Array(3).fill('gateway up'), ...Array(4).fill('zone up')]);

  for (const zone of zones.slice(0, 2)) expect(await compose.stop('zone', zone)).toBe(0);
  for (const gateway of firstGateways) expect(await compose.stop('gateway', gateway)).toBe(0);
  await expect.poll(() => gauge(gateways[2], 'clients')).toBe(BOTS);
  expect(await compose.stop('bots')).toBe(0);
  expect(JSON.parse(bots.stdout)).toMatchObject({ connected: BOTS, errors: 0, reconnects: 0 });
  await expect.poll(scraped).toEqual(['gateway up', 'zone up', 'zone up']);
});

test('the world and the secret outlive their containers', async () => {
  const compose = await Compose.create();
  const secretOf = (container) => container.exec('cat', '/run/shardless/cluster');
  const [zone] = await compose.up('zone', 1);
  const secret = await secretOf(zone);
  expect(secret).toMatch(/^[0-9a-f]{64}$/);
  expect(await compose.stop('zone')).toBe(0);
  expect(zone.stdout).not.toContain('"level":"warn"');

  const keys = async (redis) => (await redis.exec('redis-cli', 'keys', '*')).split('\n').sort();
  const [redis] = compose.replicas('redis');
  const before = await keys(redis);
  expect(before.length).toBeGreaterThan(10);
  await redis.kill();
  expect(await keys((await compose.up('redis'))[0])).toEqual(before);
  expect(await secretOf((await compose.up('zone', 1))[0])).toBe(secret);
});

test('the proxy ends X-Forwarded-For with its peer, in one line', async () => {
  const compose = await Compose.create();
  const echo = `for (const port of [7700, 7701])
    http.createServer((request, response) => response.end(JSON.stringify(request.headersDistinct))).listen(port);`;
  await Container.start(compose.network, ['gateway'], { image: inject('image'), entrypoint: ['node', '-e', echo] });
  const proxy = await compose.start('proxy');
  await proxy.until(() => proxy.get(7700, '/'));
  const forwarded = async (...flags) => JSON.parse(await proxy.get(7700, '/', ...flags))['x-forwarded-for'];
  expect(await forwarded()).toEqual([HUB_ADDRESS]);
  expect(await forwarded('--header', 'X-Forwarded-For: 192.0.2.1, 192.0.2.2')).toEqual([
    `192.0.2.1, 192.0.2.2, ${HUB_ADDRESS}`,
  ]);
});

test('with the UDP file, bots log in with tokens and reach the port that each gateway publishes', async () => {
  const tokens = { SHARDLESS_GUESTS: 'false', SHARDLESS_TOKEN_SECRET: 'a-secret-for-this-test' };
  const compose = await Compose.create({ PUBLIC_ADDRESS: HUB_ADDRESS, BOTS, ...tokens }, UDP);
  await compose.up('zone', 1);
  const gateways = (await Promise.all([compose.up('gateway'), compose.up('gateway-2')])).flat();
  await compose.up('proxy');
  await compose.start('bots', [...STRICT, '--ramp', '3', '--udp']);
  await expect.poll(() => total(gateways, 'udp_clients')).toBe(BOTS);
  expect(await gauges(gateways, 'udp_clients')).not.toContain(0);
});

test('with the affinity file, bots are sent through the proxy to the gateways of their areas', async () => {
  const compose = await Compose.create({ PUBLIC_URL: 'ws://proxy:7700', BOTS }, AFFINITY);
  await compose.up('zone', 1);
  const gateways = (await Promise.all([compose.up('gateway'), compose.up('gateway-2')])).flat();
  const [proxy] = await compose.up('proxy');
  await expect.poll(() => proxy.get(7700, '/gateway-2').catch(({ message }) => message)).toContain('404');
  await compose.start('bots', STRICT);
  await expect.poll(() => total(gateways, 'clients')).toBe(BOTS);
  const redirects = () => total(gateways, 'redirects_total\\{reason="area"\\}');
  await expect.poll(redirects).toBeGreaterThan(BOTS / 5);
  // By its path, the proxy reaches no other gateway.
  expect(await compose.stop('gateway-2')).toBe(0);
  await expect(proxy.get(7700, '/gateway-2')).rejects.toThrow('503');
  await expect.poll(() => gauge(gateways[0], 'clients')).toBe(BOTS);
  expect(await compose.stop('bots')).toBe(0);
});

test('the cluster profile carries a world of partitions, also after its nodes have come back at other addresses', async () => {
  const compose = await Compose.create({ WORLD_REDIS: 'redis://shard-1:6379', SHARDLESS_PARTITIONS: '3' });
  const names = [1, 2, 3, 4, 5, 6].map((i) => `shard-${i}`);
  const entities = async () => {
    for (const name of names) await compose.up(name);
    await compose.up('shard-keeper');
    const [zone] = await compose.up('zone', 1);
    const status = async () => JSON.parse(await zone.exec('shardless', 'status', '--json'));
    expect((await status()).partitions).toMatchObject(Array(3).fill({ broken: 0 }));
    await expect.poll(async () => (await status()).zones[0].entities).toBeGreaterThan(0);
    expect(await compose.stop('zone')).toBe(0);
    return (await compose.replicas('shard-2')[0].exec('redis-cli', 'dbsize')).trim();
  };
  expect(Number(await entities())).toBeGreaterThan(3);
  for (const name of ['shard-keeper', ...names]) expect(await compose.stop(name)).toBe(0);
  names.reverse();
  await entities();
});
