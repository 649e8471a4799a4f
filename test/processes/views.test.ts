import { fileURLToPath } from 'node:url';
import { connect } from 'shardless/client';
import { expect, test } from 'vitest';
import { Cluster, metric, untilReady } from '../support/cluster.ts';
import { watchStalls } from '../support/stalls.ts';
import { lateTicks, range, readTruth } from '../support/truth.ts';
import { waitFor } from '../support/wait.ts';

// `npm run soak:views` sets these three.
const CLIENTS = Number(process.env.VIEWS_CLIENTS ?? 24);
const SECONDS = Number(process.env.VIEWS_SECONDS ?? 6);
const MAX_SHARE = process.env.VIEWS_MAX_SHARE;

const GAME = fileURLToPath(new URL('fixtures/restless-game.ts', import.meta.url));
const TICKS = SECONDS * 20;
const WOLVES_PER_REGION = 10;
const POPULATION = CLIENTS + 16 * WOLVES_PER_REGION;
/** Keeps about a dozen entities in each view. */
const SIDE = Math.max(320, 4 * Math.round(5.5 * Math.sqrt(POPULATION)));
/** The share of the views that may be left out as partial, and of the ticks as late beyond what stalls explain. */
const MOST_PARTIAL = 0.05;
const MOST_LATE = 0.15;
/** A stall of this process stands for one in any of the others: three zones and Redis. */
const TICKS_PER_STALL = 4;
const PATIENCE_MS = 60_000 + 3000 * SECONDS;

const regionOf = ({ x, y }) => [x, y].map((value) => Math.min(3, Math.floor(value / (SIDE / 4)))).join();

/** Steers through one corner of four regions after another, so that viewers cross borders and corners. */
function roam(client) {
  const near = (value) => (Math.min(3, Math.max(1, Math.round(value / (SIDE / 4)))) * SIDE) / 4;
  let goal;
  client.on('snapshot', () => {
    const { x, y } = client.self;
    if (goal && Math.hypot(goal.x - x, goal.y - y) > 5 && Math.random() > 0.01) return;
    const beyond = (value) => near(value) + Math.sign(near(value) - value) * (8 + Math.random() ** 2 * (SIDE / 5));
    goal = { x: beyond(x), y: beyond(y) };
    const heading = Math.atan2(goal.y - y, goal.x - x);
    client.setInput({ dx: Math.cos(heading), dy: Math.sin(heading) });
  });
}

/** Views are packed and judged afterwards, because judging them live would take the zones' processor time. */
function recordViews(client) {
  const views = new Map();
  const partial = [];
  client.on('snapshot', (tick) => {
    // On a busy machine late ACKs can shrink a client's budget, and what does not fit is then stale by design.
    if (client.play.presentation.latest.snapshot.partial) return void partial.push(tick);
    const packed = new Float64Array(4 * client.entities.size);
    let i = 0;
    for (const { id, x, y, hp } of client.entities.values()) packed.set([id, x, y, hp], 4 * i++);
    views.set(tick, packed);
  });
  return { id: client.self.id, views, partial };
}

function unpack(packed) {
  const view = new Map();
  for (let i = 0; i < packed.length; i += 4) {
    view.set(packed[i], { id: packed[i], x: packed[i + 1], y: packed[i + 2], hp: packed[i + 3] });
  }
  return view;
}

