// npm run soak:memory. Fails unless memory levels off under players who join and leave.
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Redis } from 'ioredis';
import { LIMITS } from '../../lib/store/store.ts';
import { Cluster, metric, untilReady } from '../support/cluster.ts';
import { PATIENCE_MS } from '../support/node-process.ts';
import { startOwnRedis } from '../support/redis.ts';
import { waitFor } from '../support/wait.ts';
import { startChurn } from './churn.ts';
import { redisUsage } from './redis-usage.ts';
import { median, runScript } from './script.ts';

const SECONDS = Number(process.env.SOAK_SECONDS ?? 600);
const PLAYERS = 60;
const SAMPLES = 40;
/** What may be gained from the third quarter of the run to the fourth. The first half is for warming up. */
const HEAP_SLACK = 256 * 1024;
const REDIS_SLACK = 16 * 1024;
const GAME = fileURLToPath(new URL('market-game.ts', import.meta.url));
const PROBE = new URL('heap-probe.js', import.meta.url).href;
const tokenSecret = 'a secret for the memory soak';

/** The kinds of key that may grow, each with the rule that it must keep in its stead. */
const perAvatar = (slack) => ['one entry per avatar', ({ longest }, counts) => longest <= counts.avatars + slack];
const atMost = (limit) => [`at most ${limit} entries`, ({ longest }) => longest <= limit];
const EXPIRES = ['every key expires', ({ lasting }) => lasting === 0];
const RETENTION = {
  avatars: perAvatar(0),
  players: perAvatar(0),
  // The directory also lists the coins that are in the air.
  directory: perAvatar(2 * PLAYERS),
  key: EXPIRES,
  traces: EXPIRES,
  mailbox: atMost(LIMITS.mailboxEntries),
  'log:dead': atMost(LIMITS.deadLetters),
  'log:broadcasts': atMost(LIMITS.broadcasts),
  // The consumer may be a few seconds behind.
  'log:output': atMost(LIMITS.consumedOutputs + 5 * PLAYERS),
};

async function liveHeap(service) {
  const before = service.logged('live heap').length;
  service.signal('SIGUSR2');
  return (await waitFor(() => service.logged('live heap')[before], 'a heap sample', PATIENCE_MS)).bytes;
}

const kibibytes = (bytes) => (bytes / 1024).toFixed(0);
const quarters = (series) => [0, 1, 2, 3].map((i) => median(series.slice((i * SAMPLES) / 4, ((i + 1) * SAMPLES) / 4)));

await runScript(async (context) => {
  const redis = await startOwnRedis();
  context.onTestFinished(() => redis.stop());
  const admin = new Redis(redis.url);
  context.onTestFinished(() => admin.disconnect());
  const cluster = await Cluster.create(context, redis);
  const env = { NODE_OPTIONS: `--expose-gc --import ${PROBE}`, SHARDLESS_TOKEN_SECRET: tokenSecret };
  const [zones, gateways] = await Promise.all([
    Promise.all([1, 2].map(() => cluster.startZone(GAME, { env }))),
    Promise.all([1, 2].map(() => cluster.startGateway({ env }))),
  ]);
  await untilReady(...zones, ...gateways);
  const churn = await startChurn({ cluster, urls: gateways.map(({ url }) => url), tokenSecret, players: PLAYERS });
  context.onTestFinished(() => churn.stop().then(churn.close));

  const services = [...zones, ...gateways];
  const samples = [];
  const startMs = performance.now();
  for (let i = 1; i <= SAMPLES; i++) {
    await sleep(Math.max(0, startMs + (i * SECONDS * 1000) / SAMPLES - performance.now()));
    const heaps = [];
    for (const service of services) heaps.push(await liveHeap(service));
    samples.push({ heaps, kinds: await redisUsage(admin), counts: { ...churn.counts } });
    console.error(`${i}/${SAMPLES}: heaps of ${heaps.map(kibibytes).join(', ')} KiB`);
  }
  await churn.stop();
  const { counts, errors } = churn;
  await waitFor(() => counts.outputs >= counts.payments, 'every output to be consumed', PATIENCE_MS);
  console.log({ ...counts, handoffs: await metric(zones, 'shardless_handoffs_total') });

  const rows = [['KiB, median by quarter', '1st', '2nd', '3rd', '4th', 'Must']];
  const failures = [...new Set(errors)];
  if (counts.sessions < 2 * PLAYERS || counts.sends === 0) failures.push('there was too little load to judge by');
  const judge = (name, series, slack, retention?) => {
    const levels = quarters(series);
    const [rule, kept] = retention ?? [`gain under ${kibibytes(slack)}`, levels[3] - levels[2] < slack];
    rows.push([name, ...levels.map(kibibytes), rule]);
    if (!kept) failures.push(`${name}: ${rule}`);
  };
  services.forEach((_, i) => {
    const series = samples.map(({ heaps }) => heaps[i]);
    judge(i < zones.length ? 'zone' : 'gateway', series, HEAP_SLACK);
  });
  for (const kind of [...new Set(samples.flatMap(({ kinds }) => [...kinds.keys()]))].sort()) {
    const [rule, holds] = RETENTION[kind] ?? [];
    const kept = holds && samples.every(({ kinds, counts }) => !kinds.has(kind) || holds(kinds.get(kind), counts));
    const series = samples.map(({ kinds }) => kinds.get(kind)?.bytes ?? 0);
    judge(`Redis ${kind}`, series, REDIS_SLACK, rule && [rule, kept]);
  }
  return { rows, failures };
});
