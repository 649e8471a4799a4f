import { defineGame, defineSchema, t } from 'shardless';
import { expect, test } from 'vitest';
import { silentLogger } from '../../lib/runtime/logger.ts';
import { untimedWorld } from '../support/untimed-world.ts';

const schema = defineSchema({
  world: { width: 100, height: 100 },
  interest: { radius: 10 },
  avatar: 'player',
  entities: { player: { sessions: t.int(0, 100).owner() } },
});
const game = defineGame(schema, {
  join: (self, ctx) => void (self.x = ctx.random() * 100),
  entities: { player: { connected: (self) => void self.sessions++ } },
});

test.each([false, true])('a stopping gateway passes its clients on gradually (public URLs: %s)', async (affinity) => {
  const world = await untimedWorld(game, { gateways: 2, affinity });
  const clients = await Promise.all(Array.from({ length: 40 }, () => world.connect({ gateway: 0 })));
  await world.step(5);
  const statuses = [];
  for (const client of clients) client.on('status', (status) => statuses.push(status));
  const lost = () => clients.map((client) => client.stats.lostSnapshots);
  const before = lost();

  const stopped = world.gateways[0].stop();
  await world.step(1);
  expect(world.cluster.gateways[0].service.readiness()).toBe('the gateway is stopping');
  expect(await world.gateways[0].metric('shardless_redirects_total')).toBeLessThan(40);
  await world.until(stopped, 40);
  await world.step(5);

  expect(await world.gateways[1].metric('shardless_clients')).toBe(40);
  expect([statuses, lost()]).toEqual([[], before]);
  expect(clients.every(({ self }) => self.sessions === 1)).toBe(true);
});

async function worldWithWarnings() {
  const warnings = [];
  const logger = { ...silentLogger, warn: (fields, message) => warnings.push({ ...fields, message }) };
  return { world: await untimedWorld(game, { logger }), warnings };
}

test('the last gateway has nowhere to send them, and stops at once', async () => {
  const { world, warnings } = await worldWithWarnings();
  const client = await world.connect();
  await world.until(world.gateways[0].stop(), 2);
  await world.step();
  expect(client.status).toBe('reconnecting');
  expect(warnings).toEqual([{ clients: 1, message: expect.stringContaining('reached no other gateway') }]);
});

test('a gateway whose world has no zone says so, once', async () => {
  const { world, warnings } = await worldWithWarnings();
  const said = () => warnings.filter(({ message }) => message.startsWith('no zone is running')).length;
  await world.step(120);
  await world.until(world.zones[0].stop());
  await world.step(80);
  expect(said()).toBe(0);
  await world.step(200);
  expect(said()).toBe(1);
});
