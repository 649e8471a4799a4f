// npm run bench:rescale. Measures what players feel when a cluster changes, and how evenly load settles.
import { setTimeout as sleep } from 'node:timers/promises';
import { SIDE } from '../processes/rescale/game.ts';
import { GAME, patchAndGoBack, rescale, untilShared } from '../processes/rescale/steps.ts';
import { Traders } from '../processes/rescale/traders.ts';
import { Cluster, metric, untilReady } from '../support/cluster.ts';
import { startOwnRedis } from '../support/redis.ts';
import { median, runScript } from './script.ts';

const BOTS = 300;
const TRIALS = 5;
const PATCH = { bots: 200, entities: 100_000, trials: 3, maxGapMs: 1000 };
const MAX_GAP_MS = { zone: 250, gateway: 500 };
const MAX_UNEVENNESS = 1.3;
const SETTLE_MS = 30_000;
const WATCH_MS = 30_000;

/** By the zones' own tick timers, not by the estimates that placement goes by. */
async function watch(zones, ms: number) {
  const read = () => Promise.all(zones.map((zone) => metric(zone, 'shardless_tick_duration_seconds_sum')));
  const moved = () => metric(zones, 'shardless_region_changes_total{change="moved"}');
  const [before, movedBefore] = [await read(), await moved()];
  await sleep(ms);
  const loads = (await read()).map((seconds, i) => seconds - before[i]);
  const unevenness = (Math.max(...loads) * loads.length) / loads.reduce((a, b) => a + b);
  return { unevenness, moves: (await moved()) - movedBefore };
}

async function gatherInAQuarter(context, cluster: Cluster) {
  const zones = await Promise.all([1, 2, 3, 4].map(() => cluster.startZone(GAME)));
  const gateway = await cluster.startGateway();
  await untilShared(zones);
  await untilReady(gateway);
  const traders = await Traders.join(context, [gateway.url], BOTS, SIDE / 2);
  const first = await watch(zones, 2000);
  await sleep(SETTLE_MS);
  return { first, settled: await watch(zones, WATCH_MS), faults: await traders.audit() };
}

/** Each returns what has gone wrong. Arguments choose among them. */
const PARTS = {
  async moves(context, newCluster, judge) {
    const trials = [];
    while (trials.length < TRIALS) trials.push(await rescale(context, await newCluster(), BOTS));
    for (const [i, { name, kind }] of trials[0].steps.entries()) {
      const gaps = trials.map(({ steps }) => steps[i].gapMs);
      judge(`${name}: longest gap in the median trial, ms`, median(gaps), 0);
      judge(`${name}: in the worst trial`, Math.max(...gaps), 0, MAX_GAP_MS[kind]);
    }
    return trials.flatMap(({ faults }) => faults);
  },
  async patch(context, newCluster, judge) {
    const trials = [];
    while (trials.length < PATCH.trials)
      trials.push(await patchAndGoBack(context, await newCluster(), PATCH.bots, PATCH.entities));
    for (const [name, key] of [
      ['A patch', 'patchMs'],
      ['Going back', 'backMs'],
    ]) {
      const gaps = trials.map((trial) => trial[key]);
      judge(`${name}: longest gap in the median trial, ms`, median(gaps), 0);
      judge(`${name}: in the worst trial`, Math.max(...gaps), 0, key === 'patchMs' ? PATCH.maxGapMs : undefined);
    }
    return trials.flatMap(({ faults }) => faults);
  },
  async balance(context, newCluster, judge) {
    const { first, settled, faults } = await gatherInAQuarter(context, await newCluster());
    judge('Bots in a quarter: busiest zone over the mean, at first', first.unevenness, 2);
    judge('The same, once settled', settled.unevenness, 2, MAX_UNEVENNESS);
    judge('Regions moved after that', settled.moves, 0, 0);
    return faults;
  },
};

await runScript(async (context) => {
  const redis = await startOwnRedis({ aof: true });
  context.onTestFinished(() => redis.stop());
  const rows = [['', 'Measured', 'Target']];
  const failures = [];
  const judge = (name, value, digits, target?) => {
    rows.push([name, value.toFixed(digits), target === undefined ? '' : `at most ${target}`]);
    if (value > target) failures.push(name);
  };
  const parts = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
  const faults = [];
  for (const part of parts) faults.push(...(await PARTS[part](context, () => Cluster.create(context, redis), judge)));
  judge('Lost sessions, failed commands or a wrong total', faults.length, 0, 0);
  return { rows, failures: [...faults, ...failures] };
});
