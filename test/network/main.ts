// npm run bench:network. Plays between two network namespaces, through loss, a blocked port and a thin link.
// With --quick, as `npm run test:network`, it is brief, and allows for a busy machine: beside each timing it
// measures a client of the same gateway whose link is sound, and adds the longest that this one had to wait.
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { connect } from '../../lib/client/index.ts';
import { runScript } from '../measure/script.ts';
import { Cluster, metric, untilReady } from '../support/cluster.ts';
import { findRedisBinary, startOwnRedis } from '../support/redis.ts';
import { lateTicks, readTruth } from '../support/truth.ts';
import { waitFor } from '../support/wait.ts';
import { FarHost, SERVER, enterOwnNamespace } from './hosts.ts';

// Nothing can be downloaded from inside the namespace.
await findRedisBinary();
enterOwnNamespace();

const QUICK = process.argv.includes('--quick');
const GAME = fileURLToPath(new URL('../processes/fixtures/restless-game.ts', import.meta.url));
const CROWD_GAME = fileURLToPath(new URL('crowd-game.ts', import.meta.url));
const TICK_MS = 50;
const TRANSPORTS = ['websocket', 'udp'];
const LOSS_MS = QUICK ? 3000 : 30_000;
const CAP_BYTES = 8000;
const RECOVERY_MS = 3000;

const rows = [['', 'Measured', 'Target']];
const failures = [];

function report(name, value, target?: { max: number }) {
  rows.push([
    name,
    typeof value === 'number' ? value.toFixed(0) : value,
    target ? `at most ${target.max.toFixed(0)}` : '',
  ]);
  if (target && !(value <= target.max)) failures.push(name);
}

/** Measures beside a control on loopback. `slackMs` is what the machine cost that one, and `snapshots` what it got. */
async function withControl({ gateway }, measure) {
  const control = await connect(gateway.url, { udp: false, timeoutMs: 30_000 });
  const times = [performance.now()];
  control.on('snapshot', () => times.push(performance.now()));
  const value = await measure();
  const snapshots = times.length - 1;
  times.push(performance.now());
  await control.close();
  const longestMs = Math.max(...times.slice(1).map((at, i) => at - times[i]));
  return [value, { slackMs: QUICK ? Math.max(0, longestMs - TICK_MS) : 0, snapshots }];
}

const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))];
const gapsOf = ({ shown }, key) => shown.slice(1).map((each, i) => each[key] - shown[i][key]);
const sum = (values) => values.reduce((a, b) => a + b, 0);

async function startWorld(context, redis, game, side) {
  const cluster = await Cluster.create(context, redis);
  const env = { WORLD_SIDE: `${side}`, WOLVES_PER_REGION: '10' };
  const [zone, gateway] = await Promise.all([
    cluster.startZone(game, { env, args: ['--grace-seconds', '0'] }),
    cluster.startGateway({ args: ['--host', '0.0.0.0', '--udp-port', '0'] }),
  ]);
  await untilReady(gateway);
  const url = gateway.url.replace('localhost', SERVER);
  return { cluster, zone, gateway, url, stop: () => Promise.all([zone.stop('SIGKILL'), gateway.stop('SIGKILL')]) };
}

/** The views that differ from what the zone's rules wrote. Ticks in which the zone itself was late are left out. */
function wrongViews({ cluster, zone }, recordings) {
  const { oracle, ticksRun } = readTruth(cluster, [zone]);
  const late = lateTicks([zone]);
  const faults = recordings.flatMap(({ id, shown }) =>
    shown
      .filter(({ tick }) => ticksRun[0].has(tick) && !late.handoffs.has(tick))
      .flatMap(({ tick, view }) => oracle.judge(tick, id, new Map(view.map((each) => [each.id, each])), null)),
  );
  if (oracle.checked === 0) faults.push('no view was judged');
  for (const fault of faults.slice(0, 5)) console.error(fault);
  return faults.length;
}

async function underLoss(host: FarHost, world, transport) {
  for (const percent of [5, 20]) {
    const name = `${transport}, ${percent}% loss`;
    await host.ask('join', world.url, QUICK ? 8 : 30, transport === 'udp');
    host.drop(`numgen random mod 100 lt ${percent}`);
    const [recordings, control] = await withControl(world, () => host.ask('record', LOSS_MS, true));
    host.drop();
    const troubles = await host.ask('leave');
    await waitFor(async () => (await metric(world.zone, 'shardless_entities')) === 160, 'the players to be stored');
    const gaps = recordings.flatMap((each) => gapsOf(each, 'at'));
    const p99 = quantile(gaps, 0.99);
    const shown = recordings.flatMap((each) => each.shown);
    report(`${name}: wrong views`, wrongViews(world, recordings), { max: 0 });
    report(`${name}: gap p50 / p99, ms`, `${quantile(gaps, 0.5).toFixed(0)} / ${p99.toFixed(0)}`);
    if (name === 'udp, 5% loss')
      report(`${name}: gap p99, ticks`, Math.round(p99 / TICK_MS), { max: 3 + Math.round(control.slackMs / TICK_MS) });
    if (transport === 'udp') {
      const allowed = (1 - percent / 100) * control.snapshots * recordings.length;
      report(`${name}: % missing beyond the loss`, Math.max(0, 100 - (100 * shown.length) / allowed), { max: 20 });
    }
    report(`${name}: snapshots a second`, ((1000 * shown.length) / recordings.length / LOSS_MS).toFixed(1));
    report(`${name}: % of them on UDP`, (100 * shown.filter(({ udp }) => udp).length) / shown.length);
    report(`${name}: reconnects`, troubles.length);
    if (transport === 'udp' && !recordings.some((each) => gapsOf(each, 'tick').some((ticks) => ticks > 1))) {
      failures.push(`${name}: nothing was lost`);
    }
  }
}

