// npm run bench:abuse. Measures what 200 hostile connections do to 200 honest players, and to their gateway's memory.
import { setPriority } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { besiege } from '../processes/abuse/siege.ts';
import { Cluster, adminPage, metric } from '../support/cluster.ts';
import { startRedis } from '../support/redis.ts';
import { median, runScript } from './script.ts';

const COUNT = 200;
const SECONDS = Number(process.env.ABUSE_SECONDS ?? 180);
const MIN_RATE = 19;
/** From the middle third of the run to the last. */
const MAX_GROWTH_MIB = 20;

await runScript(async (context) => {
  const redis = await startRedis();
  context.onTestFinished(() => redis.stop());
  const rows = [['Engine', 'Slowest honest, a second', 'Gateway CPU', 'MiB by thirds', 'Refusals']];
  const failures = [];
  for (const engine of ['uws', 'ws']) {
    const { zone, gateway, honest, hostile } = await besiege(
      context,
      await Cluster.create(context, redis),
      engine,
      COUNT,
    );
    // They would run on machines of their own, so they take only the processor time that is left over.
    setPriority(hostile.pid, 10);
    const read = async () => ({
      at: performance.now(),
      cpu: await metric(gateway, 'process_cpu_seconds_total'),
      snapshots: honest.clients.map(({ stats }) => stats.snapshots),
    });
    const start = await read();
    const resident = [];
    while (performance.now() < start.at + 1000 * SECONDS) {
      resident.push((await sleep(1000).then(() => metric(gateway, 'process_resident_memory_bytes'))) / 2 ** 20);
    }
    const end = await read();
    const seconds = (end.at - start.at) / 1000;
    const slowest = Math.min(...end.snapshots.map((count, i) => count - start.snapshots[i])) / seconds;
    const thirds = [0, 1, 2].map((i) =>
      median(resident.slice((i * resident.length) / 3, ((i + 1) * resident.length) / 3)),
    );
    const refusals = [
      ...(await adminPage(gateway, '/metrics')).text.matchAll(/^shardless_refusals_total.*"(\w+)"\} ([1-9]\d*)/gm),
    ];
    rows.push([
      engine,
      slowest.toFixed(2),
      `${((100 * (end.cpu - start.cpu)) / seconds).toFixed(0)}%`,
      thirds.map(Math.round).join(', '),
      refusals.map(([, reason, count]) => `${reason} ${count}`).join(', '),
    ]);
    if (slowest < MIN_RATE) failures.push(`${engine}: an honest player got under ${MIN_RATE} snapshots a second`);
    if (thirds[2] - thirds[1] > MAX_GROWTH_MIB) failures.push(`${engine}: the gateway's memory is still growing`);
    failures.push(...(await honest.audit()));
    await honest.leave();
    await Promise.all([hostile, gateway, zone].map((each) => each.stop('SIGKILL')));
  }
  return { rows, failures };
});
