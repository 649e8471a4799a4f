// npm run bench:failover. Measures what a player feels when a process dies, and fails if a target is missed.
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { connect } from '../../lib/client/index.ts';
import { Cluster, metric, untilReady } from '../support/cluster.ts';
import { PATIENCE_MS } from '../support/node-process.ts';
import { startOwnRedis } from '../support/redis.ts';
import { waitFor } from '../support/wait.ts';
import { schema, SIDE } from './market-game.ts';
import { median, runScript } from './script.ts';

const TRIALS = Number(process.env.FAILOVER_TRIALS ?? 5);
const CLIENTS = 20;
const TICK_MS = 1000 / schema.spec.world.tickRate;
const GAME = fileURLToPath(new URL('market-game.ts', import.meta.url));

const until = (condition, what) => waitFor(condition, what, PATIENCE_MS);

/** Clients in the middle of every region, so that none is handed over. */
function join(urls) {
  const middle = (half) => SIDE / 4 + (half * SIDE) / 2;
  const params = (i) => ({ x: middle(i & 1), y: middle((i >> 1) & 1) });
  return Promise.all(Array.from({ length: CLIENTS }, (_, i) => connect(urls, { schema, params: params(i) })));
}

const pay = (client) => client.command('pay', { to: client.self.id, amount: 1 });

async function roundTrips(clients) {
  const times = [];
  const measure = async (client) => {
    for (let i = 0; i < 10; i++) {
      // An answer comes at a fixed point of the tick, and a player's next command does not.
      await sleep(Math.random() * 4 * TICK_MS);
      const startMs = performance.now();
      await pay(client);
      times.push(performance.now() - startMs);
    }
  };
  await Promise.all(clients.map(measure));
  return times;
}

/** Nobody sends commands meanwhile, since each would force a commit and so shorten the rollback. */
async function killZone(clients, [victim, survivor]) {
  // The kill should fall anywhere between two periodic commits.
  await sleep(1000 + Math.random() * 1000);
  let disconnects = 0;
  const watches = clients.map((client) => {
    const watch = { gapMs: 0, rolledBackMs: 0, seenAt: performance.now(), odometer: client.self.odometer };
    client.on('status', (status) => (disconnects += Number(status === 'reconnecting')));
    client.on('snapshot', () => {
      const [now, { odometer }] = [performance.now(), client.self];
      watch.gapMs = Math.max(watch.gapMs, now - watch.seenAt);
      // The first snapshot after a reload shows the stored count plus one.
      watch.rolledBackMs = Math.max(watch.rolledBackMs, (watch.odometer + 1 - odometer) * TICK_MS);
      Object.assign(watch, { seenAt: now, odometer });
    });
    return watch;
  });
  await victim.stop('SIGKILL');
  await until(async () => (await metric(survivor, 'shardless_regions')) === 4, 'the failover');
  const takenAt = performance.now();
  await until(() => watches.every(({ seenAt }) => seenAt > takenAt), 'snapshots to resume');
  const worst = (name) => Math.max(...watches.map((watch) => watch[name]));
  return { gapMs: worst('gapMs'), rolledBackMs: worst('rolledBackMs'), disconnects };
}

/** Until the last client has a snapshot from another gateway, and a command resolved through it. */
async function killGateway(clients, gateways) {
  const counts = await Promise.all(gateways.map((gateway) => metric(gateway, 'shardless_clients')));
  const startMs = performance.now();
  await gateways[counts.indexOf(Math.max(...counts))].stop('SIGKILL');
  let served = 0;
  for (const client of clients) void pay(client).then(() => served++);
  await until(() => served === clients.length, 'every client to play again');
  return performance.now() - startMs;
}

async function trial(context, redis) {
  const cluster = await Cluster.create(context, redis);
  const [zones, gateways] = await Promise.all([
    Promise.all([1, 2].map(() => cluster.startZone(GAME))),
    Promise.all([1, 2].map(() => cluster.startGateway())),
  ]);
  const shares = () => Promise.all(zones.map((zone) => metric(zone, 'shardless_regions')));
  await until(async () => `${await shares()}` === '2,2', 'an even share of the regions');
  await untilReady(...zones, ...gateways);
  const clients = await join(gateways.map(({ url }) => url));
  try {
    const times = await roundTrips(clients);
    return { times, ...(await killZone(clients, zones)), resumeMs: await killGateway(clients, gateways) };
  } finally {
    await Promise.all(clients.map((client) => client.close()));
    await Promise.all([...zones, ...gateways].map((service) => service.stop('SIGKILL')));
  }
}

await runScript(async (context) => {
  const redis = await startOwnRedis({ aof: true });
  context.onTestFinished(() => redis.stop());
  const trials = [];
  while (trials.length < TRIALS) {
    trials.push(await trial(context, redis));
    console.error(`Trial ${trials.length} of ${TRIALS}`);
  }

  const rows = [['', 'Median', 'Worst', 'Target']];
  const failures = [];
  const judge = (name, key, judged, target) => {
    const values = trials.flatMap((each) => each[key]);
    const figures = { median: median(values), worst: Math.max(...values) };
    rows.push([name, figures.median.toFixed(0), figures.worst.toFixed(0), `${judged} at most ${target}`]);
    if (figures[judged] > target) failures.push(name);
  };
  judge("Gap in snapshots after a zone's SIGKILL, ms", 'gapMs', 'worst', 3000);
  judge('Clients disconnected by it', 'disconnects', 'worst', 0);
  judge('Rolled back by it, ms', 'rolledBackMs', 'worst', 1000);
  judge("Playing again after a gateway's SIGKILL, ms", 'resumeMs', 'worst', 2000);
  judge("A command's round trip, ms", 'times', 'median', 2 * TICK_MS);
  return { rows, failures };
});
