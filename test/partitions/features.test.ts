import { inspect } from 'node:util';
import { expect, test } from 'vitest';
import { BANK, gold, patchable } from '../patches/builds.ts';
import { crypt, house, WORLD } from '../spaces/realm.ts';
import { all, ANN, GUILD, office } from '../staff/office.ts';
import { MIDDLES, partitioned } from './fixtures.ts';

test('the back end asks, reads, lists and removes, wherever a player has gone', async () => {
  const { world, at, logOut } = await office({ partitions: 4, graceSeconds: 0 });
  const ann = await world.connect(ANN);
  const { id } = ann.self;
  for (const [i, place] of MIDDLES.entries()) {
    await at(ANN, (_, ctx) => ctx.teleport(...place));
    for (const target of [ANN, id, ANN]) await world.ask(target, 'pay', { gold: 1 }, { key: `${i} ${typeof target}` });
  }
  expect(await world.ask(ANN, 'relay', { gold: 7 })).toEqual({ total: 7 });
  await logOut(ann);
  expect([
    (await world.read(ANN)).gold,
    (await world.history(ANN)).length,
    (await world.history(GUILD)).length,
  ]).toEqual([8, 8, 1]);
  expect([await all(world.players()), await all(world.keys('guild'))]).toEqual([[ANN.player], [GUILD.key]]);

  await world.remove(ANN);
  await world.step(5);
  const stored = world.cluster.store.shards.map(({ primary: { keys } }) => inspect(keys, { depth: 9 })).join();
  expect(stored).not.toMatch(new RegExp(`'"${ANN.player}"'|traces:"|history:${id}|'${id}'|key:"\\d`));
});

test('outputs and dead letters from every partition reach the logs', async () => {
  const { world, at } = await office({ partitions: 4 });
  const sold = [];
  const stop = world.consume('shop', 'sold', ({ n }) => void sold.push(n));
  const chest = world.spawn('chest', { x: 9, y: 9 });
  for (const [n, place] of MIDDLES.entries())
    await at(chest, (_, ctx) => (ctx.output('sold', { n }), ctx.teleport(...place)));
  await world.send(chest, 'pay', { gold: 13 });
  await world.step(10);
  expect([sold, (await world.deadLetters()).map(({ reason }) => reason)]).toEqual([[0, 1, 2, 3], ['unlucky']]);
  await stop();
});

test('a watch follows its target through partitions and instances, and a failover', async () => {
  const { world, player, play, go } = await partitioned({ zones: 4, gateways: 2 });
  const [ann, bob] = [await player('ann', 9, 9), await player('bob', 390, 390)];
  await play(ann, (_, ctx) => ctx.watch({ player: 'bob' }));
  for (const [n, place] of [MIDDLES[1], [9, 9, crypt('a')], [9, 9, crypt('b')], [...MIDDLES[2], WORLD]].entries()) {
    await go(bob, ...place);
    if (n === 3) await world.failOver(2);
    await play(bob, (self) => void (self.gold = n + 1));
    await world.until(() => ann.watched.get({ player: 'bob' })?.gold === n + 1, 60);
  }
});

test('instances open in every partition, spread over the zones, move with no tick lost, and are kept', async () => {
  const { world, player, each, go, hash, open, play, populated } = await partitioned();
  const [clients, ran] = [[], []];
  for (let i = 0; i < 12; i++) clients.push(await player(`p${i}`, 9, 9, crypt(`${i}`)));
  const counts = () => world.zones.map((zone) => zone.instances.length);
  expect([0, 1, 2, 3].map((partition) => hash(partition, 'instances').size > 0)).toEqual(Array(4).fill(true));
  for (const [i, { self }] of clients.entries()) each.set(self.id, (_, ctx) => void (ran[i] ??= []).push(ctx.tick));
  await world.addZone();
  await world.until(() => `${counts()}` === '4,4,4');
  await world.step(10);
  await world.until(world.zones[0].stop());
  await world.step(5);
  expect(counts()).toEqual([0, 6, 6]);
  for (const ticks of ran) expect(ticks).toEqual(ticks.map((_, i) => ticks[0] + i));

  const [ann] = clients;
  await go(ann, 5, 5, house());
  const wolf = await play(ann, (_, ctx) => void ctx.spawn('wolf', { x: 5, y: 5 }))
    .then(() => world.step(2))
    .then(() => ann.entities.size);
  await go(ann, 9, 9, WORLD);
  await world.until(() => !open().some(({ name }) => name === 'house'));
  await go(ann, 5, 5, house());
  await world.step(2);
  expect([wolf, ann.entities.size, populated.filter(({ name }) => name === 'house').length]).toEqual([3, 3, 1]);
});

test('a patch fences every partition, and players in each go on', async () => {
  const { world, build, play, patch } = await patchable({ partitions: 4 });
  const clients = [];
  for (const place of [...MIDDLES, [9, 9, crypt()]]) {
    clients.push(await world.connect());
    await play(clients.at(-1), (_, ctx) => ctx.teleport(...place));
  }
  const last = clients.map(({ tick }) => tick);
  const gaps = [];
  for (const [i, client] of clients.entries()) client.on('snapshot', (tick) => gaps.push(-last[i] + (last[i] = tick)));
  await world.step(2);
  gaps.length = 0;
  await patch(build({ version: 2, entities: { player: { rank: gold.default(3) } } }));
  for (const client of clients) await world.until(client.command('deposit', { gold: 1 }));
  expect([clients.map(({ self }) => self.rank), world.get(BANK).gold]).toEqual([[3, 3, 3, 3, 3], 5]);
  expect(world.cluster.store.shards.map(({ primary }) => primary.keys.hashes.get('world').get('era'))).toEqual([
    '2',
    '2',
    '2',
    '2',
  ]);
  expect(Math.max(...gaps)).toBeLessThanOrEqual(10);
});
