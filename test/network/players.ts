// The far host's process. It plays with the SDK, and records what each client is shown, and when.
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '../../lib/client/index.ts';
import { waitFor } from '../support/wait.ts';

let clients = [];
let troubles = [];

const calls = {
  async join(url, count, udp) {
    troubles = [];
    while (clients.length < count) {
      const client = await connect(url, { udp, timeoutMs: 30_000 });
      clients.push(client);
      client.on('status', (status, error) => error && troubles.push(`${status}: ${error.message}`));
      client.on('snapshot', () => {
        if (Math.random() < 0.03) client.setInput({ dx: 2 * Math.random() - 1, dy: 2 * Math.random() - 1 });
      });
    }
    await calls.untilOn(udp ? 'udp' : 'websocket');
    await waitFor(() => clients.every(({ stats }) => stats.snapshots > stats.fullSnapshots), 'deltas', 30_000);
  },

  untilOn: (transport) => waitFor(() => clients.every(({ stats }) => stats.transport === transport), transport, 60_000),

  /** For each client, its snapshots of the next while. */
  async record(ms, withViews) {
    const recordings = clients.map((client) => {
      const shown = [];
      const before = client.stats;
      const stop = client.on('snapshot', (tick) => {
        const view = withViews && [...client.entities.values()].map(({ id, x, y, hp }) => ({ id, x, y, hp }));
        shown.push({ tick, at: performance.now(), view, udp: client.stats.transport === 'udp' });
      });
      return () => {
        stop();
        const [full, bytes] = ['fullSnapshots', 'bytesReceived'].map((name) => client.stats[name] - before[name]);
        return { id: client.self.id, shown, full, bytes, endedAt: performance.now() };
      };
    });
    await sleep(ms);
    return recordings.map((finish) => finish());
  },

  async leave() {
    await Promise.all(clients.map((client) => client.close()));
    clients = [];
    return troubles;
  },
};

process.on('message', ({ name, args }) =>
  calls[name](...args).then(
    (value) => process.send({ value }),
    (error) => process.send({ error: error.stack }),
  ),
);
process.on('disconnect', () => process.exit());
process.send({});
