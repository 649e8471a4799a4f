import { expect, test } from 'vitest';
import { ending, stage } from './stage.ts';

const ONE = ['join ann', 'connected ann'];
const TWO = [...ONE, 'disconnected ann', 'connected ann'];

test('params reach join, take their defaults, and are checked', async () => {
  const { world } = await stage();
  expect((await world.connect({ params: { colour: 'blue' } })).self).toMatchObject({ colour: 'blue', x: 50 });
  await expect(world.connect({ params: { colour: 'green' } })).rejects.toMatchObject({
    code: 'invalid',
    reason: expect.stringContaining('params.colour'),
  });
});

test('a player whom join rejects may try again', async () => {
  const { world, sessions } = await stage();
  const refused = world.connect({ player: 'ann', claims: { banned: true } });
  await expect(refused).rejects.toMatchObject({ code: 'rejected', reason: 'banned' });
  await world.connect({ player: 'ann' });
  expect(sessions).toEqual(ONE);
});

test.each([0, 1])('a second login, on gateway %i, replaces the first and keeps the avatar', async (gateway) => {
  const { world, sessions } = await stage();
  const first = await world.connect({ player: 'ann', gateway: 0 });
  const ended = ending(first);
  await world.until(first.command('add', { n: 3 }));
  const second = await world.connect({ player: 'ann', gateway, params: { colour: 'blue' } });
  expect(await world.until(ended)).toMatchObject({ code: 'replaced' });
  expect(second.self).toMatchObject({ id: first.self.id, colour: 'red' });
  expect(await world.until(second.command('add', { n: 1 }))).toEqual({ total: 4 });
  expect(sessions).toEqual(TWO);
});

test('two first logins at once make one avatar', async () => {
  const { world, sessions } = await stage();
  await Promise.allSettled([0, 1].map((gateway) => world.connect({ player: 'ann', gateway })));
  const bob = await world.connect({ player: 'bob' });
  await world.step(10);
  expect(bob.entities.size).toBe(2);
  expect(sessions.filter((line) => line === 'join ann')).toHaveLength(1);
});

test('a kick answers its command, ends the session and stores the avatar at once', async () => {
  const { world, sessions } = await stage({ graceSeconds: 60 });
  const ann = await world.connect({ player: 'ann' });
  const ended = ending(ann);
  await world.until(Promise.all([ann.command('add', { n: 3 }), ann.command('leave')]));
  expect(await world.until(ended)).toMatchObject({ code: 'kicked', reason: 'go away' });
  expect(world.get(ann.self.id)).toBeUndefined();
  expect((await world.connect({ player: 'ann' })).self).toMatchObject({ id: ann.self.id, total: 3 });
  expect(sessions).toEqual(TWO);
});

test('an avatar stays for the grace period, is stored, and wakes where it was', async () => {
  const { world, sessions } = await stage();
  const ann = await world.connect({ player: 'ann', params: { x: 300 } });
  const bob = await world.connect({ player: 'bob', params: { x: 310 } });
  const left = [];
  bob.on('leave', ({ id }, reason) => left.push([id, reason]));
  world.set(ann.self.id, { total: 8 });
  await ann.close();
  await world.step(38);
  expect(left).toEqual([]);
  await world.step(10);
  expect(left).toEqual([[ann.self.id, 'despawned']]);
  expect((await world.connect({ player: 'ann' })).self).toMatchObject({ id: ann.self.id, x: 300, total: 8 });
  expect(sessions.filter((line) => line.endsWith('ann'))).toEqual(TWO);
});

test('one session outlives a handoff, its gateway and its zone', async () => {
  const { world, sessions, zoneOf } = await stage();
  const ann = await world.connect({ player: 'ann', gateway: 0 });
  const statuses = [];
  ann.on('status', (status) => statuses.push(status));
  world.set(ann.self.id, { x: 350 });
  await world.step(10);
  world.gateways[0].kill();
  await world.step(60);
  zoneOf(1).kill();
  await world.until(ann.command('add', { n: 1 }));
  expect(statuses).toEqual(['reconnecting', 'connected']);
  expect(sessions).toEqual(ONE);
});

test('a client that returns after the grace period wakes its avatar, and repeats no command', async () => {
  const { world, sessions, zoneOf } = await stage({ gateways: 1 });
  const ann = await world.connect({ player: 'ann' });
  await world.step(5);
  // The answer waits for the commit, so it is the gateway's successor that must bring it.
  const zone = zoneOf(0);
  zone.cutOff('store');
  const command = ann.command('add', { n: 1 });
  await world.until(() => world.get(ann.self.id).total === 1);
  world.gateways[0].kill();
  zone.reconnect();
  await world.until(() => !world.get(ann.self.id));
  await world.addGateway();
  expect(await world.until(command)).toEqual({ total: 1 });
  expect(sessions).toEqual(TWO);
});
