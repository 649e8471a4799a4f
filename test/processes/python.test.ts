import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { connect } from 'shardless/client';
import { expect, test } from 'vitest';
import { signToken } from '../../services/host/tokens.ts';
import { Cluster } from '../support/cluster.ts';
import { PATIENCE_MS } from '../support/node-process.ts';
import { waitFor } from '../support/wait.ts';

const SECRET = 'the secret of the tokens';
/** So small that everyone sees everything, and so two clients' views can be compared. */
const GAME = `
import { defineGame, defineSchema, t } from 'shardless';
const schema = defineSchema({
  world: { width: 60, height: 60 },
  interest: { radius: 100 },
  avatar: 'player',
  entities: { player: { name: t.string(16), gold: t.int(0, 9).owner() }, wolf: { heading: t.angle(10) } },
  input: { dx: t.float(-1, 1, 0.01) },
  commands: { rename: { name: t.string(16) } },
});
export default defineGame(schema, {
  populate({ spawn }) { for (let i = 0; i < 12; i++) spawn('wolf', { x: 30, y: 30, heading: i }); },
  entities: {
    player: {
      tick(self, { input }) { self.x += input.dx / 10; },
      commands: { rename(self, { name }) { self.name = name; self.gold = 7; } },
    },
    wolf: {
      tick(self, { random, spawn, despawn }) {
        if (random() < 0.3) self.heading += random() - 0.3;
        self.x += Math.cos(self.heading) / 4;
        self.y += Math.sin(self.heading) / 4;
        if (random() < 0.02) { spawn('wolf', { x: 30, y: 30 }); despawn(); }
      },
    },
  },
});`;

async function python(script, ...args) {
  const path = fileURLToPath(new URL(`../../examples/python/${script}`, import.meta.url));
  return (await promisify(execFile)('python3', ['-B', path, ...args], { timeout: PATIENCE_MS })).stdout;
}

test.concurrent('the Python client passes the vectors', async () => {
  expect(await python('check_vectors.py')).toMatch(/\d{3} messages/);
});

test.concurrent('the Python client sees in a live world what the SDK sees', async (context) => {
  const cluster = await Cluster.create(context, { url: '' });
  const dev = cluster.run(['dev', await cluster.write('game.ts', GAME), '--port', '0'], {
    SHARDLESS_TOKEN_SECRET: SECRET,
  });
  const [, url] = await dev.waitForOutput(/Connect +(ws:\S+)/);
  const client = await connect(url, { timeoutMs: PATIENCE_MS });
  context.onTestFinished(() => client.close());
  const views = new Map();
  client.on('snapshot', (tick) =>
    views.set(
      tick,
      [...client.entities.values()].map((entity) => ({ ...entity, gold: undefined })),
    ),
  );

  const token = await signToken('monty', { tokenSecret: SECRET }, 600);
  const flags = [
    '--token',
    token,
    '--snapshots',
    '60',
    '--input',
    '{"dx":1}',
    '--command',
    'rename',
    '{"name":"Mönty"}',
  ];
  const lines = (await python('follow.py', url, '--json', ...flags))
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const snapshots = lines.filter(({ entities }) => entities);
  const last = snapshots.at(-1);
  await waitFor(() => client.tick >= last.tick, 'the SDK to catch up', PATIENCE_MS);

  const rounded = (entities) =>
    JSON.parse(
      JSON.stringify(
        entities.toSorted((a, b) => a.id - b.id),
        (_, value) => (typeof value === 'number' ? +value.toFixed(7) : value),
      ),
    );
  const shared = snapshots.filter(({ tick }) => views.has(tick));
  expect(shared.filter(({ full }) => !full).length).toBeGreaterThan(20);
  for (const { tick, entities } of shared) expect(rounded(entities)).toEqual(rounded(views.get(tick)));
  const self = last.entities.find(({ id }) => id === last.self);
  expect([self.name, self.x > 31, last.owned]).toEqual(['Mönty', true, { gold: 7 }]);
});
