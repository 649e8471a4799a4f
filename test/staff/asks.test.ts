import { expect, test } from 'vitest';
import { ANN, GUILD, office } from './office.ts';

test('an ask gives its reply, through a forwarder too, and a repeated key gives the same one', async () => {
  const { world, logOut } = await office();
  await logOut(await world.connect(ANN));
  const options = { key: 'order-1', offline: 'wake' };
  const replies = await Promise.all([0, 1].map(() => world.ask(ANN, 'relay', { gold: 5 }, options)));
  expect([...replies, await world.ask(ANN, 'relay', { gold: 5 }, options)]).toEqual(Array(3).fill({ total: 5 }));
  expect(await world.ask(GUILD, 'pay', { gold: 1 })).toEqual({ total: 6 });
  await world.send(GUILD, 'pay', { gold: 1 }, { key: 'sent' });
  await expect(world.ask(GUILD, 'pay', { gold: 1 }, { key: 'sent' })).rejects.toThrow(/used by a send/);
  await expect(world.ask(GUILD, 'pay', { gold: 1 }, { kye: 'a' })).rejects.toThrow(/has no field "kye"/);
});

test.each([
  ['unlucky', GUILD, 13],
  ['offline', ANN, 1],
  ['offline', { player: 'nobody' }, 1],
  ['missing', 12345, 1],
])('one that comes back as %s rejects, leaves no dead letter, and frees its key', async (reason, target, gold) => {
  const { world, logOut } = await office();
  await logOut(await world.connect(ANN));
  await expect(world.ask(target, 'pay', { gold }, { key: 'k' })).rejects.toMatchObject({
    name: 'AskError',
    code: 'returned',
    reason,
  });
  expect(await world.ask(GUILD, 'pay', { gold: 2 }, { key: 'k' })).toEqual({ total: 2 });
  expect(await world.deadLetters()).toEqual([]);
});

test('one whose target despawns first, or whose zone dies, still has one answer', async () => {
  const { world, does } = await office();
  const chest = world.spawn('chest', { x: 9, y: 9 });
  await world.read(chest);
  const both = [
    world.backEnd.ask(
      chest,
      'run',
      does((_, ctx) => ctx.despawn()),
    ),
    world.backEnd.ask(chest, 'pay', { gold: 1 }),
  ];
  expect(await world.until(Promise.allSettled(both))).toMatchObject([
    { status: 'fulfilled' },
    { reason: { reason: 'missing' } },
  ]);
  const asking = world.backEnd.ask(GUILD, 'pay', { gold: 3 });
  await world.step(1);
  for (const zone of world.zones) zone.kill();
  await world.addZone();
  expect([await world.until(asking), await world.deadLetters()]).toEqual([{ total: 3 }, []]);
});

test('a signal ends the wait for a login, and the key picks it up again', async () => {
  const { world } = await office();
  const options = { key: 'k', offline: 'wait' };
  const controller = new AbortController();
  world.cluster.clock.after(900, () => controller.abort(new Error('enough')));
  await expect(world.ask(ANN, 'pay', { gold: 4 }, { ...options, signal: controller.signal })).rejects.toThrow('enough');
  await world.connect(ANN);
  expect(await world.ask(ANN, 'pay', { gold: 4 }, options)).toEqual({ total: 4 });
});
