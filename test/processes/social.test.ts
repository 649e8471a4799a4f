import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { connect } from 'shardless/client';
import { expect, test } from 'vitest';
import { Cluster, metric, untilReady } from '../support/cluster.ts';
import { PATIENCE_MS } from '../support/node-process.ts';
import { waitFor } from '../support/wait.ts';

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const GAME = `
import { defineGame, defineSchema, t } from 'shardless';
const n = t.int(0, 1e6);
const schema = defineSchema({
  world: { width: 400, height: 200, regions: [2, 1] },
  interest: { radius: 40 },
  avatar: 'player',
  entities: { player: { mood: n.shared(), bag: t.map(t.string(9), n, 9).owner() } },
  keyed: { guild: { total: n.shared(), ranks: t.map(n, n, 20000).shared() } },
  commands: { give: { n } },
  results: { give: { total: n } },
  messages: { give: { n }, thank: {} },
  replies: { give: { total: n } },
  events: { thanks: { n } },
});
const guild = { kind: 'guild', key: 'Eulen 🦉' };
export default defineGame(schema, {
  entities: {
    player: {
      connected: (self, ctx) => ctx.watch(guild),
      commands: { give(self, { n }, ctx) { self.mood = n; self.bag.set('é', n).set('a', 1); return ctx.ask(guild, 'give', { n }); } },
    },
  },
  keyed: {
    guild: {
      canWatch: () => true,
      messages: {
        give(self, { n }, ctx) {
          if (self.total === 0) for (let i = 0; i < 6000; i++) self.ranks.set(3 * i, i);
          self.ranks.delete(3 * n);
          ctx.send(self.address, 'thank', {}, { afterTicks: 10 });
          return { total: (self.total += n) };
        },
        thank: (self, _, ctx) => ctx.emit('thanks', { n: self.total }, { to: 'watchers' }),
      },
    },
  },
});`;
const GUILD = { kind: 'guild', key: 'Eulen 🦉' };

test('a key is asked and watched through real processes, by the SDK and by Python, and outlives its zone', async (context) => {
  const cluster = await Cluster.create(context);
  const game = await cluster.write('game.ts', GAME);
  const zones = await Promise.all([cluster.startZone(game), cluster.startZone(game)]);
  const gateway = await cluster.startGateway();
  await untilReady(gateway);
  const client = await connect(gateway.url, { timeoutMs: PATIENCE_MS });
  context.onTestFinished(() => client.close());
  expect(await client.command('give', { n: 5 })).toEqual({ total: 5 });
  const shown = await waitFor(() => client.watched.get(GUILD), 'the guild', PATIENCE_MS);

  const flags = ['--json', '--snapshots', '70', '--command', 'give', '{"n":7}'];
  const { stdout } = await promisify(execFile)(
    'python3',
    ['-B', path('../../examples/python/follow.py'), gateway.url, ...flags],
    { timeout: PATIENCE_MS },
  );
  const lines = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const last = (has) => lines.findLast(has);
  await waitFor(() => shown.total === 12, 'the change', PATIENCE_MS);
  expect(last(({ answer }) => answer).answer).toMatchObject({ status: 'done', result: { total: 12 } });
  expect(last(({ owned }) => owned).owned).toEqual({
    bag: [
      ['a', 1],
      ['é', 7],
    ],
    mood: 7,
  });
  expect(last(({ watch }) => watch?.fields).watch).toEqual({
    target: GUILD,
    kind: 'guild',
    fields: { total: 12, ranks: [...shown.ranks] },
  });
  expect(last(({ watch }) => watch?.event).watch.event).toMatchObject({ from: GUILD, payload: { n: 12 } });

  const awake = await Promise.all(zones.map((zone) => metric(zone, 'shardless_watched_targets')));
  await zones[awake.indexOf(1)].stop('SIGKILL');
  expect(await client.command('give', { n: 9 })).toEqual({ total: 21 });
  await waitFor(() => shown.total === 21, 'the watch to come back', PATIENCE_MS);
  expect([shown.ranks.size, client.self.mood]).toEqual([5997, 9]);
});
