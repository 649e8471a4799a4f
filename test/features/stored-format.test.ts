import { readFileSync } from 'node:fs';
import { Redis } from 'ioredis';
import { connect } from 'shardless/client';
import { openWorld, startDev } from 'shardless/server';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { silentLogger as logger } from '../../lib/runtime/logger.ts';
import { signToken } from '../../services/host/tokens.ts';
import game, { chest, schema, tokenSecret } from '../fixtures/format-game.ts';
import { prefixOf, restoreWorld } from '../fixtures/redis-dump.ts';
import { startRedis, uniqueWorld } from '../support/redis.ts';
import { waitFor } from '../support/wait.ts';

const DAY_MS = 24 * 3600 * 1000;
const dump = JSON.parse(readFileSync(new URL('../fixtures/format-1.json', import.meta.url), 'utf8'));
let server;
beforeAll(async () => void (server = await startRedis()));
afterAll(() => server.stop());

/** As if the world had stopped a day ago, whatever today's date is. */
async function restore(changes = {}) {
  const [redis, world] = [new Redis(server.url), uniqueWorld()];
  await restoreWorld(redis, world, dump);
  const birthMs = (await redis.time())[0] * 1000 - dump.world.value.worldMs - DAY_MS;
  await redis.hset(`${prefixOf(world)}world`, { birthMs, ...changes });
  redis.disconnect();
  return { redis: server.url, world, logger };
}

const own = (handle) => (onTestFinished(() => handle.close()), handle);

test('a world stored in format 1 opens, and all that it held works', async () => {
  const options = await restore();
  const backEnd = own(await openWorld(schema, options));
  expect(await backEnd.send({ player: 'ann' }, 'credit', { amount: 10 }, { key: 'order-1' })).toBe(false);
  expect(await backEnd.deadLetters()).toEqual([
    { number: 1, time: null, name: 'credit', payload: { amount: 40 }, from: null, to: 404, reason: 'missing' },
  ]);

  const { url } = own(await startDev(game, { ...options, port: 0, tokenSecret }));
  const ann = own(await connect(url, { schema, token: await signToken('ann', { tokenSecret }, 60) }));
  await ann.command('earn', { amount: 4 });
  // Her stored gold, her mailbox, her timer and this command.
  expect(ann.self).toMatchObject({ id: JSON.parse(dump.players.value['"ann"'])[0], gold: 3 + 10 + 400 + 4 });

  await waitFor(() => ann.entities.size === 3, 'both chests');
  const locked = [...ann.entities.values()].find((entity) => entity.locked);
  // Its overdue timer and its inbox, but not the timer that is still to come.
  expect(locked).toMatchObject({ ...chest, x: 190, y: 100, gold: 100 + 20 });
  expect(ann.entities.get(locked.twin)).toMatchObject({ kind: 'chest', x: 210 });

  const [known, fresh] = [[], []];
  backEnd.consume('ledger', 'earned', ({ amount }) => known.push(amount));
  backEnd.consume('audit', 'earned', ({ amount }) => fresh.push(amount));
  await waitFor(() => known.includes(4) && fresh.includes(4), 'the outputs');
  expect({ known, fresh }).toEqual({ known: [2, 4], fresh: [1, 2, 4] });
});

test('a world of a later format is refused', async () => {
  await expect(startDev(game, { ...(await restore({ format: 999 })), port: 0 })).rejects.toThrow(/format/);
});
