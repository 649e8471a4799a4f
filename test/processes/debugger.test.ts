import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from 'shardless/client';
import { expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { Cluster, metric, untilReady } from '../support/cluster.ts';
import { PATIENCE_MS } from '../support/node-process.ts';
import { waitFor } from '../support/wait.ts';

const LIMIT_MS = 100;
const GAME = `
import { defineGame, defineSchema, t } from 'shardless';
const schema = defineSchema({
  world: { width: 400, height: 400 },
  interest: { radius: 20 },
  avatar: 'player',
  entities: { player: { count: t.int(0, 9) } },
  commands: { count: {} },
});
export default defineGame(schema, {
  entities: { player: { commands: { count(self) { self.count++; debugger; } } } },
});`;

test(
  'a rule that waits at a breakpoint for longer than the limit is not stopped',
  { timeout: 2 * PATIENCE_MS },
  async (context) => {
    const cluster = await Cluster.create(context);
    const [zone, gateway] = await Promise.all([
      cluster.startZone(await cluster.write('game.ts', GAME), {
        args: ['--rule-timeout-ms', `${LIMIT_MS}`],
        env: { NODE_OPTIONS: '--inspect=127.0.0.1:0' },
      }),
      cluster.startGateway(),
    ]);
    await untilReady(gateway);
    const client = await connect(gateway.url);
    context.onTestFinished(() => client.close());

    const devTools = new WebSocket(/ws:\/\/\S+/.exec(zone.stderr)[0]);
    context.onTestFinished(() => devTools.terminate());
    await once(devTools, 'open');
    let [enabled, pauses] = [false, 0];
    devTools.on('message', async (data) => {
      const { id, method } = JSON.parse(String(data));
      enabled ||= id === 1;
      if (method !== 'Debugger.paused') return;
      pauses++;
      await sleep(5 * LIMIT_MS);
      devTools.send(JSON.stringify({ id: 2, method: 'Debugger.resume' }));
    });
    devTools.send(JSON.stringify({ id: 1, method: 'Debugger.enable' }));
    await waitFor(() => enabled, 'the debugger', PATIENCE_MS);

    await client.command('count', {});
    await waitFor(() => client.self.count === 1, 'the count', PATIENCE_MS);
    expect([pauses, await metric(zone, 'shardless_rule_timeouts_total')]).toEqual([1, 0]);
  },
);
