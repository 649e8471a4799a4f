import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { GAME } from '../processes/rescale/steps.ts';
import { Cluster, metric, untilReady } from '../support/cluster.ts';
import { PATIENCE_MS } from '../support/node-process.ts';
import { freePort } from '../support/ports.ts';
import { RedisCluster } from '../support/redis-cluster.ts';
import { waitFor } from '../support/wait.ts';

const path = (name) => fileURLToPath(new URL(`../../deploy/monitoring/${name}`, import.meta.url));
const panels = JSON.parse(readFileSync(path('dashboard.json'), 'utf8')).panels.filter(({ targets }) => targets);
const { rules } = parse(readFileSync(path('alerts.yml'), 'utf8')).groups[0];

const VISITOR =
  "export default (client) => void setInterval(() => client.command('visit', { n: Date.now() % 9 }), 300);";
const DUNGEONS = fileURLToPath(new URL('../../bench/spaces/keep.ts', import.meta.url));

/** With the values that Grafana would put in. */
const expand = (expr) => expr.replaceAll('$namespace', '.*').replaceAll('$__rate_interval', '4s');
const panelQuery = (title) => expand(panels.find((panel) => panel.title === title).targets[0].expr);

async function startPrometheus(context, cluster: Cluster, jobs) {
  const scrapes = Object.entries(jobs).map(([name, services]) => ({
    job_name: name,
    static_configs: [{ targets: services.map(({ adminPort }) => `127.0.0.1:${adminPort}`) }],
  }));
  const config = { global: { scrape_interval: '1s' }, rule_files: [path('alerts.yml')], scrape_configs: scrapes };
  const address = `127.0.0.1:${await freePort()}`;
  const flags = [`--config.file=${await cluster.write('prometheus.yml', stringify(config))}`];
  flags.push(`--storage.tsdb.path=${cluster.dir}/tsdb`, `--web.listen-address=${address}`);
  const child = spawn('prometheus', flags, { stdio: 'ignore' });
  await once(child, 'spawn');
  context.onTestFinished(() => child.kill('SIGKILL') && once(child, 'exit'));
  /** The numbers that a query gives. */
  return async (query: string): Promise<number[]> => {
    const answer = await (await fetch(`http://${address}/api/v1/query?${new URLSearchParams({ query })}`)).json();
    if (answer.status !== 'success') throw new Error(`${query}: ${answer.error}`);
    return answer.data.result.map(({ value }) => Number(value[1])).filter(Number.isFinite);
  };
}

test('each alert fires when it should, and not before', async () => {
  const { stdout } = await promisify(execFile)('promtool', [
    'test',
    'rules',
    ...['alerts.test.yml', 'stale-figures.test.yml'].map(path),
  ]);
  expect(stdout).toContain('SUCCESS');
});

test(
  'Prometheus has data for every query, and the figures are those that bots see',
  { timeout: 180_000 },
  async (context) => {
    const cluster = await Cluster.create(context);
    const [gateway, ...zones] = await Promise.all([
      cluster.startGateway(),
      cluster.startZone(GAME),
      cluster.startZone(GAME),
    ]);
    // The panels of instances and of partitions need a world that has some.
    const shards = await RedisCluster.start({ primaries: 2 });
    context.onTestFinished(() => shards.stop());
    const other = await Cluster.create(context, shards);
    const [dungeons, door] = await Promise.all([
      other.startZone(DUNGEONS, { args: ['--partitions', '2'] }),
      other.startGateway(),
    ]);
    await untilReady(door);
    other.run(['bots', door.url, '--count', '1', '--script', await other.write('bot.js', VISITOR)]);
    const query = await startPrometheus(context, cluster, { zone: [...zones, dungeons], gateway: [gateway] });
    await untilReady(gateway, ...zones);
    const until = (expr, condition) =>
      waitFor(async () => (await query(expr)).some(condition), `${expr} to be ${condition}`, PATIENCE_MS);
    const play = (latency) => cluster.run(['bots', gateway.url, '--count', '20', '--latency', `${latency}`, '--json']);

    const near = play(0);
    // An alert is a comparison or a difference, which gives nothing while all is well. Its left side must give something.
    const alerts = rules.map(({ expr }) => /^(.*) (?:(?:>|==) [\d.]+$|unless count)/.exec(expr)[1]);
    for (const expr of [...panels.flatMap(({ targets }) => targets.map(({ expr }) => expand(expr))), ...alerts]) {
      await until(expr, () => true);
    }
    await until(panelQuery('Compression'), (ratio) => ratio > 2);
    await until(panelQuery('ACK lag'), (seconds) => seconds < 0.05);
    const reports = [JSON.parse((await near.stop('SIGINT')).stdout)];

    const far = play(170);
    await until(panelQuery('ACK lag'), (seconds) => seconds > 0.15 && seconds < 0.2);
    reports.push(JSON.parse((await far.stop('SIGINT')).stdout));

    await until('shardless_clients', (clients) => clients === 0);
    const sent = await metric(gateway, 'shardless_client_sent_bytes_total');
    await until('shardless_client_sent_bytes_total', (bytes) => bytes === sent);
    // The gateway also counts what was on its way when the bots took their last sample.
    const received = reports[0].bytesReceived + reports[1].bytesReceived;
    expect(sent).toBeGreaterThanOrEqual(received);
    expect(sent / received).toBeLessThan(1.05);
    expect(await query('sum(shardless_redis_bytes_total{connection="store", direction="sent"}) > 1000')).toHaveLength(
      1,
    );
  },
);
