import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '../../lib/client/index.ts';
import { openWorld } from '../../services/host/index.ts';
import { signToken } from '../../services/host/tokens.ts';
import { PATIENCE_MS } from '../support/node-process.ts';
import { schema, SIDE } from './market-game.ts';

const below = (limit) => Math.floor(Math.random() * limit);

/** Players who come, play for some seconds and go, and a back end that pays them and reads their outputs. */
export async function startChurn({ cluster, urls, tokenSecret, players }) {
  const counts = { sessions: 0, avatars: 0, commands: 0, payments: 0, outputs: 0, sends: 0 };
  const errors: string[] = [];
  const away: string[] = [];
  const online = new Set<string>();
  const world = await openWorld(schema, { redis: cluster.redisUrl, world: cluster.world });
  world.consume('books', 'payment', () => counts.outputs++);
  let running = true;

  async function visit() {
    // Newcomers show up state that is kept by player, and regulars state that is kept by session.
    const player = away.length > 0 && below(2) ? away.splice(below(away.length), 1)[0] : `p${counts.avatars++}`;
    const token = await signToken(player, { tokenSecret }, 3600);
    const params = { x: below(SIDE), y: below(SIDE) };
    const client = await connect(urls, { schema, token, params, timeoutMs: PATIENCE_MS });
    counts.sessions++;
    online.add(player);
    try {
      for (let turns = 4 + below(12); turns > 0 && running; turns--) {
        const heading = Math.atan2(SIDE / 2 - client.self.y, SIDE / 2 - client.self.x) + 4 * (Math.random() - 0.5);
        client.setInput({ dx: Math.cos(heading), dy: Math.sin(heading) });
        const ids = [...client.entities.keys()];
        const name = below(40) === 0 ? 'shout' : below(4) === 0 ? 'toss' : 'pay';
        await client.command(name, name === 'pay' ? { to: ids[below(ids.length)], amount: 1 } : {});
        counts.commands++;
        if (name === 'pay') counts.payments++;
        await sleep(500 + below(1000));
      }
    } finally {
      online.delete(player);
      await client.close();
      away.push(player);
    }
  }

  async function sell() {
    await sleep(200);
    const player = [...online][below(online.size)];
    if (player) await world.send({ player }, 'credit', { amount: 1 }, { key: `order-${counts.sends++}` });
  }

  const repeat = async (act) => {
    while (running) await act().catch((error) => sleep(200, errors.push(String(error))));
  };
  const loops = [sell, ...Array(players).fill(visit)].map(repeat);
  return {
    counts,
    errors,
    async stop() {
      running = false;
      await Promise.all(loops);
    },
    close: () => world.close(),
  };
}
