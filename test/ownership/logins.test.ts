import { connect } from 'shardless/client';
import { expect, test } from 'vitest';
import { runningRegions } from '../support/regions.ts';
import { storedWorld } from '../support/stored-world.ts';
import { bank, EAST, WEST } from './fixtures.ts';

const token = JSON.stringify({ sub: 'a' });

test.each(['new', 'stored', 'live'])(
  'a %s player who logs in twice at once has one avatar and session',
  async (was) => {
    const { world, cluster, player, audit, stepAudited, send, settle } = await bank();
    const first = was === 'new' ? undefined : await player('a', WEST);
    if (was === 'stored') {
      await first.close();
      await world.until(() => storedWorld(cluster.store.keys).avatars.has('a'));
    }
    const attempts = [0, 1].map((gateway) => connect('ws://test', { token, platform: cluster.platform(gateway) }));
    const results = await world.until(Promise.allSettled(attempts));
    await stepAudited(20);
    const fates = results.map(({ value, reason }) => value?.status ?? reason.code);
    expect(fates.filter((fate) => fate === 'connected')).toHaveLength(1);
    expect(['replaced', 'closed']).toContain(fates.find((fate) => fate !== 'connected'));
    expect(cluster.gateways.flatMap(({ service }) => [...service.sessions.keys()])).toHaveLength(1);
    expect([
      runningRegions(cluster).flatMap(({ residents }) =>
        [...residents.avatars.values()].map(({ player }) => player.id),
      ),
      audit().ledgers.size,
    ]).toEqual([['a'], 1]);
    expect(await settle(send(results[fates.indexOf('connected')].value, 'drop', { amount: 1 }))).toEqual(['done']);
  },
);

test.each([
  ['the same gateway', 0, 'at once'],
  ['another gateway', 1, 'at once'],
  ['another gateway', 1, 'later'],
])('a resume through %s (%i) outlives its half-open socket, which closes %s', async (_, gateway, when) => {
  const { world, cluster, player, owners, send, settle, ledger } = await bank();
  const platforms = [cluster.platform(0), cluster.platform(gateway)];
  const sockets = [];
  // The client gives the first socket up, but its gateway does not hear of that.
  const open = (url, events) => {
    const socket = platforms[sockets.length].open(url, events);
    sockets.push({ socket, events });
    return { ...socket, close: () => {} };
  };
  const client = await world.until(connect('ws://test', { token, platform: { ...platforms[0], open } }));
  await settle(send(client, 'teleport', WEST));
  const { id } = client.self;
  const witness = await player('b', EAST);
  const leaves = [];
  witness.on('leave', (entity) => leaves.push(entity.id));

  sockets[0].events.closed(1006, '');
  const command = send(client, 'drop', { amount: 1 });
  await world.until(() => sockets.length === 2);
  if (when === 'later') await world.step(10);
  sockets[0].socket.close();
  await world.step(30);
  expect([client.status, client.self.id, client.tick, sockets.length]).toEqual(['connected', id, world.tick, 2]);
  expect([owners(id), witness.entities.has(id), leaves]).toEqual([[0], true, []]);
  expect([command.outcome, ledger('a')]).toEqual(['done', [command.n]]);
});