async function blockingUdp(host: FarHost, world) {
  await host.ask('join', world.url, QUICK ? 8 : 30, true);
  const [recordings, control] = await withControl(world, async () => {
    const recording = host.ask('record', 4000, true);
    await sleep(1000);
    host.drop('meta l4proto udp');
    return recording;
  });
  await host.ask('untilOn', 'websocket');
  host.drop();
  await host.ask('untilOn', 'udp');
  const troubles = await host.ask('leave');
  const longest = Math.max(
    ...recordings.flatMap((each) => [...gapsOf(each, 'at'), each.endedAt - each.shown.at(-1).at]),
  );
  report('UDP blocked: longest gap, ms', longest, { max: 1000 + control.slackMs });
  const harm = wrongViews(world, recordings) + sum(recordings.map(({ full }) => full)) + troubles.length;
  report('UDP blocked: wrong views, full snapshots and reconnects', harm, { max: 0 });
}

async function gatewayCost(host: FarHost, { url, gateway }, transport) {
  await host.ask('join', url, 200, transport === 'udp');
  await sleep(3000);
  const read = () =>
    Promise.all(['process_cpu_seconds_total', 'shardless_snapshots_total'].map((name) => metric(gateway, name)));
  const before = await read();
  await sleep(15_000);
  const after = await read();
  report(`${transport}: gateway µs a snapshot, 200 clients`, (1e6 * (after[0] - before[0])) / (after[1] - before[1]));
  report(`${transport}: gateway MiB resident`, (await metric(gateway, 'process_resident_memory_bytes')) / 2 ** 20);
  await host.ask('leave');
}

async function onThinLink(host: FarHost, world, transport) {
  const { url, gateway } = world;
  await host.ask('join', url, 1, transport === 'udp');
  const record = async (ms) => (await host.ask('record', ms, false))[0];
  const free = await record(2000);
  // When each tick's snapshot arrives on a free link.
  const offsetMs = Math.min(...free.shown.map(({ tick, at }) => at - tick * TICK_MS));
  const oldest = ({ shown, endedAt }) =>
    Math.max(...shown.map(({ tick }, i) => (shown[i + 1]?.at ?? endedAt) - tick * TICK_MS - offsetMs));
  const throttled = () => metric(gateway, 'shardless_throttled_clients');

  const name = `${transport}, ${Math.round(free.bytes / 2000)} kB/s capped at ${CAP_BYTES / 1000}`;
  host.cap(CAP_BYTES);
  report(`${name}: oldest view in the first 4 s, ms`, oldest(await record(4000)));
  await waitFor(throttled, 'the gateway to throttle', 30_000);
  // If TCP stalls just as the link shrinks, that passes for a longer route, and the queue takes longer to go.
  if (QUICK) await waitFor(async () => oldest(await record(1000)) < 1000, 'the queue to drain', 10_000);
  const [capped, control] = await withControl(world, () => record(QUICK ? 3000 : 40_000));
  report(`${name}: oldest view after that, ms`, oldest(capped), { max: 1000 + control.slackMs });
  report(`${name}: bytes a snapshot`, capped.bytes / capped.shown.length, { max: 900 });
  const [recoveryMs, { slackMs }] = await withControl(world, async () => {
    host.cap();
    const freedAt = performance.now();
    await waitFor(async () => (await throttled()) === 0, 'the stream to recover', 60_000);
    return performance.now() - freedAt;
  });
  // A stall can hide a pulse's result, and each further one takes a few times as long as that.
  report(`${name}: time to recover, ms`, recoveryMs, { max: RECOVERY_MS + 10 * slackMs });
  report(`${name}: reconnects`, (await host.ask('leave')).length, { max: 0 });
}

await runScript(async (context) => {
  const redis = await startOwnRedis({});
  context.onTestFinished(() => redis.stop());
  const host = await FarHost.start(context);
  const inWorld = async (game, side, play) => {
    const world = await startWorld(context, redis, game, side);
    await play(world);
    await world.stop();
  };
  await inWorld(GAME, 320, async (world) => {
    for (const transport of TRANSPORTS) await underLoss(host, world, transport);
    await blockingUdp(host, world);
  });
  for (const transport of QUICK ? [] : TRANSPORTS)
    await inWorld(GAME, 800, (world) => gatewayCost(host, world, transport));
  for (const transport of TRANSPORTS) await inWorld(CROWD_GAME, 100, (world) => onThinLink(host, world, transport));
  return { rows, failures };
});