test(
  `${CLIENTS} clients of three zones and two gateways see what a brute-force search sees`,
  { timeout: 4 * PATIENCE_MS },
  async (context) => {
    const cluster = await Cluster.create(context);
    const env = { WORLD_SIDE: `${SIDE}`, WOLVES_PER_REGION: `${WOLVES_PER_REGION}` };
    const [zones, gateways] = await Promise.all([
      Promise.all([1, 2, 3].map(() => cluster.startZone(GAME, { env }))),
      // A view that is over its budget is partial by design.
      Promise.all([1, 2].map(() => cluster.startGateway({ args: ['--budget-bytes', '20000'] }))),
    ]);
    const shares = async () => (await Promise.all(zones.map((zone) => metric(zone, 'shardless_regions')))).sort();
    await waitFor(async () => `${await shares()}` === '5,5,6', 'an even share of the regions', PATIENCE_MS);
    await untilReady(...zones, ...gateways);

    const clients = [];
    context.onTestFinished(() => Promise.all(clients.map((client) => client.close())));
    while (clients.length < CLIENTS) {
      const batch = range(clients.length, Math.min(CLIENTS, clients.length + 50) - 1);
      clients.push(...(await Promise.all(batch.map((i) => connect(gateways[i % 2].url, { timeoutMs: PATIENCE_MS })))));
    }
    clients.forEach(roam);
    const now = () => Math.min(...clients.map(({ tick }) => tick));
    // Until a gateway has a client's first ACK, it has no baseline.
    const hasDelta = ({ stats }) => stats.snapshots > stats.fullSnapshots;
    await waitFor(() => clients.every(hasDelta), 'a delta for every client', PATIENCE_MS);

    const fullSnapshots = () => clients.map(({ stats }) => stats.fullSnapshots);
    const fullAtStart = fullSnapshots();
    const handoffsAtStart = await metric(zones, 'shardless_handoffs_total');
    const recordings = clients.map(recordViews);
    const stopWatching = watchStalls();
    context.onTestFinished(() => void stopWatching());
    const first = Math.max(...clients.map(({ tick }) => tick)) + 1;

    // A busy machine plays for longer, until it too has had enough ticks that were on time.
    let last = first - 1;
    let onTime = [];
    while (onTime.length < TICKS * 0.9) {
      last += TICKS - onTime.length;
      await waitFor(() => now() >= last, `tick ${last}`, PATIENCE_MS);
      const { summaries, handoffs } = lateTicks(zones);
      const seen = (tick) => recordings.some(({ views }) => views.has(tick));
      onTime = range(first, last).filter((tick) => seen(tick) && !summaries.has(tick) && !handoffs.has(tick));
    }
    const stalls = stopWatching();
    const fullAtEnd = fullSnapshots();
    const handoffCount = (await metric(zones, 'shardless_handoffs_total')) - handoffsAtStart;
    const statuses = new Set(clients.map(({ status }) => status));

    // A handoff is only logged as late once it has arrived.
    const everyoneRanSince = ({ truth }) => {
      const since = [...truth].filter(([tick]) => tick > last).flatMap(([, world]) => [...world.keys()]);
      return new Set(since).size === POPULATION;
    };
    await waitFor(() => now() >= last + 5, 'the last handoffs', PATIENCE_MS);
    await waitFor(() => everyoneRanSince(readTruth(cluster, zones).oracle), 'every entity to run', PATIENCE_MS);
    const skipCount = await metric(zones, 'shardless_skipped_ticks_total');
    await Promise.all(clients.map((client) => client.close()));
    await Promise.all(zones.map((zone) => zone.stop()));

    const { oracle, ticksRun } = readTruth(cluster, zones);
    const ticks = range(first, last);
    const { summaries, handoffs } = lateTicks(zones);
    const skipped = new Set(ticks.filter((tick) => ticksRun.some((run) => !run.has(tick))));
    const clean = ticks.filter((tick) => ![summaries, handoffs, skipped].some((set) => set.has(tick)));

    const faults = [];
    let crossings = 0;
    for (const tick of clean) {
      const world = oracle.truth.get(tick);
      if (world.size !== POPULATION) faults.push(`tick ${tick}: ${world.size} of ${POPULATION} entities ran`);
      for (const { id, views } of recordings.filter(({ views }) => views.has(tick))) {
        const before = views.has(tick - 1) ? new Set(unpack(views.get(tick - 1)).keys()) : null;
        faults.push(...oracle.judge(tick, id, unpack(views.get(tick)), before));
        const [from, to] = [oracle.truth.get(tick - 1)?.get(id), world.get(id)];
        if (from && to && regionOf(from) !== regionOf(to)) crossings++;
      }
    }

    const share = 1 - clean.length / ticks.length;
    const partial = recordings.flatMap((each) => each.partial).length;
    const stalledTicks = stalls.reduce((sum, ms) => sum + Math.ceil(ms / 50), 0);
    const excused = (TICKS_PER_STALL * stalledTicks) / ticks.length;
    const count = (set) => ticks.filter((tick) => set.has(tick)).length;
    console.log(
      `${oracle.checked} views judged, with ${handoffCount} handoffs and ${crossings} crossings by viewers. ` +
        `Left out ${(100 * share).toFixed(2)}% of ${ticks.length} ticks: ${count(summaries)} for late summaries, ` +
        `${count(handoffs)} for late handoffs, ${skipped.size} skipped. Left out ${partial} partial views. ` +
        `The machine stalled in ${stalledTicks} ticks.`,
    );
    expect(faults.slice(0, 10), `${faults.length} faults`).toEqual([]);
    expect(fullAtEnd).toEqual(fullAtStart);
    expect([...statuses]).toEqual(['connected']);
    // A zone also leaves out the rules of the tick that it skips to.
    expect(skipped.size).toBeLessThanOrEqual(2 * skipCount);
    expect(oracle.checked).toBeGreaterThan((CLIENTS * TICKS) / 2);
    expect(handoffCount).toBeGreaterThan(CLIENTS);
    expect(crossings).toBeGreaterThan(CLIENTS / 2);
    expect(share, 'the share of ticks that were late').toBeLessThan(MOST_LATE + excused);
    const shown = recordings.reduce((sum, { views }) => sum + views.size, partial);
    expect(partial / shown, 'the share of views that were partial').toBeLessThan(MOST_PARTIAL);
    if (MAX_SHARE) expect(Math.max(share, partial / oracle.checked)).toBeLessThan(Number(MAX_SHARE));
  },
);
